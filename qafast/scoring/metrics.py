"""Exact match and F1 of one answer, as SQuAD 2.0 defines them (Rajpurkar et al. 2018)."""

import re
import string
from collections import Counter
from collections.abc import Iterable

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:an?|the)\b")


def normalize(text: str) -> list[str]:
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def grade(answer: str, golds: Iterable[str]) -> tuple[float, float]:
    """Exact match and F1 against the nearest gold answer. With none, the right answer is ""."""
    given = normalize(answer)
    wanted = [words for words in map(normalize, golds) if words] or [[]]
    return float(given in wanted), max(_f1(given, words) for words in wanted)


def _f1(given: list[str], wanted: list[str]) -> float:
    if not given and not wanted:
        return 1.0
    return 2 * (Counter(given) & Counter(wanted)).total() / (len(given) + len(wanted))

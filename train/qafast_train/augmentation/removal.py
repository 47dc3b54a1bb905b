"""A passage -> the same without an answer, wherever and however that is written."""

import random
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby

_WORD = re.compile(r"(\w+)")
_ARTICLES = "a", "an", "the"
_PASSES = 8  # taking words out can join others into the answer once more


def without_answers(
    context: str, answers: Sequence[str], drop: float, rng: random.Random
) -> str | None:
    """Also drops a share of the other words. None where that leaves nothing, or the answer."""
    parts = _WORD.split(context)  # gap, word, gap, ... gap
    words = [word.casefold() for word in parts[1::2]]
    phrases = [phrase for answer in answers for phrase in _phrases(answer)]
    kept = _clean(words, list(range(len(words))), phrases)
    dropped = set(rng.sample(kept, round(drop * len(kept))))
    kept = _clean(words, [place for place in kept if place not in dropped], phrases)
    text = _joined(parts, set(kept))
    folded = text.casefold()  # an answer such as "%" has no word to take out
    return text if kept and not any(answer.casefold() in folded for answer in answers) else None


def _phrases(answer: str) -> list[str]:
    """Without punctuation, and then without a first article, which the scores ignore too."""
    words = [word.casefold() for word in _WORD.findall(answer)]
    forms = [words, words[1:]] if words and words[0] in _ARTICLES else [words]
    return [" ".join(form) for form in forms if form]


def _clean(words: list[str], kept: list[int], phrases: list[str]) -> list[int]:
    """A word goes whole even where the answer is only a part of it, as "1990" is of "1990s"."""
    for _ in range(_PASSES):
        left = [words[place] for place in kept]
        text, gone = " ".join(left), set[int]()
        if not any(phrase in text for phrase in phrases):
            return kept
        ends = list(accumulate(len(word) + 1 for word in left))
        for phrase in phrases:
            start = text.find(phrase)
            while start >= 0:
                stop = start + len(phrase)
                gone.update(range(bisect_right(ends, start), bisect_right(ends, stop - 1) + 1))
                start = text.find(phrase, stop)
        kept = [place for number, place in enumerate(kept) if number not in gone]
    return []


def _joined(parts: list[str], kept: set[int]) -> str:
    """No double space is left to show where words were."""
    text = parts[0]
    for stays, run in groupby(range(len(parts) // 2), kept.__contains__):
        places = list(run)
        if stays:
            text += "".join(parts[2 * places[0] + 1 : 2 * places[-1] + 3])
        else:
            after = parts[2 * places[-1] + 2]
            text += after.lstrip() if text[-1:].isspace() else after
    return text.strip()

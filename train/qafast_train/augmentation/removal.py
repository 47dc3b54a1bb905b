"""A passage -> the same without an answer, wherever and however that is written."""

import random
import re
from collections.abc import Sequence
from itertools import accumulate, groupby

from qafast.scoring.metrics import normalize

_WORD = re.compile(r"(\w+)")
_ARTICLES = "a", "an", "the"
_PASSES = 8  # taking words out can join others into the answer once more
_MOST_HOSTS = 3  # words that may go for holding the answer, as "1990s" holds "1990"


def without_answers(
    context: str, answers: Sequence[str], drop: float, rng: random.Random
) -> str | None:
    """Also drops a share of the other words. None where the passage would be left in ruins."""
    parts = _WORD.split(context)  # gap, word, gap, ... gap
    words = [word.casefold() for word in parts[1::2]]
    phrases = [phrase for answer in answers for phrase in _phrases(answer)]
    others = _clean(words, list(range(len(words))), phrases)
    short = {phrase[0] for phrase in phrases if len(phrase) == 1}
    kept = [place for place in others if not any(word in words[place] for word in short)]
    if len(others) - len(kept) > _MOST_HOSTS:
        return None
    dropped = set(rng.sample(kept, round(drop * len(kept))))
    kept = _clean(words, [place for place in kept if place not in dropped], phrases)
    text = _joined(parts, set(kept))
    return text if kept and not _holds(text, answers) else None


def _phrases(answer: str) -> list[list[str]]:
    """Its words, with and without a first article."""
    words = [word.casefold() for word in _WORD.findall(answer)]
    forms = [words, words[1:]] if words and words[0] in _ARTICLES else [words]
    return [form for form in forms if form]


def _clean(words: list[str], kept: list[int], phrases: list[list[str]]) -> list[int]:
    """Takes out each run of whole words that has a phrase's letters: "U.S." for "US"."""
    for _ in range(_PASSES):
        left = [words[place] for place in kept]
        text, gone = "".join(left), set[int]()
        bounds = {at: number for number, at in enumerate(accumulate(map(len, left), initial=0))}
        for letters in map("".join, phrases):
            start = text.find(letters)
            while start >= 0:
                if start in bounds and start + len(letters) in bounds:
                    gone.update(range(bounds[start], bounds[start + len(letters)]))
                start = text.find(letters, start + 1)
        if not gone:
            return kept
        kept = [place for number, place in enumerate(kept) if number not in gone]
    return []


def _holds(text: str, answers: Sequence[str]) -> bool:
    """To the letter, as "%" may be left, or as the scores compare them."""
    folded, scored = text.casefold(), f" {' '.join(normalize(text))} "
    forms = (f" {' '.join(words)} " for words in map(normalize, answers) if words)
    return any(a.casefold() in folded for a in answers) or any(form in scored for form in forms)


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

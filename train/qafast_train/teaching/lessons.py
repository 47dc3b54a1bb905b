"""A teacher's verdicts on our tokens, and what the model should learn from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast_train.teaching.verdicts import Verdict

_TOKENS = 6  # the likeliest starts, and ends
_SURE = 1e-6


class Lesson(NamedTuple):
    span: tuple[int, int]  # the teacher's answer, or -1 for none
    odds: float  # the log-odds of no answer
    places: NDArray[np.int32]  # (2, tokens)
    beliefs: NDArray[np.float32]  # (2, tokens)


class Lessons(NamedTuple):
    """Each array has a row for each question of a pack."""

    odds: NDArray[np.float16]  # NaN where the teacher said nothing
    places: NDArray[np.int32]
    beliefs: NDArray[np.float16]
    labelled: NDArray[np.bool_]  # it also has its file's label
    standing: NDArray[np.int8]  # whether it teaches if there is an answer: 1, -1, or 0 as its file

    @classmethod
    def of(
        cls, lessons: Sequence[Lesson | None], labelled: Sequence[bool], standing: Sequence[int]
    ) -> "Lessons":
        none = Lesson((-1, -1), np.nan, *_blank())
        _, odds, places, beliefs = zip(*(lesson or none for lesson in lessons), strict=True)
        floats = np.array(odds, np.float16), np.stack(beliefs).astype(np.float16)
        kinds = np.array(labelled), np.array(standing, np.int8)
        return cls(floats[0], np.stack(places), floats[1], *kinds)


def lesson_of(verdict: Verdict, offsets: NDArray[np.int32]) -> Lesson | None:
    """A start goes to the token that holds its character, and an end likewise."""
    spans = verdict.spans
    firsts = offsets[:, 1].searchsorted(spans["start"], "right")
    lasts = offsets[:, 0].searchsorted(spans["end"]) - 1
    good = firsts <= lasts
    if not good.any():
        return None
    firsts, lasts, scores = firsts[good], lasts[good], spans["score"][good].astype(np.float64)
    places, beliefs = _blank()
    for side, tokens in enumerate((firsts, lasts)):
        distinct, which = np.unique(tokens, return_inverse=True)
        sums = np.bincount(which, scores) / (scores.sum() or 1)
        best = np.argsort(-sums, kind="stable")[:_TOKENS]
        places[side, : len(best)], beliefs[side, : len(best)] = distinct[best], sums[best]
    doubt = min(max(verdict.no_answer, _SURE), 1 - _SURE)
    span = (int(firsts[0]), int(lasts[0])) if doubt <= 0.5 else (-1, -1)
    return Lesson(span, float(np.log(doubt / (1 - doubt))), places, beliefs)


def _blank() -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    return np.zeros((2, _TOKENS), np.int32), np.zeros((2, _TOKENS), np.float32)

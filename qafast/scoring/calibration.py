"""How well scores serve as chances."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_BINS = 10


class Bin(NamedTuple):
    score: float  # the mean
    share: float  # of the cases in which the thing scored was so
    size: int


def bins(cases: Sequence[tuple[float, bool]]) -> list[Bin]:
    """Of equal width. Empty ones are left out."""
    groups = defaultdict(list)
    for case in cases:
        groups[min(int(case[0] * _BINS), _BINS - 1)].append(case)
    return [
        Bin(fmean(score for score, _ in group), fmean(so for _, so in group), len(group))
        for _, group in sorted(groups.items())
    ]


def expected_error(found: Sequence[Bin]) -> float:
    return fmean([abs(bin.score - bin.share) for bin in found], [bin.size for bin in found])

"""Several models' probabilities -> one model's, by `average` or `max`."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.engine.family import Window, WindowScores

Floats = NDArray[np.float32]
# Both arrays are those of `WindowScores`, with a first axis for the members.
Pool = Callable[[Floats, Floats], tuple[Floats, Floats]]
_TINY = np.float32(1e-12)


class Reading(NamedTuple):
    """One row of `WindowScores`."""

    window: Window
    pointers: Floats  # (2, tokens)
    no_answer: float


def average(pointers: Floats, no_answer: Floats) -> tuple[Floats, Floats]:
    """A member's pointers count for as much as it believes that there is an answer."""
    belief = 1 - no_answer + _TINY
    pooled = (pointers * (belief / belief.sum(0))[..., None, None]).sum(0)
    return np.minimum(pooled, 1), no_answer.mean(0)


def maximum(pointers: Floats, no_answer: Floats) -> tuple[Floats, Floats]:
    belief = 1 - no_answer + _TINY
    weighted = pointers * (belief / belief.max(0))[..., None, None]
    pooled = weighted.max(0)
    # The sum is brought back to a member's, which is under 1 where a window was cut.
    mass = weighted.sum(-1, keepdims=True).max(0)
    pooled *= mass / np.maximum(pooled.sum(-1, keepdims=True), _TINY)
    doubt = no_answer.max(0)
    return pooled, doubt / (doubt + belief.max(0))


POOLS: dict[str, Pool] = {"average": average, "max": maximum}


def pool_alike(pool: Pool, scores: Sequence[WindowScores]) -> WindowScores:
    """For members that read the same tokens in the same windows."""
    pointers, no_answer = [s.pointers for s in scores], [s.no_answer for s in scores]
    return WindowScores(scores[0].windows, *pool(np.stack(pointers), np.stack(no_answer)))


def readings(scores: WindowScores) -> Iterator[Reading]:
    for row, window in enumerate(scores.windows):
        pointers = scores.pointers[row, :, : len(window.offsets)]
        yield Reading(window, pointers, scores.no_answer.item(row))


def pool_unlike(pool: Pool, members: Sequence[Sequence[Reading]]) -> Iterator[WindowScores]:
    """One job, in the windows of the first member. The others meet it on character offsets."""
    ordered = [sorted(member, key=_start) for member in members]
    for frame, _, _ in ordered[0]:
        views = [_view(frame, member) for member in ordered]
        pointers = np.stack([pointers for pointers, _ in views])[:, None]
        no_answer = np.array([[no_answer] for _, no_answer in views], np.float32)
        yield WindowScores([frame], *pool(pointers, no_answer))


def _view(frame: Window, member: Sequence[Reading]) -> tuple[Floats, float]:
    """What a member makes of another's window: its own that holds it all, or else each part."""
    start, end = ((frame.document, frame.offsets.item(place)) for place in (0, -1))
    near = member[bisect_right(member, start, key=_end) : bisect_left(member, end, key=_start)]
    near = [
        reading for reading in near if _start(reading) <= start and end <= _end(reading)
    ] or near
    no_answer = min([reading.no_answer for reading in near], default=1.0)
    pointers = np.zeros((2, len(frame.offsets)), np.float32)
    for reading in near:
        belief = (1 - reading.no_answer + _TINY) / (1 - no_answer + _TINY)
        np.maximum(pointers, belief * _moved(reading, frame), out=pointers)
    return np.minimum(pointers, 1), no_answer


def _moved(reading: Reading, frame: Window) -> Floats:
    """A start goes to the token that holds its character, and an end likewise."""
    (starts, ends), (our_starts, our_ends) = reading.window.offsets.T, frame.offsets.T
    moved = np.zeros((2, len(frame.offsets)), np.float32)
    inside = (our_starts[0] <= starts) & (starts < our_ends[-1])
    np.add.at(moved[0], our_ends.searchsorted(starts[inside], "right"), reading.pointers[0, inside])
    inside = (our_starts[0] < ends) & (ends <= our_ends[-1])
    np.add.at(moved[1], our_starts.searchsorted(ends[inside]) - 1, reading.pointers[1, inside])
    return moved


def _start(reading: Reading) -> tuple[int, int]:
    return reading.window.document, reading.window.offsets.item(0)


def _end(reading: Reading) -> tuple[int, int]:
    return reading.window.document, reading.window.offsets.item(-1)

"""The best spans of which no two overlap, over all of a job's windows."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qafast.engine.pooling import Reading

Span = tuple[float, int, int, int]  # minus the score, document, start, end


def separate_spans(windows: Sequence[tuple[Span, Reading]], longest: int) -> Iterator[Span]:
    """From each window's best span. Each is the best that touches none of those before it."""
    queue = [(span, number) for number, (span, _) in enumerate(windows)]
    heapq.heapify(queue)
    taken: list[Span] = []
    while queue:
        span, number = heapq.heappop(queue)
        if not any(overlap(span[1:], other[1:]) for other in taken):
            taken.append(span)
            yield span
        if following := _best_clear_of(taken, windows[number][1], longest):
            heapq.heappush(queue, (following, number))


def overlap(one: tuple[int, int, int], other: tuple[int, int, int]) -> bool:
    """Each is a document, a start and an end."""
    return one[0] == other[0] and one[1] < other[2] and other[1] < one[2]


def _best_clear_of(taken: Sequence[Span], reading: Reading, longest: int) -> Span | None:
    (_, document, offsets), (starts, ends), no_answer = reading
    spans = np.array([span[2:] for span in taken if span[1] == document]).reshape(-1, 2)
    free = ~((offsets[:, :1] < spans[:, 1]) & (spans[:, 0] < offsets[:, 1:])).any(1)
    if not free.any():
        return None
    width = min(longest, len(starts))
    ends, clear = (sliding_window_view(np.pad(a, (0, width - 1)), width) for a in (ends, free))
    products = np.where(np.logical_and.accumulate(clear, 1), starts[:, None] * ends, -1)
    first, extra = divmod(int(products.argmax()), width)
    score = (1 - no_answer) * products.item(first, extra)
    return -score, document, offsets.item(first, 0), offsets.item(first + extra, 1)

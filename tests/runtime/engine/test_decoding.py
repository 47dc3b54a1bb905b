import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qafast.engine.decoding import Decoding, best_spans
from qafast.engine.family import Window, WindowScores


@given(st.integers(0, 999), st.lists(st.integers(1, 12), min_size=1, max_size=3), st.data())
def test_the_best_spans_are_those_of_a_full_search(seed, sizes, data):
    top_k, longest = data.draw(st.integers(1, 40)), data.draw(st.integers(1, 14))
    rng = np.random.default_rng(seed)
    pointers = rng.random((len(sizes), 2, max(sizes)), np.float32)  # the padding too is not zero
    no_answer = rng.random(len(sizes), np.float32)
    rows = [Window(0, 0, np.arange(size, dtype=np.int32)[:, None] + [0, 1]) for size in sizes]
    found = best_spans(WindowScores(rows, pointers, no_answer), Decoding(1, top_k, longest))
    for row, size in enumerate(sizes):
        every = sorted(
            (-(1 - no_answer[row]) * pointers[row, 0, first] * pointers[row, 1, last], first, last)
            for first in range(size)
            for last in range(first, min(first + longest, size))
        )[:top_k]
        assert [span[2:] for span in found[row].spans] == [(a, b + 1) for _, a, b in every]
        assert [span[0] for span in found[row].spans] == pytest.approx([s for s, *_ in every], 1e-4)

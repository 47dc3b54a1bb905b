from itertools import combinations, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import MILL, WHO, filler, read_lines, spans, write_lines

from qafast import Reader
from qafast.engine.decoding import Decoding, best_spans, predict
from qafast.engine.family import Job, Window, WindowScores
from qafast.engine.separation import overlap


@given(st.integers(0, 999), st.integers(1, 4), st.integers(2, 12))
def test_each_span_is_the_best_that_is_clear_of_those_before(seed, longest, top_k):
    rng, places = np.random.default_rng(seed), [(0, 0), (0, 3), (1, 0)]
    tokens = np.array([[2 * n, 2 * n + 1] for n in range(9)], np.int32)
    windows = [Window(0, document, tokens[at : at + 6]) for document, at in places]
    scores = WindowScores(windows, rng.random((3, 2, 7), np.float32), rng.random(3, np.float32))
    job, settings = Job("?", ["a " * 9] * 2), Decoding(1, top_k, longest, no_overlap=True)
    every = Decoding(1, 1000, longest)

    def greedy():
        taken = []
        for span in spans(predict(job, best_spans(scores, every), every)):
            if not any(overlap(span, other) for other in taken):
                taken.append(span)
                yield span

    assert spans(predict(job, best_spans(scores, settings), settings)) == list(
        islice(greedy(), top_k)
    )


@pytest.mark.parametrize("rule", ["average", "vote"])
def test_an_ensembles_candidates_do_not_overlap(rule):
    reader = Reader(["qanet", "bidaf"], ensemble=rule)
    found = reader.ask(WHO, f"{filler(250)} {MILL}", top_k=4, no_overlap=True)
    assert (found.answer.text, len(found.candidates)) == ("Ada Quill", 4)
    assert not any(overlap(*pair) for pair in combinations(spans(found), 2))


def test_the_commands_take_both_options(qafast, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [{"question": WHO, "context": MILL}])
    for command in ("predict", "--input", rows), ("ask", WHO, "--context", MILL, "--json"):
        (row,) = read_lines(qafast(*command, "--top-k", 3, "--no-overlap").out)
        assert [
            c["text"] for c in row["candidates"] if {"Ada", "Quill"} & {*c["text"].split()}
        ] == ["Ada Quill"]
        (row,) = read_lines(qafast(*command, "--max-answer-tokens", 1).out)
        assert row["answer"] in ("Ada", "Quill")

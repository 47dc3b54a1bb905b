import os
import runpy
import signal
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
from support import MILL, PAIRS, ROOT, WHO, run_examples

from qafast import InputError
from qafast.integrations.ray import ReaderStage

ROWS = [{"id": n, "question": q, "context": c} for n, (q, c) in enumerate([*PAIRS, (None, MILL)])]


@pytest.fixture(scope="module")
def cluster():
    local = {"_node_ip_address": "127.0.0.1", "include_dashboard": False}
    ray.init("local", num_cpus=2, object_store_memory=100_000_000, **local)
    yield
    ray.shutdown()


def assert_answered(rows, reader):
    *good, bad = sorted(rows, key=lambda row: row["id"])
    assert [row["id"] for row in rows if row["error"]] == [bad["id"]]
    for row, expected in zip(good, reader.predict(PAIRS), strict=True):
        answer = expected.answer
        assert (row["answer"], row["start"]) == (
            (answer.text, answer.start) if answer else (None,) * 2
        )
        assert row["no_answer_score"] == pytest.approx(expected.no_answer_score, abs=1e-4)


def test_the_example_gives_the_readers_answers(cluster, reader, tmp_path, monkeypatch):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "in.parquet")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "in.parquet"), str(tmp_path / "out")])
    runpy.run_path(ROOT / "examples" / "ray_parquet.py")
    assert_answered(pq.read_table(tmp_path / "out").to_pylist(), reader)


def test_the_integration_guides_examples_run(cluster):
    run_examples("integrations.md")


def test_no_row_is_lost_when_an_actor_is_killed(cluster, reader, tmp_path):
    class Doomed(ReaderStage):
        def __call__(self, batch):
            if 20 in batch["id"] and not (tmp_path / "killed").exists():
                (tmp_path / "killed").write_text(str(self.reader.threads))
                os.kill(os.getpid(), signal.SIGKILL)
            return super().__call__(batch)

    rows = ray.data.from_items(ROWS, override_num_blocks=4).map_batches(
        Doomed, compute=ray.data.ActorPoolStrategy(size=1), num_cpus=1, batch_size=8
    )
    assert_answered(rows.take_all(), reader)
    assert (tmp_path / "killed").read_text() == "1"


def test_every_batch_has_the_same_schema_and_no_column_is_overwritten():
    stage = ReaderStage(question_column="q", prefix="new_")
    found, none = (
        stage({"q": np.array([WHO]), "context": np.array([text]), "answer": np.array([1])})
        for text in (MILL, "")
    )
    assert found.schema == none.schema
    assert found.select(["answer", "new_answer"]).to_pylist() == [
        {"answer": 1, "new_answer": "Ada Quill"}
    ]
    assert stage(pa.table({"q": [WHO], "context": [["", MILL]]}))["new_document"].to_pylist() == [1]
    with pytest.raises(InputError, match="give a prefix"):
        stage(found)
    with pytest.raises(InputError, match='no "q" column'):
        stage(found.drop_columns("q"))

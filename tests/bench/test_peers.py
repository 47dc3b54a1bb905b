import json

import pytest
from support import EXAMPLE, RECORDS
from tiny_hub import save_model

from qafast import ModelError
from qafast_bench import suite
from qafast_bench.peers import peer_contestants


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("peer"), "distilbert")


def test_speed_is_reported_with_accuracy_and_as_a_ratio_to_the_fastest_peer(
    qafast, peer, monkeypatch
):
    monkeypatch.setattr(suite, "ROUND_SECONDS", 0)
    options = "--peer", peer, "--input", EXAMPLE, "--rounds", 2, "--kernels", "eager", "--json"
    ours, *theirs, rival = json.loads(qafast("bench", "--model", "qanet", *options).out)["rows"]
    assert [row["runtime"][-4:] for row in theirs] == ["fp32", "int8", "fp32"]
    assert rival["model"] == "bidaf"
    fastest = max(row["questions_per_s"] for row in theirs)
    assert ours["speedup"] == pytest.approx(ours["questions_per_s"] / fastest)
    assert len(ours["rounds"]) == len(ours["distinct_rounds"]) == 2
    assert ours["f1"] == json.loads(qafast("evaluate", "--input", EXAMPLE, "--json").out)["f1"]


def test_a_peer_gives_the_same_answers_in_onnx_runtime_as_in_pytorch(peer):
    onnx, _, pytorch = peer_contestants(peer, RECORDS[:1], "cpu", 1)
    records = RECORDS[::9]  # with so few subwords, each takes several windows
    for ours, theirs in zip(onnx.run(records)[1], pytorch.run(records)[1], strict=True):
        assert ours.candidates[0].score == pytest.approx(theirs.candidates[0].score, abs=1e-4)
        assert ours.candidates[0].text == theirs.candidates[0].text


def test_a_peer_with_no_span_head_is_refused(tmp_path):
    with pytest.raises(ModelError, match="no span head"):
        peer_contestants(save_model(tmp_path, "distilbert", head=False), RECORDS, "cpu", 1)

import json
import sys

import pytest
from tickets import write_tickets

from qafast_bench import robustness, tables
from qafast_bench.workload import SAMPLE


def test_robustness_gives_each_figure(capsys, monkeypatch):
    monkeypatch.setattr(robustness, "_UNRELATED", {2: 10})
    monkeypatch.setattr(robustness, "_BURIED", 3)
    robustness.robustness(SAMPLE)
    figures = json.loads(capsys.readouterr().out)
    assert figures["declined_by_unrelated_passages"]["2"] >= 80
    assert abs(figures["f1_lost_to_lower_case"]) < 1
    assert all(0 < error < 1 for error in figures["calibration_error"].values())


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_table_is_timed_and_weighed(capsys, tmp_path):
    table = write_tickets(tmp_path / "in.csv", 3)
    tables.speed(table, ["What broke?"], "body", rounds=2)
    assert len(json.loads(capsys.readouterr().out)["pairs_and_table_per_s"]) == 2
    tables.memory([table], ["What broke?"], "body")
    assert json.loads(capsys.readouterr().out)["rows"] == 3

import json
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from support import ROOT

from qafast import ModelError, Reader
from qafast_train.run import Run

STORED = ROOT / "tests" / "stored"
_KILL = """
import os, signal, sys
from qafast import cli
from qafast_train import learner, trainer

trainer.CHECKPOINT_SECONDS = 0
step = learner.Learner.step

def step_and_die(self, shards, number, done):
    loss = step(self, shards, number, done)
    return os.kill(os.getpid(), signal.SIGKILL) if number == 5 else loss

learner.Learner.step = step_and_die
cli.main()
"""


@pytest.mark.parametrize(
    ("name", "kernels"), [("qanet", "fused"), ("bidaf-char", "eager"), ("qanet-deep", "eager")]
)
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(
    qafast, tiny, tmp_path, name, kernels
):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(tiny.shrunk(name).read_text().replace("dropout = 0", "dropout = 0.1"))
    options = "--recipe", recipe, "--kernels", kernels, "--threads", 2
    options += "--max-steps", 12, "--batch-size", 5
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    qafast(*tiny.train(whole, *options))
    command = [sys.executable, "-c", _KILL, *map(str, tiny.train(broken, *options))]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert "at step 5\n" in qafast(*tiny.train(broken, *options)).err
    ours, theirs = Run(broken).load(), Run(whole).load()
    assert ours.progress.step == 12
    torch.testing.assert_close(
        [ours.model, ours.average], [theirs.model, theirs.average], rtol=0, atol=0
    )


def test_a_run_of_format_1_exports_the_model_that_it_did_then(qafast, tiny, tmp_path):
    assert qafast("export", STORED / "run-1", "--output", tmp_path).status == 0
    pairs = [(row["question"], row["context"]) for row in tiny.rows]
    for now, then in zip(
        *(Reader(m).predict(pairs) for m in (tmp_path, STORED / "model-1")), strict=True
    ):
        assert now.candidates[0].text == then.candidates[0].text
        assert now.no_answer_score == pytest.approx(then.no_answer_score, abs=1e-4)


def test_a_run_of_format_1_resumes_with_its_optimizers(qafast, tiny, tmp_path):
    run = shutil.copytree(STORED / "run-1", tmp_path / "run")
    options = "--recipe", STORED / "recipe-1.toml", "--max-steps", 62
    assert "at step 60\n" in qafast(*tiny.train(run, *options)).err
    checkpoint = Run(run).load()
    assert {state["step"].item() for state in checkpoint.optimizers[1]["state"].values()} == {62}


def test_a_run_of_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ModelError, match=r"run\.json: has format 99"):
        Run(tmp_path)


def test_the_calibration_of_a_format_3_run_moves_into_its_model(tmp_path):
    run = Run(shutil.copytree(STORED / "run-1", tmp_path / "run"))
    stored = torch.load(run.folder / "checkpoint.pt")
    scored = {"dev": {"threshold": 0.5}, "dev_step": stored["progress"]["step"], "best": {}}
    stored["progress"] |= {**scored, "calibration": {"scale": 0.5, "shift": 1.0}}
    torch.save(stored, run.folder / "checkpoint.pt")
    checkpoint = run.load()
    assert checkpoint.average["calibration"].tolist() == [0.5, 1, 0, 1]
    assert checkpoint.progress.dev["threshold"] == pytest.approx(0.7311, abs=1e-4)

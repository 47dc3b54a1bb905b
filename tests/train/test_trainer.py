import json
import subprocess
import sys
import time

import pytest
import torch
from support import write_lines

from qafast_train import trainer
from qafast_train.optimizer import learning_rate
from qafast_train.recipe import load_recipe
from qafast_train.request import Request
from qafast_train.run import Run


def test_a_tiny_model_fits_a_small_set_and_answers_it_from_the_command_line(qafast, tiny, tmp_path):
    run, model, answers = tmp_path / "run", tmp_path / "model", tmp_path / "answers.json"
    trained = qafast(*tiny.train(run, "--max-steps", 150, "--dev", tiny.data))
    assert "exact 100.00" in trained.err.splitlines()[-1]
    assert qafast("export", run, "--output", model).status == 0
    assert (
        qafast("predict", "--model", model, "--input", tiny.data, "--output", answers).status == 0
    )
    assert json.loads(answers.read_text()) == {row["id"]: row["answer"] for row in tiny.rows}
    manifest = json.loads((model / "model.json").read_text())
    assert (manifest["dev"]["f1"], manifest["training"]["steps"]) == (100, 150)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    recipe = tmp_path / "dropout.toml"
    recipe.write_text(tiny.recipe.read_text().replace("dropout = 0", "dropout = 0.1"))

    def train(name, stop=2):
        def watcher(done, status):
            if done >= stop:
                raise KeyboardInterrupt

        request = Request([tiny.data], tmp_path / name, str(recipe), vectors=str(tiny.vectors))
        trainer.train(request, trainer.Budget(steps=8), threads=2, watcher=watcher)
        return Run(tmp_path / name).load().average

    with pytest.raises(KeyboardInterrupt):
        train("broken", stop=0.5)
    assert Run(tmp_path / "broken").load().progress.step == 5
    torch.testing.assert_close(train("broken"), train("whole"), rtol=0, atol=0)


def test_a_killed_run_resumes_and_a_live_one_is_locked(qafast, tiny, tmp_path):
    script = "import qafast_train.trainer as t, qafast.cli as c; t.CHECKPOINT_SECONDS = 0; c.main()"
    arguments = map(str, tiny.train(tmp_path, "--max-minutes", 5))
    with subprocess.Popen([sys.executable, "-c", script, *arguments]) as process:
        try:
            while not (tmp_path / "checkpoint.pt").exists() and process.poll() is None:
                time.sleep(0.05)
            assert "another process" in qafast(*tiny.train(tmp_path, "--max-steps", 1)).err
        finally:
            process.kill()
    step = Run(tmp_path).load().progress.step
    assert f"at step {step}\n" in qafast(*tiny.train(tmp_path, "--max-steps", step + 2)).err
    assert Run(tmp_path).load().progress.step == step + 2


def test_minutes_are_counted_across_resumes(qafast, tiny, tmp_path):
    qafast(*tiny.train(tmp_path, "--max-minutes", 0.005))
    step = Run(tmp_path).load().progress.step
    qafast(*tiny.train(tmp_path, "--max-minutes", 0.005))
    assert Run(tmp_path).load().progress.step == step > 0


def test_the_learning_rate_fits_itself_to_the_run():
    training = load_recipe("qanet").training
    rates = [learning_rate(training, done) for done in (0, 0.02, 0.51, 1)]
    assert rates == pytest.approx([0, 2.5e-3, 1.25e-3, 0], abs=2e-5)


def test_a_run_does_not_resume_with_other_data(qafast, tiny, tmp_path):
    qafast(*tiny.train(tmp_path / "run", "--max-steps", 1))
    fewer = write_lines(tmp_path / "fewer.jsonl", tiny.rows[:-1])
    status, _, err = qafast(*tiny.train(tmp_path / "run", "--seed", 1, data=fewer))
    assert status == 1
    assert "changed: inputs, seed" in err


def test_a_folder_of_other_files_is_not_taken_for_a_run(qafast, tiny, tmp_path):
    (tmp_path / "vectors.npy").write_text("mine")
    assert "not a training run" in qafast(*tiny.train(tmp_path)).err
    assert (tmp_path / "vectors.npy").read_text() == "mine"


def test_a_misspelt_key_in_a_recipe_is_named(qafast, tiny, tmp_path):
    (tmp_path / "r.toml").write_text(tiny.recipe.read_text().replace("heads", "haeds"))
    assert "haeds" in qafast(*tiny.train(tmp_path / "run", "--recipe", tmp_path / "r.toml")).err


def test_without_vectors_the_bundled_table_serves(qafast, tiny, tmp_path):
    options = "--recipe", tiny.recipe, "--input", tiny.data, "--output", tmp_path, "--max-steps", 1
    assert "using the bundled table" in qafast("train", *options).err
    assert len(Run(tmp_path).vocabulary.words) == 60_000


def test_a_model_that_never_saw_an_unanswerable_question_always_answers(qafast, tiny, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [row for row in tiny.rows if row["answer"]])
    qafast(*tiny.train(tmp_path / "run", "--max-steps", 2, "--dev", tiny.data, data=data))
    assert Run(tmp_path / "run").load().progress.dev["threshold"] == 1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_it_trains_on_a_gpu(qafast, tiny, tmp_path):
    options = "--max-steps", 150, "--dev", tiny.data, "--device", "cuda"
    assert "exact 100.00" in qafast(*tiny.train(tmp_path, *options)).err.splitlines()[-1]


def test_a_window_may_have_any_length(qafast, tiny, tmp_path):
    (tmp_path / "r.toml").write_text(tiny.recipe.read_text().replace("window = 48", "window = 19"))
    options = "--recipe", tmp_path / "r.toml", "--epochs", 1
    assert qafast(*tiny.train(tmp_path / "run", *options)).status == 0

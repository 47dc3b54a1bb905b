import json
import subprocess
import sys
import time

import pytest
from support import read_lines, write_lines
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from qafast_train.optimizer import learning_rate
from qafast_train.recipe import load_recipe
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


def test_without_vectors_the_bundled_table_serves(qafast, tiny, tmp_path):
    options = "--recipe", tiny.recipe, "--input", tiny.data, "--output", tmp_path, "--max-steps", 1
    assert "using the bundled table" in qafast("train", *options).err
    assert len(Run(tmp_path).vocabulary.words) == 60_000


def test_a_model_that_never_saw_an_unanswerable_question_always_answers(qafast, tiny, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [row for row in tiny.rows if row["answer"]])
    qafast(*tiny.train(tmp_path / "run", "--max-steps", 2, "--dev", tiny.data, data=data))
    assert Run(tmp_path / "run").load().progress.dev["threshold"] == 1


def test_a_window_may_have_any_length(qafast, tiny, tmp_path):
    (tmp_path / "r.toml").write_text(tiny.recipe.read_text().replace("window = 48", "window = 19"))
    options = "--recipe", tmp_path / "r.toml", "--epochs", 1
    assert qafast(*tiny.train(tmp_path / "run", *options)).status == 0


def test_tensorboard_gets_the_losses_and_dev_scores_of_the_log(qafast, tiny, tmp_path):
    qafast(*tiny.train(tmp_path, "--max-steps", 2, "--dev", tiny.data))
    qafast(*tiny.train(tmp_path, "--max-steps", 4, "--dev", tiny.data))
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    entries = read_lines((tmp_path / "log.jsonl").read_text())
    for section, name in ("train", "span_loss"), ("train", "no_answer_loss"), ("dev", "f1"):
        logged = [(e["step"], pytest.approx(e[name])) for e in entries if name in e]
        assert [(e.step, e.value) for e in board.Scalars(f"{section}/{name}")] == logged
        assert {2, 4} <= {step for step, _ in logged}


def test_a_weight_that_leaves_no_question_is_refused(qafast, tiny, tmp_path):
    assert "raise the --weight" in qafast(*tiny.train(tmp_path, "--weight", 1e-9)).err


def test_a_model_too_narrow_for_muon_trains(qafast, tiny, tmp_path):
    (tmp_path / "r.toml").write_text(tiny.recipe.read_text().replace("hidden = 32", "hidden = 8"))
    options = "--recipe", tmp_path / "r.toml", "--max-steps", 1
    assert qafast(*tiny.train(tmp_path / "run", *options)).status == 0

import json
import re
import runpy
import shlex
import sys

import pytest
import torch
from safetensors.torch import load_file
from support import MILL, ROOT, WHO, run_examples, write_lines

from qafast import Reader
from qafast.formats.gold import Gold
from qafast.formats.records import Label, Record
from qafast_train.models.base import Calibration
from qafast_train.run import Run
from qafast_train.tuning.abstaining import counterexamples
from qafast_train.tuning.holdout import held_out

START = ROOT / "tests" / "stored" / "model-1"  # of the first format, and quick to train
QUICK = "--threads", 1, "--kernels", "eager", "--device", "cpu"
UNCALIBRATED = {"calibration": torch.tensor(Calibration())}  # which that format does not store


def tune(data, output, *more, init=START):
    return "train", "--init", init, "--input", data, "--output", output, *QUICK, *more


def test_the_guides_job_gains_on_unseen_templates_and_still_abstains(qafast, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tables.md").read_text(), re.DOTALL)
    for program, *arguments in map(shlex.split, "".join(blocks).replace("\\\n", "").splitlines()):
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(ROOT / arguments[0], run_name="__main__")
        else:
            assert qafast(*arguments).status == 0
    run_examples("tables.md")

    def scores(name, model):
        return json.loads(qafast("evaluate", "--input", name, "--model", model, "--json").out)

    assert scores("check.csv", "run/model")["f1"] >= scores("check.csv", "qanet")["f1"] + 10
    assert scores("gaps.csv", "run/model")["NoAns_f1"] >= scores("gaps.csv", "qanet")["NoAns_f1"]
    tuned = Reader("run/model")
    assert tuned.ask(WHO, MILL).answer.text == "Ada Quill"
    assert tuned.ask("Which order is it about?", "The river floods in spring.").answer is None


def test_the_starting_weights_stay_where_nothing_beats_them(qafast, tiny, tmp_path):
    wrong = write_lines(
        tmp_path / "w.jsonl", [{**row, "answer": "rained"} for row in tiny.rows] * 9
    )
    pairs = [(row["question"], row["context"]) for row in tiny.rows]
    said = zip(tiny.rows, Reader(START).predict(pairs), strict=True)
    own = [{**row, "answer": p.answer and p.answer.text} for row, p in said]
    dev = "--dev", write_lines(tmp_path / "dev.jsonl", own), "--epochs", 1
    status, out, _ = qafast(*tune(wrong, tmp_path / "run", *dev))
    assert (status, "100.0 before, 100.0 after. Nothing beat" in out) == (0, True)
    kept, start = (load_file(m / "weights.safetensors") for m in (tmp_path / "run/model", START))
    torch.testing.assert_close(kept, start | UNCALIBRATED, rtol=0, atol=0)
    assert Reader(tmp_path / "run/model").threshold == Reader(START).threshold
    progress = Run(tmp_path / "run").load().progress
    assert (progress.misses, progress.epoch) == (3, 0)  # so it stopped early

    assert qafast(*tune(wrong, tmp_path / "run", *dev)).out == out
    assert Run(tmp_path / "run").load().progress.step == progress.step
    assert "changed: --init or --dev" in qafast(*tune(wrong, tmp_path / "run")).err


def test_whole_passages_are_held_out():
    records = [Record(n, "", "?", f"text {n // 5}", ()) for n in range(500)]
    assert len(held_out(records, 0)) == 15
    assert held_out(records[::-1], 0) == held_out(records, 0) != held_out(records, 1)
    assert len(held_out(records[:6], 0)) == 1
    doubled = records + [Record(0, "", "?", f"{r.context.upper()} ", ()) for r in records]
    assert len({text.lower().strip() for text in held_out(doubled, 0)}) == 15


def test_counterexamples_lack_the_answer_or_hold_it_at_its_offset():
    context = f"It rained. {MILL} Then ADA QUILL left. It snowed."
    records = [Record(n, "", WHO, context, (Label("Ada Quill", 33),)) for n in range(60)]
    made = list(counterexamples(records, 0))
    assert {r.context for r in made if r.labels == ()} == {"It rained. It snowed."}
    shorter = [(r.context, r.labels[0].start) for r in made if r.labels]
    assert len(set(shorter)) == 3
    assert all(text.startswith("Ada Quill", start) for text, start in shorter)
    blanks = [Record(n, "", WHO, "Rain.", ()) for n in range(20)]
    assert not list(counterexamples(records + blanks, 0))


def test_with_a_recipe_it_is_an_ordinary_run_from_those_weights(qafast, tiny, tmp_path):
    options = "--recipe", ROOT / "tests" / "stored" / "recipe-1.toml", "--max-steps", 1
    assert qafast(*tune(tiny.data, tmp_path / "a", *options)).status == 0
    start, now = load_file(START / "weights.safetensors"), Run(tmp_path / "a").load().model
    torch.testing.assert_close(dict(now), start | UNCALIBRATED, rtol=0, atol=0.01)
    assert "holds a run with a --recipe" in qafast(*tune(tiny.data, tmp_path / "a")).err
    refused = qafast(*tune(tiny.data, tmp_path / "b", "--recipe", "qanet"))
    assert "lacks some layer of the --init model" in refused.err


def test_what_cannot_be_fine_tuned_is_refused(qafast, tiny, tmp_path, subword_folder):
    one = write_lines(tmp_path / "one.jsonl", tiny.rows[:3])
    lost = write_lines(tmp_path / "lost.jsonl", [{**row, "answer": "zzz"} for row in tiny.rows])
    run = tmp_path / "run"
    assert "two or more texts" in qafast(*tune(one, run)).err
    assert "no question to train on" in qafast(*tune(lost, run)).err
    assert "can be a --teacher" in qafast(*tune(tiny.data, run, init=subword_folder)).err
    assert "keeps its own vectors" in qafast(*tune(tiny.data, run, "--vectors", "x")).err


@pytest.mark.parametrize("name", ["ambiguous", "not_in_text"])
def test_the_general_questions_are_soundly_labelled(name):
    gold = Gold(ROOT / "train" / "qafast_train" / "tuning" / "rehearsal.json")
    assert (len(list(gold)) > 100, gold.counts[name]) == (True, 0)

import json

import numpy as np
import pytest
import torch
from support import MILL, WHO, write_lines

from qafast import Reader
from qafast.scoring.scores import Mark
from qafast.text.batch import collate
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_train import calibration
from qafast_train.calibration import Case, fit
from qafast_train.models.base import Calibration
from qafast_train.models.build import build_model
from qafast_train.recipe import load_recipe
from qafast_train.run import Run


def cases(count, scale):
    """Made by a known calibration. A span's F1 is 1 even where it is not exact."""
    rng = np.random.default_rng(0)
    for odds in rng.normal(0, 2, count):
        pointers = rng.dirichlet(np.ones(3), 2)
        sharp = pointers**2 / (pointers**2).sum(1, keepdims=True)
        spread = -np.log(pointers.max(1).prod())
        answerable = rng.logistic() > scale * odds + 0.5 + 0.4 * spread
        mark = Mark(answerable, answerable * (rng.random() < sharp.max(1).prod()), answerable, 0)
        yield Case(1 / (1 + np.exp(-odds)), pointers, pointers.max(1).prod(), mark)


def test_it_finds_the_calibration_that_made_the_labels_and_needs_enough_of_them():
    assert fit(list(cases(10_000, 0.7))) == pytest.approx((0.7, 0.5, 0.4, 2), abs=0.12)
    assert fit(list(cases(300, 0.7))) is fit(list(cases(2000, 0))) is None


def test_a_calibration_changes_the_scores_as_it_says():
    model, read = build_model(load_recipe("qanet-focus"), 300).eval(), Tokenizer()
    batch = collate(Vocabulary.load(BUNDLED_TABLE), [read(MILL).words], [read(WHO).words], [0])
    pointers, no_answer = map(torch.from_numpy, model.infer(batch))
    model.calibrate(Calibration(0.7, 0.5, 0.4, 2))
    odds = 0.7 * no_answer.logit() + 0.5 - 0.4 * pointers.amax(2).prod().log()
    expected = [pointers**2 / (pointers**2).sum(2, keepdim=True), odds.sigmoid()]
    torch.testing.assert_close(list(map(torch.from_numpy, model.infer(batch))), expected)


def test_an_exported_model_has_the_calibration_and_threshold_that_its_dev_scores_had(
    qafast, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(calibration, "LEAST", 5)
    run, model = tmp_path / "run", tmp_path / "model"
    blank = {"id": "blank", "question": "Who?", "context": " ", "answer": ""}
    dev = write_lines(tmp_path / "dev.jsonl", [*tiny.rows, blank])
    assert qafast(*tiny.train(run, "--max-steps", 40, "--dev", dev)).status == 0
    assert qafast("export", run, "--output", model).status == 0
    stored = Run(run).load()
    assert Calibration(*stored.average["calibration"].tolist()) != Calibration()
    assert Reader(model).threshold == stored.progress.dev["threshold"]
    scores = json.loads(qafast("evaluate", "--model", model, "--input", dev, "--json").out)
    assert scores["f1"] == pytest.approx(stored.progress.dev["f1"])

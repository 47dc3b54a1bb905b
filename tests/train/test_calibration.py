import numpy as np
import pytest
import torch
from support import MILL, WHO

from qafast.text.batch import collate
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_train.calibration import Calibration
from qafast_train.models.build import build_model
from qafast_train.recipe import load_recipe


def test_it_finds_the_line_that_made_the_labels_and_needs_enough_of_them():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, 20_000)
    scores, truth = 1 / (1 + np.exp(-odds)), rng.logistic(size=len(odds)) < 0.7 * odds + 0.5
    assert vars(Calibration.fit(scores, truth)) == pytest.approx(
        {"scale": 0.7, "shift": 0.5}, abs=0.05
    )
    assert Calibration.fit(scores[:300], truth[:300]) is None
    assert Calibration.fit(scores, rng.permutation(truth)) is None


def test_a_score_at_the_threshold_is_at_the_new_one_once_folded_in():
    model, read = build_model(load_recipe("qanet-focus"), 300).eval(), Tokenizer()
    batch = collate(Vocabulary.load(BUNDLED_TABLE), [read(MILL).words], [read(WHO).words], [0])
    pointers, before = model.infer(batch)
    threshold = Calibration(0.7, 0.5).fold_into(model, before.item())
    torch.testing.assert_close(model.infer(batch), [pointers, np.float32([threshold])])
    assert threshold > before.item() + 0.05

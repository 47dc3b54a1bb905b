import numpy as np
import torch
from support import MILL, filler

from qafast.text.batch import collate
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_train.layers.focus import Focus
from qafast_train.layers.masking import Mask
from qafast_train.models.build import build_model
from qafast_train.recipe import load_recipe


def test_it_keeps_the_stretches_around_each_likely_answer_and_no_padding():
    focus, x = Focus(hidden=2, tokens=32, longest=128), torch.zeros(2, 128, 2)
    focus.pointers.weight.data = torch.tensor([[9.0, 0], [9, 0]])
    x[0, [16, 104], 0] = x[1, 3, 0] = 1
    mask = Mask.of(torch.arange(128) < torch.tensor([[128], [11]]))
    _, part = focus(x, mask, torch.zeros(2, 1, 128))
    kept = [
        row[keep > 0].tolist()
        for row, keep in zip(part.places, part.mask.keep[..., 0], strict=True)
    ]
    assert kept == [[*range(8, 24), *range(96, 112)], [*range(11)]]


def test_padding_changes_nothing_where_a_window_is_longer_than_the_focus():
    model, vocabulary = (
        build_model(load_recipe("qanet-focus"), 300).eval(),
        Vocabulary.load(BUNDLED_TABLE),
    )
    torch.nn.init.normal_(model.question_out.weight, std=0.1)
    words, asked = Tokenizer()(filler(300)).words, Tokenizer()(MILL).words
    for length in 63, 64, 65, 131:
        alone = model.infer(collate(vocabulary, [words[:length]], [asked[:4]], [0]))
        both = model.infer(
            collate(vocabulary, [words[:length], words[:250]], [asked[:4], asked], [0, 1])
        )
        np.testing.assert_allclose(both[0][0, :, :length], alone[0][0], rtol=2e-4)
        np.testing.assert_allclose(both[1][0], alone[1][0], rtol=2e-4)

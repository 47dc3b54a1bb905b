import math
import re

import numpy as np
import onnx
import pytest
import torch
from support import PAIRS, assert_same

from qafast import OptionError, Reader
from qafast.text.batch import collate
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_export.exporter import Card, export_model
from qafast_train.layers.dropout import Dropout, seeded
from qafast_train.layers.encoder import EncoderBlock
from qafast_train.layers.masking import Mask
from qafast_train.layers.recurrent import BiLSTM
from qafast_train.models.base import Logits
from qafast_train.models.build import build_model
from qafast_train.recipe import RECIPES, built_in_recipes, load_recipe

every_recipe = pytest.mark.parametrize("name", built_in_recipes())
STEPS = {"muon": 100, "adam": 150, "adadelta": 300}


@pytest.fixture(scope="module")
def vocabulary():
    whole = Vocabulary.load(BUNDLED_TABLE)
    return Vocabulary(whole.words[:2000], whole.vectors[:2001])


def test_there_are_thirteen():
    assert len(built_in_recipes()) == 13


@every_recipe
def test_it_fits_a_small_set(qafast, tiny, tmp_path, name):
    steps = STEPS[load_recipe(name).training.optimizer]
    options = "--recipe", tiny.shrunk(name), "--max-steps", steps
    assert qafast(*tiny.train(tmp_path, *options)).status == 0
    assert qafast("export", tmp_path, "--output", tmp_path / "model").status == 0
    predictions = Reader(tmp_path / "model").predict(
        (row["question"], row["context"]) for row in tiny.rows
    )
    answers = [prediction.answer.text if prediction.answer else "" for prediction in predictions]
    assert answers == [row["answer"] for row in tiny.rows]


@every_recipe
def test_at_full_size_onnx_matches_pytorch_and_padding_changes_nothing(name, vocabulary, tmp_path):
    recipe = load_recipe(name)
    model = build_model(recipe, 300).eval()
    assert export_model(model, vocabulary, Card(recipe, 0.5, {}, {}), tmp_path) < 1e-5

    words = Tokenizer()(PAIRS[0][1]).words
    alone = model.infer(collate(vocabulary, [words[:9]], [words[20:23]], [0]))
    padded = model.infer(
        collate(vocabulary, [words[:9], words[30:70]], [words[20:23], words[5:19]], [0, 1])
    )
    assert np.ptp(alone[0][0], axis=1).min() > 1e-3  # or any two models would agree
    np.testing.assert_allclose(padded[0][0, :, :9], alone[0][0], rtol=2e-4)
    np.testing.assert_allclose(padded[1][0], alone[1][0], rtol=2e-4)
    assert not padded[0][0, :, 9:].any()

    reader, pairs = Reader(tmp_path), [(q, c[: 60 * n]) for n, (q, c) in enumerate(PAIRS[:3], 1)]
    assert_same(reader.predict(pairs), [reader.ask(*pair) for pair in pairs])

    nodes = [
        node for node in onnx.load(tmp_path / "model.onnx").graph.node if node.op_type == "LSTM"
    ]
    assert len(nodes) >= sum(isinstance(layer, BiLSTM) for layer in model.modules())
    assert all(node.input[4] for node in nodes)  # sequence_lens


def test_a_bilstm_equals_torchs_own_on_packed_rows():
    ours, theirs = BiLSTM(5, 4), torch.nn.LSTM(5, 4, batch_first=True, bidirectional=True)
    back = {f"{name}_reverse": weight for name, weight in ours.back.state_dict().items()}
    theirs.load_state_dict({**ours.ahead.state_dict(), **back})
    x, lengths = torch.randn(3, 7, 5), torch.tensor([4, 7, 1])
    mask = Mask.of(torch.arange(7) < lengths[:, None])
    packed = torch.nn.utils.rnn.pack_padded_sequence(x, lengths, True, enforce_sorted=False)
    expected, _ = torch.nn.utils.rnn.pad_packed_sequence(theirs(packed)[0], True)
    torch.testing.assert_close(ours(x, mask) * mask.keep, expected)


def test_the_null_token_has_the_odds_that_one_softmax_over_all_positions_gives_it():
    pointers = torch.randn(3, 2, 6)
    logits, joint = Logits.with_null(pointers), torch.softmax(pointers, 2)
    null = torch.sigmoid(logits.no_answer)
    torch.testing.assert_close(null, joint[:, :, 0])
    torch.testing.assert_close((1 - null[..., None]) * logits.probabilities()[0], joint[:, :, 1:])


@pytest.mark.parametrize(
    ("name", "layers", "rule"),
    [
        ("qanet-paper", 34, lambda depth: 1 - 0.1 * depth),
        ("qanet-deep", 88, lambda depth: math.exp(-0.3 * depth)),
        ("qanet-wide", 52, lambda depth: math.exp(-0.6 * depth)),
    ],
)
def test_survival_falls_over_the_whole_network_by_the_recipes_rule(name, layers, rule):
    model = build_model(load_recipe(name), 16)
    chances = [chance for block in (model.encoder, *model.blocks) for chance in block.survival]
    assert chances == pytest.approx([rule(layer / layers) for layer in range(1, layers + 1)])


def test_stochastic_depth_skips_at_its_rate_and_keeps_the_mean():
    block = EncoderBlock(4, 0, 3, 1, 4, Dropout(0), survival=[1, 0.75])
    x, mask = torch.randn(1, 3, 4), Mask.of(torch.ones(1, 3))
    with seeded(0), torch.no_grad():
        outputs = torch.stack([block(x, mask) for _ in range(400)])
        _, counts = outputs.unique(dim=0, return_counts=True)
        assert sorted(counts.tolist()) == pytest.approx([100, 300], abs=25)
        torch.testing.assert_close(outputs.mean(0), block.eval()(x, mask), atol=0.1, rtol=0)


def test_dropout_drops_its_share_and_keeps_the_mean():
    with seeded(0):
        output = Dropout(0.25)(torch.ones(7, 101, 99))
    assert output.unique().tolist() == pytest.approx([0, 4 / 3])
    assert output.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("heads", "haeds", 'unknown key "model.haeds"; did you mean "heads"?'),
        ("frozen", "Frozen", 'unknown key "model.characters.Frozen"; did you mean "frozen"?'),
        ("[training]", "[fit]", 'unknown key "fit"; the keys are model, text, mix, teaching,'),
        ("clip = 5.0", "", 'the key "training.clip" is missing'),
        ("hidden = 128", 'hidden = "128"', "model.hidden must be a whole number, not '128'"),
        ("hidden = 128", "hidden = 100", "hidden must be even, and a multiple of heads"),
        ("dropout = 0.1", "dropout = 1", "model.dropout must be at least 0 and less than 1"),
        ("1e-3", "nan", "training.learning_rate must be more than 0, not nan"),
        ("[0.8, 0.999]", "[0.8]", "training.betas must be 2 long"),
        ('"adam"', '"sgd"', "training.optimizer must be one of muon, adam, adadelta"),
        ('"paper-qanet"', '"bert"', "model.architecture must be one of qanet, focused-qanet,"),
        ("hidden = 128", "hidden 128", "line 5"),
    ],
)
def test_a_fault_in_a_recipe_is_named(tmp_path, old, new, message):
    path = tmp_path / "mine.toml"
    path.write_text((RECIPES / "qanet-paper.toml").read_text().replace(old, new))
    with pytest.raises(OptionError, match=f"mine.toml: .*{re.escape(message)}"):
        load_recipe(str(path))


def test_a_choice_may_be_in_any_case(tmp_path):
    text = (RECIPES / "rnet.toml").read_text().replace('"adadelta"', '"AdaDelta"')
    (tmp_path / "mine.toml").write_text(text.replace('"rnet"', '"RNet"'))
    assert load_recipe(str(tmp_path / "mine.toml")) == load_recipe("rnet")


def test_the_default_architecture_is_qanet(tmp_path):
    text = (RECIPES / "qanet.toml").read_text().replace('architecture = "qanet"', "")
    (tmp_path / "mine.toml").write_text("\ufeff" + text, newline="\r\n")
    assert load_recipe(str(tmp_path / "mine.toml")) == load_recipe("qanet")

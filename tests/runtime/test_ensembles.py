"""Ensembles of real models, through `Reader` and the commands."""

import json
import pickle
import shutil

import numpy as np
import pytest
from support import EXAMPLE, MILL, PAIRS, ROOT, WHEN, WHO, assert_same, filler, read_lines, spans

from qafast import OptionError, Reader
from qafast.engine import word_family
from qafast.engine.folder import BUNDLED, DATA_FILES
from qafast.files import sha256
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import Vocabulary

RULES = "average", "max", "vote"
LONG = f"{filler(400, 1)} {MILL} {filler(400, 2)}"
ASKED = [*PAIRS[:24], (WHO, LONG), (WHEN, ["", filler(300), LONG])]


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """The bundled weights, with a shorter word list in another order, and shorter windows."""
    folder = shutil.copytree(BUNDLED / "qanet", tmp_path_factory.mktemp("other") / "model")
    old, order = Vocabulary.load(folder), np.r_[0:1001, 20_000:1000:-1]
    Vocabulary([old.words[row - 1] for row in order[1:]], old.vectors[order]).save(folder)
    manifest = json.loads((folder / "model.json").read_text())
    manifest["lengths"].update(window=90, overlap=40)
    manifest["sha256"] = {name: sha256(folder / name) for name in DATA_FILES["words"]}
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


@pytest.fixture(scope="module")
def pair():
    return Reader(["qanet", "bidaf"])


@pytest.mark.parametrize("rule", RULES)
def test_a_model_with_itself_gives_that_models_answers(reader, rule):
    alone = list(reader.predict(ASKED, top_k=3))
    together = list(Reader(["qanet"] * 3, ensemble=rule).predict(ASKED, top_k=3))
    assert {one.answer is None for one in alone} == {True, False}
    for one, many in zip(alone, together, strict=True):
        assert (one.answer is None, spans(one)) == (many.answer is None, spans(many))
        assert many.no_answer_score == pytest.approx(one.no_answer_score, abs=1e-6)
        if one.answer:
            score = 1 if rule == "vote" else one.answer.score
            assert many.answer.score == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize("rule", RULES)
def test_members_with_other_words_windows_and_layers_find_the_right_answers(other, rule):
    reader = Reader([other, "bidaf"], ensemble=rule)
    for context in MILL, LONG, "😀 İ\r\n" + MILL:
        for question, text in (WHO, "Ada Quill"), (WHEN, "1804"):
            answer = reader.ask(question, ["It rained.", context]).answer
            assert (answer.text, answer.start, answer.document) == (text, context.index(text), 1)
    assert reader.ask(WHO, filler(500)).answer is None
    assert reader.ask(WHO, " ", threshold=1).answer is None
    assert_same(reader.predict(ASKED[-6:]), [reader.ask(*pair) for pair in ASKED[-6:]])


def test_a_member_may_have_far_smaller_vectors_and_another_vocabulary():
    reader = Reader([ROOT / "tests" / "stored" / "model-1", "qanet", "bidaf"])
    assert reader.ask(WHO, LONG, threshold=1).answer.text == "Ada Quill"


@pytest.mark.parametrize("rule", ["average", "vote"])
def test_work_that_members_share_is_done_once(other, reader, monkeypatch, rule):
    def count(owner, name):
        calls, real = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: calls.append(name) or real(*given))
        return calls

    counts = count(Tokenizer, "__call__"), count(Tokenizer, "question")
    batches = count(word_family, "collate")

    def work(some_reader):
        before = list(map(len, [*counts, batches]))
        list(some_reader.predict(ASKED))
        return [len(calls) - old for calls, old in zip([*counts, batches], before, strict=True)]

    alone = work(reader)
    assert work(Reader(["qanet", "bidaf"], ensemble=rule)) == alone
    assert work(Reader(["qanet", other], ensemble=rule))[:2] == alone[:2]


def test_the_threshold_and_the_no_answer_score_are_the_members_means(reader, pair):
    members = reader, Reader("bidaf")
    assert pair.threshold == pytest.approx(np.mean([member.threshold for member in members]))
    mean = np.mean([member.ask(WHO, MILL).no_answer_score for member in members])
    assert pair.ask(WHO, MILL).no_answer_score == pytest.approx(mean, abs=1e-6)


def test_a_pickled_copy_keeps_its_members_and_rule(other):
    reader = Reader(["bidaf", other], ensemble="max")
    assert_same(pickle.loads(pickle.dumps(reader)).predict(PAIRS[:6]), reader.predict(PAIRS[:6]))


@pytest.mark.parametrize(
    "option", [{"ensemble": "mean"}, {"ensemble": ["max"]}, {"model": []}, {"model": ["qanet", 3]}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(OptionError, match=next(iter(option))):
        Reader(**option)


def test_every_command_takes_the_rule(qafast, tmp_path):
    options = "--model", "qanet", "--model", "bidaf", "--ensemble", "vote"
    asked = json.loads(qafast("ask", WHO, "--context", MILL, "--json", *options).out)
    assert (asked["answer"], asked["score"]) == ("Ada Quill", 1)
    answers = tmp_path / "answers.jsonl"
    qafast("predict", "--input", EXAMPLE, "--output", answers, *options)
    assert {row["score"] for row in read_lines(answers.read_text())} <= {None, 0.5, 1}
    scored = qafast("evaluate", "--input", EXAMPLE, "--json", "--predictions", answers).out
    direct = qafast("evaluate", "--input", EXAMPLE, "--json", *options).out
    assert json.loads(scored).items() <= json.loads(direct).items()
    assert "ensemble must be" in qafast("evaluate", "--input", EXAMPLE, "--ensemble", "x").err

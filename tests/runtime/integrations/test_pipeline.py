import subprocess
import sys

import numpy as np
import pytest
import transformers
from support import MILL, PAIRS, PASSAGES, WHEN, WHO, filler
from torch.utils.data import Subset

from qafast import InputError, ModelError, OptionError, pipeline

ADA = {"score": pytest.approx(0.75, abs=0.25), "start": 22, "end": 31, "answer": "Ada Quill"}
BOTH = [{"question": WHO, "context": MILL}, {"question": WHEN, "context": MILL}]


@pytest.fixture(scope="module")
def ask():
    return pipeline("question-answering")


@pytest.fixture(scope="module")
def subwords(subword_folder):
    return pipeline("question-answering", model=subword_folder, device=-1, batch_size=8)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Where `pipeline` keeps its exports, in this process and in those that it starts."""
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "qafast" / "models" / "default"


def test_one_question_gives_a_dict_in_every_form(ask):
    assert ask(question=WHO, context=MILL) == ask(WHO, MILL) == ADA
    assert ask(BOTH[0]) == ask(BOTH[:1]) == ask(question=[WHO], context=[MILL]) == ADA


def test_several_give_a_list_and_an_iterator_gives_an_iterator(ask):
    found = ask(BOTH)
    assert [result["answer"] for result in found] == ["Ada Quill", "1804"]
    assert ask(*BOTH) == ask(question=[WHO, WHEN], context=[MILL, MILL]) == found
    assert ask(question=[WHO, WHEN], context=MILL) == found
    assert next(ask(pair for pair in BOTH)) == ADA
    assert ask({"question": [WHO, WHEN], "context": [MILL, MILL]}) == found
    assert list(ask(Subset(BOTH, [0, 1]))) == found
    assert ask([]) == []


def test_top_k_gives_lists_and_may_be_set_when_it_is_made(ask, reader):
    assert [len(results) for results in ask(BOTH, top_k=np.int64(3))] == [3, 3]
    three = pipeline(model=reader, top_k=3)
    assert three(WHO, MILL) == ask(WHO, MILL, topk=3)
    assert three(WHO, MILL, top_k=1) == ADA


def test_a_word_model_gives_the_readers_answers(ask, reader):
    inputs = [{"question": question, "context": context} for question, context in PAIRS]
    found = ask(inputs, handle_impossible_answer=True, max_answer_len=30)
    expected = [p.answer.text if p.answer else "" for p in reader.predict(PAIRS)]
    assert [result["answer"] for result in found] == expected


def test_it_abstains_only_when_it_may(ask):
    assert ask(WHO, PASSAGES["Inflation"])["answer"]
    none, span = ask(WHO, PASSAGES["Inflation"], handle_impossible_answer=True, top_k=2)
    assert (none["answer"], none["start"], none["end"]) == ("", 0, 0)
    assert none["score"] > span["score"]


def test_a_blank_context_has_no_answer(ask, subwords):
    assert ask(WHO, " ") == subwords(WHO, " ") == {"score": 1, "start": 0, "end": 0, "answer": ""}


def test_subword_answers_are_whole_words_that_differ_best_first(subwords):
    context = filler(300)
    found = subwords(WHO, context, top_k=20, handle_impossible_answer=True)
    assert found == sorted(found, key=lambda result: -result["score"])
    assert len({result["answer"].lower() for result in found}) == 20
    for result in subwords(WHO, "Zorblatt Quixley Vrump", top_k=20):
        assert {*result["answer"].split()} <= {"Zorblatt", "Quixley", "Vrump"}


def test_the_window_options_change_what_is_read_at_once(subwords):
    context = PASSAGES["Inflation"]
    assert subwords(WHO, context, max_seq_len=32, doc_stride=32) != subwords(WHO, context)
    assert subwords(WHO, filler(600), max_seq_len=9999) == subwords(
        WHO, filler(600), max_seq_len=511
    )


@pytest.mark.parametrize(
    ("inputs", "options", "error", "cause"),
    [
        ((), {"question": WHO}, InputError, "both"),
        ((), {"question": [WHO, WHEN], "context": [MILL]}, InputError, "2 questions and 1"),
        ((), {"question": WHO, "context": [MILL]}, InputError, "not list"),
        ((WHO,), {}, InputError, "expected a dict"),
        (({"question": WHO},), {}, InputError, "expected a dict"),
        (("", MILL), {}, InputError, "blank"),
        ((WHO, MILL), {"top_k": 0}, OptionError, "top_k"),
        ((WHO, MILL), {"top_j": 1}, OptionError, "top_j"),
    ],
)
def test_a_bad_call_names_its_fault(ask, inputs, options, error, cause):
    with pytest.raises(error, match=cause):
        ask(*inputs, **options)


@pytest.mark.parametrize(
    "options", [{"task": "summarization"}, {"trust_remote_code": True}, {"device": 3}], ids=str
)
def test_what_it_cannot_do_is_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        pipeline(**options)


def test_two_processes_export_a_model_once_and_neither_loads_torch(hub_model, subwords, cache):
    script = (
        f"import qafast, sys; ask = qafast.pipeline('question-answering', model={hub_model!r});"
        f"print(ask({WHO!r}, {MILL!r})['answer'], {{'torch', 'transformers'}} & {{*sys.modules}})"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(2)]
    outs, errors = zip(*(racer.communicate() for racer in racers), strict=True)
    assert {*outs} == {f"{subwords(WHO, MILL)['answer']} set()\n"}
    assert "".join(errors).count("Exporting") == 1
    assert len(list(cache.glob("*/model.json"))) == 1


def test_a_loaded_model_is_exported_again_when_its_weights_change(hub_model, subwords, cache):
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(hub_model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub_model)
    for _ in range(2):
        assert pipeline(model=model, tokenizer=tokenizer)(WHO, MILL) == subwords(WHO, MILL)
    assert len(list(cache.glob("*/model.json"))) == 1
    model.qa_outputs.weight.data *= -1
    assert pipeline(model=model, tokenizer=tokenizer)(WHO, MILL) != subwords(WHO, MILL)


def test_a_mistyped_folder_is_not_looked_for_on_the_hub(cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    for name in ("./out/final", "runs/mien"):
        with pytest.raises(ModelError, match=f"{name}: no such folder"):
            pipeline(model=name)


def test_importing_qafast_loads_no_heavy_library():
    heavy = {"torch", "transformers", "fastapi", "ray", "haystack"}
    script = f"import sys; from qafast import *; print({heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"

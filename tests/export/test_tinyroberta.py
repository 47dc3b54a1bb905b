"""What a real Hugging Face model answers."""

import textwrap

import pytest
from huggingface_hub import hf_hub_download
from support import MILL, NOT_ABOUT_MILLS, PASSAGES, WHO, filler, run_examples

from qafast import Reader, pipeline


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    name = "deepset/tinyroberta-squad2"
    try:
        hf_hub_download(name, "config.json")
    except OSError:
        pytest.skip(f"needs to download {name}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path_factory.mktemp("cache"))
        yield pipeline(model=name).reader


def test_the_example_in_the_docs_runs(reader):
    run_examples("hugging-face.md")


def test_odd_characters_and_untidy_typing_do_not_shift_the_answer(reader):
    context = "İzmir 😀 Straße cafe\u0301 東京.\r\n\t\u00a0\u200b " + "\r\n".join(
        textwrap.wrap(MILL, 14)
    )
    answer = reader.ask("who built the mill", context).answer
    assert (answer.text.split(), answer.start) == (["Ada", "Quill"], context.index("Ada"))


@pytest.mark.parametrize("before", [0, 270, 290, 310, 900])
def test_an_answer_is_found_whole_wherever_it_lies(reader, before):
    words = filler(900).split()
    context = " ".join([*words[:before], ".", MILL, *words[before:900]])
    assert reader.ask(WHO, context).answer.text == "Ada Quill"


def test_unrelated_text_gets_no_answer(reader):
    assert reader.ask(WHO, PASSAGES["Inflation"]).answer is None
    assert reader.ask(WHO, filler(2000)).answer is None


def test_the_document_with_the_answer_wins(reader):
    answer = reader.ask(WHO, [*NOT_ABOUT_MILLS[:2], MILL, *NOT_ABOUT_MILLS[2:4]]).answer
    assert (answer.text, answer.document) == ("Ada Quill", 2)


def test_it_answers_together_with_qanet(reader):
    assert (
        Reader(["qanet", *reader.models]).ask(WHO, f"{filler(300)} {MILL}").answer.text
        == "Ada Quill"
    )


def test_the_pipeline_abstains_only_when_it_may(reader):
    ask = pipeline(model=reader)
    assert ask(WHO, MILL, handle_impossible_answer=True)["answer"] == "Ada Quill"
    assert ask(WHO, PASSAGES["Inflation"], handle_impossible_answer=True)["answer"] == ""
    assert ask(WHO, PASSAGES["Inflation"])["answer"]

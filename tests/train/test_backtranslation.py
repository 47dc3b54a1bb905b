import json
import shutil

import pytest
from support import MILL, run_without, write_lines
from tiny_marian import TRIPS

from qafast.formats.gold import Gold
from qafast.formats.records import Label
from qafast_train.augmentation.routes import PAPER_LANGUAGES, Leg, Routes
from qafast_train.augmentation.translator import Translator
from qafast_train.compute import Compute
from qafast_train.packing import build_pack


@pytest.fixture
def command(tmp_path, marian):
    answers = "Ada Quill", "1804", "", "Ada Quill"
    rows = [
        {"id": f"q{n}", "question": trip[0], "context": MILL, "answer": answer, "answer_start": 20}
        for n, (trip, answer) in enumerate(zip(TRIPS, answers, strict=True))
    ]
    source = write_lines(tmp_path / "in.jsonl", rows)
    files = "--input", source, "--output", tmp_path / "new.json"
    return "augment", "--method", "backtranslate", *files, *marian, "--threads", 1


def test_a_round_trip_keeps_the_labels_and_drops_empty_and_unchanged_questions(
    qafast, command, tmp_path
):
    status, _, err = qafast(*command, "--language", "fr", "--language", "Italian")
    assert status == 0
    found = [(r.id, r.question, r.context, r.labels) for r in Gold(tmp_path / "new.json")]
    assert found == [
        ("q0-bt-fr", "Who made the mill?", MILL, (Label("Ada Quill", 22),)),
        ("q0-bt-it", "Who made the mill?", MILL, (Label("Ada Quill", 22),)),
        ("q2-bt-fr", "Who coloured the mill?", MILL, ()),
        ("q2-bt-it", "Who coloured the mill?", MILL, ()),
    ]
    # One new word in five: 4/5, 2/4 and 1/3 of the n-grams match, and 0/2 is smoothed to 1/4.
    reworded = 100 * (4 / 5 * 2 / 4 * 1 / 3 * 1 / 4) ** 0.25
    recased = 100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25 * 2.71828 ** (1 - 6 / 5)
    bleu = (2 * reworded + recased + 0) / 4
    assert f"fr: 2 kept, 1 unchanged, 1 empty; sentence BLEU {bleu:.1f}" in err
    assert build_pack([tmp_path / "new.json"]).sources[0].repaired == 0
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "new.json"}


def test_a_job_that_stops_goes_on_from_its_last_batch(qafast, command, tmp_path, monkeypatch):
    command, output = (*command, "--language", "fr", "--batch-size", 1), tmp_path / "new.json"
    qafast(*command)
    whole, calls, real = output.read_text(), [], Translator.__call__
    output.unlink()

    def translate(self, texts, beams):
        calls.append(texts)
        if len(calls) == 6:  # halfway through the third round trip
            raise KeyboardInterrupt
        return real(self, texts, beams)

    monkeypatch.setattr(Translator, "__call__", translate)
    assert qafast(*command).status != 0
    assert not output.exists()
    assert "2 of 4 questions are left" in qafast(*command).err
    assert (len(calls), output.read_text()) == (6 + 4, whole)


def test_progress_through_other_models_is_not_taken(qafast, command, tmp_path):
    assert "en-de: cannot be loaded" in qafast(*command, "--language", "fr", "--language", "de").err
    assert (tmp_path / "new.json.progress").exists()
    assert "4 of 4 questions are left" in qafast(*command, "--language", "fr", "--beams", 1).err


def test_a_text_that_is_blank_or_too_long_for_the_model_gives_nothing(marian):
    translate = Translator(str(marian[1]).format(code="fr"), "", Compute.choose("cpu", 1))
    assert translate([" ", TRIPS[0][0], "mill " * 100]) == ["", TRIPS[0][1], ""]


def test_a_translation_that_never_ends_gives_nothing(marian, tmp_path):
    folder = shutil.copytree(str(marian[3]).format(code="fr"), tmp_path / "endless")
    settings = json.loads((folder / "generation_config.json").read_text())
    (folder / "generation_config.json").write_text(json.dumps({**settings, "min_length": 20}))
    assert Translator(str(folder), "", Compute.choose("cpu", 1))([TRIPS[0][1]]) == [""]


def test_marian_is_the_default_with_the_prefixes_that_two_languages_need():
    routes = {code: Routes().through(code) for code in PAPER_LANGUAGES}
    assert routes["ar"].forward == Leg("Helsinki-NLP/opus-mt-en-ar", ">>ara<< ")
    assert routes["zh"].forward == Leg("Helsinki-NLP/opus-mt-en-zh", ">>cmn_Hans<< ")
    assert routes["fi"].backward == Leg("Helsinki-NLP/opus-mt-fi-en", "")
    assert Routes("mine").through("ar").forward == Leg("mine", "")
    assert Routes("t5", "t5", "to {language}: ").through("DE").forward == Leg("t5", "to German: ")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "give the --language"),
        (("--language", "fr,it"), "not a language code"),
        (("--language", "xx", "--forward-prefix", "{language}"), 'no name is known for "xx"'),
        (("--language", "fr", "--drop-share", 0), "are for --method mix"),
        (("--language", "fr", "--language", "it", "--forward-model", "x"), "same translation"),
        (("--language", "fr", "--output", "."), "Is a directory"),
        (("--language", "de"), "en-de: cannot be loaded"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(qafast, command, tmp_path, options, cause):
    assert cause in qafast(*command, *options).err
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_without_its_extra_it_names_it_and_mix_still_works(tiny):
    command = (
        "torch transformers sacrebleu",
        "qafast",
        "augment",
        "--input",
        tiny.data,
        "--output",
        "-",
    )
    assert 'the "hub" extra' in run_without(*command, "--method", "backtranslate").stderr
    assert json.loads(run_without(*command, "--method", "mix").stdout)["data"]

import random
import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import MILL, RECORDS, WHO, write_lines

from qafast.formats.gold import Gold
from qafast.formats.records import Label
from qafast.scoring.metrics import normalize
from qafast_bench.workload import SAMPLE
from qafast_train.augmentation.mix import Shares, mix_file
from qafast_train.augmentation.removal import without_answers
from qafast_train.packing import build_pack
from qafast_train.recipe import load_recipe
from qafast_train.sampling import Sampler

PIECES = [
    *(
        "Ada",
        "ADA",
        "Quill",
        "the",
        "a",
        "18",
        "1804",
        "U.S.",
        "US",
        "%",
        "İ",
        "ß",
        "SS",
        "e\u0301",
    ),
    *("😀", "東京", " ", " ", " ", "  ", "\r\n", "\u00a0", ",", "-"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
ANSWERABLE = sum(bool(record.labels) for record in RECORDS)


@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS, st.integers(-3, 3)), max_size=6), st.integers(0, 99))
def test_offsets_are_right_and_no_unanswerable_passage_holds_its_answer(
    tmp_path_factory, parts, seed
):
    parts = [*parts, ("Built by ", "Tom Rudd", ".", 0), ("It is ", "red", ".", 0)]
    rows = [
        {"question": WHO, "context": before + answer + after, "answer": answer}
        | {"answer_start": len(before) + error}
        for before, answer, after, error in parts
    ]
    folder = tmp_path_factory.mktemp("mix")
    made = mix_file(write_lines(folder / "in.jsonl", rows), folder / "new.json", seed=seed)
    records = list(Gold(folder / "new.json"))
    assert made.removed + made.appended == len(records) == len({r.id for r in records})
    for record in records:
        number, how = record.id.split("-mix-")
        old, answer = rows[int(number)]["context"], rows[int(number)]["answer"].strip()
        if how == "removed":
            assert record.labels == ()
            assert answer.casefold() not in record.context.casefold()
            if words := normalize(answer):
                assert f" {' '.join(words)} " not in f" {' '.join(normalize(record.context))} "
            assert Counter(re.findall(r"\w+", record.context)) < Counter(re.findall(r"\w+", old))
        else:
            ((text, start),) = [(label.text, label.start) for label in record.labels]
            assert record.context[start : start + len(text)] == text == answer
            assert start + len(text) <= len(old)
            assert record.context.removeprefix(old + " ") in [row["context"] for row in rows]


@pytest.mark.parametrize(
    ("context", "answers", "left"),
    [
        (MILL, ["Ada Quill"], "The mill was built by in 1804."),
        ("ADA\nQUILL, not Ada-Quill, came.", ["Ada Quill"], ", not , came."),
        ("In 1990, as in the 1990s", ["1990"], "In , as in the"),
        ("We saw the Mill; a mill it is", ["the Mill"], "We saw ; a it is"),
        ("Ada Ada Quill Quill came", ["Ada Quill"], "came"),
        ("Ada Quill, or Quill, came", ["Ada Quill", "Quill"], ", or , came"),
        ("Of 1,000 men the 1000 stayed", ["1,000"], "Of men the stayed"),
        ("The U.S. sold to the US", ["U.S."], "The . sold to the"),
        ("Carrots and apples have vitamin A, as pears have", ["A"], None),
        ("King of the Hill, or King of Hill", ["King of the Hill"], None),
        ("Ada Quill.", ["Ada Quill"], None),
        ("It rose 5 %", ["%"], None),
    ],
)
def test_the_answer_goes_however_it_is_written(context, answers, left):
    assert without_answers(context, answers, 0, random.Random(0)) == left


def test_a_share_of_the_other_words_is_dropped():
    context = " ".join(f"w{n}" for n in range(100)) + " Ada"
    assert len(without_answers(context, ["Ada"], 0.1, random.Random(0)).split()) == 90


def test_the_command_is_seeded_and_takes_the_shares(qafast, tmp_path):
    def run(*options):
        return qafast("augment", "--method", "mix", "--input", SAMPLE, "--output", "-", *options)

    assert run("--seed", 1).out == run("--seed", 1).out != run("--seed", 2).out
    assert f"{ANSWERABLE} made unanswerable, 0 with" in run("--unanswerable-share", 1).err
    assert "0 made unanswerable, 5 with" in run("--unanswerable-share", 0, "--questions", 5).err
    assert "a share is from 0 to 1" in run("--drop-share", "nan").err
    assert "are for --method backtranslate" in run("--language", "fr").err


def test_a_bad_row_costs_no_other_and_a_bad_output_loses_nothing(qafast, tiny, tmp_path):
    lost = {**tiny.rows[0], "answer": "nobody"}
    source = write_lines(tmp_path / "in.json", [*tiny.rows, lost, {"question": WHO}])
    before = source.read_text()

    def run(name):
        return qafast("augment", "--method", "mix", "--input", source, "--output", tmp_path / name)

    status, _, err = run("new.json.gz")
    assert (status, len(list(Gold(tmp_path / "new.json.gz")))) == (3, 12)
    assert "Questions skipped: 1" in err
    assert "must end in .json" in run("new.csv").err
    assert "is an input" in run("in.json").err
    assert source.read_text() == before


def test_every_gold_answer_is_kept_where_a_passage_is_appended(tmp_path):
    answers = {"text": ["Ada Quill", "Quill"], "answer_start": [22, 25]}
    rows = [{"question": WHO, "context": MILL, "answers": answers}]
    rows += [{"question": WHO, "context": text, "answer": ""} for text in ("By QUILL.", "Rain.")]
    mix_file(write_lines(tmp_path / "in.jsonl", rows), tmp_path / "new.json", Shares(0))
    (record,) = Gold(tmp_path / "new.json")
    assert record.context == MILL + " Rain."
    assert record.labels == (Label("Ada Quill", 22), Label("Quill", 26))


def test_new_examples_teach_abstaining_only_where_their_source_does(tiny, tmp_path):
    answerable = write_lines(tmp_path / "a.jsonl", [row for row in tiny.rows if row["answer"]])
    mix_file(answerable, tmp_path / "a-mix.json")
    mix_file(SAMPLE, tmp_path / "both-mix.json")
    recipe = load_recipe("qanet")
    recipe = replace(recipe, mix=replace(recipe.mix, unrelated=0, shortened=0, surrounded=0))

    def taught(new, *others):
        pack = build_pack([tmp_path / new, *others])
        batches = Sampler(pack, recipe, [1] * len(pack.sources), 0).epoch(0)
        rows = [row for batch in batches for group in batch for row in group.rows]
        return {(row.first >= 0, row.judged) for row in rows if pack.origins[row.question] == 0}

    assert taught("a-mix.json", answerable, SAMPLE) == {(True, False)}
    assert taught("a-mix.json", answerable) == {(True, True), (False, True)}
    assert taught("both-mix.json", answerable, SAMPLE) == {(True, True), (False, True)}


def test_a_question_made_unanswerable_is_not_lent_to_other_passages_but_its_source_is(
    tiny, tmp_path
):
    mix_file(tiny.data, tmp_path / "new.json")
    pack = build_pack([tiny.data, tmp_path / "new.json"])
    assert pack.generic.tolist() == ((pack.origins == 1) & (pack.spans[:, 0] < 0)).tolist()


def test_the_output_trains_and_the_run_opens_again(qafast, tiny, tmp_path):
    mix_file(tiny.data, tmp_path / "new.json")
    for steps in 1, 2:
        command = tiny.train(tmp_path / "run", "--max-steps", steps, data=tmp_path / "new.json")
        assert qafast(*command).status == 0


def test_a_question_that_several_files_ask_of_their_own_passages_is_not_lent(tmp_path):
    rows = ({"question": WHO, "context": f"By {name}.", "answer": name} for name in ("Ada", "Tom"))
    files = [write_lines(tmp_path / f"{n}.jsonl", [row]) for n, row in enumerate(rows)]
    assert build_pack(files).generic.all()

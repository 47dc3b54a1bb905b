import json
import random
from dataclasses import replace

import numpy as np
import pytest
from support import MILL, RECORDS, WHEN, WHO, write_lines

from qafast import Answer, Prediction, Reader
from qafast.formats.gold import Gold
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_bench.workload import SAMPLE
from qafast_train.augmentation.edits import Edits
from qafast_train.augmentation.near_misses import original_of
from qafast_train.pack import Pack
from qafast_train.packing import Material, pack_materials
from qafast_train.recipe import Teaching, load_recipe
from qafast_train.sampling import Group, Row, Sampler
from qafast_train.targets import targets_of
from qafast_train.teaching.lessons import Lessons, lesson_of
from qafast_train.teaching.verdicts import Verdict, key_of


def verdict(no_answer, **scores):
    spans = {"name": (22, 31), "part": (27, 29), "year": (35, 39)}
    answers = [Answer("", *spans[name], score) for name, score in scores.items()]
    return Verdict.of(Prediction(None, answers, no_answer), no_answer)


def targets(row, labelled, size=10, no_answer=0.2):
    lesson = lesson_of(verdict(no_answer, name=0.4, part=0.2, year=0.2), Tokenizer()(MILL).offsets)
    lessons, teaching = Lessons.of([lesson], [labelled], [0]), Teaching(0.5, 1, 1, 0.3)
    found = targets_of([Group(np.zeros(size), [row])], 12, lessons, teaching)
    starts = {at: round(p, 2) for at, p in enumerate(found.pointers[0, 0].tolist()) if p}
    return starts, round(found.no_answer.item(), 2)


def test_a_target_mixes_the_label_with_the_teachers_spans_on_our_tokens():
    assert targets(Row(0, 5, 6, True, 0), labelled=True) == ({5: 0.75, 6: 0.12, 8: 0.12}, 0.1)
    assert targets(Row(0, 5, 6, True, 0), labelled=False) == ({5: 0.4, 6: 0.2, 8: 0.2}, 0.2)
    plausible = {5: 0.15, 6: 0.08, 8: 0.08}
    assert targets(Row(0, -1, -1, True, 0), labelled=True) == (plausible, 0.6)


def test_what_the_teacher_saw_outside_a_window_is_no_answer_in_it():
    assert targets(Row(0, 3, 4, True, 2), False, size=5) == ({3: 0.4, 4: 0.2}, 0.4)
    assert targets(Row(0, -1, -1, True), labelled=True) == ({}, 1)  # asked of another passage


def test_a_question_teaches_that_it_has_an_answer_only_beside_its_near_miss():
    first, second, *_ = answerable = [record for record in RECORDS if record.labels]
    near = replace(first, id=f"{first.id}-near-word", question="Who sank it?", labels=None)
    untaught = replace(second, id=f"{second.id}-near-word", question="Why?", labels=None)
    files = [Material("a", "", answerable), Material("b", "", [near, untaught])]
    pack = pack_materials([*files, Material("c", "", RECORDS)], {key_of(near): verdict(1, name=1)})
    assert (pack.sources[1].unanswerable, pack.sources[1].skipped) == (1, 1)
    batches = Sampler(pack, load_recipe("qanet"), [1, 1, 1], 0).epoch(0)
    rows = [row for batch in batches for group in batch for row in group.rows]
    assert {row.question for row in rows if row.judged and not pack.origins[row.question]} == {0}


def test_labelling_stops_on_time_and_goes_on_where_it_was(qafast, tmp_path):
    rows = [{"question": question, "context": MILL} for question in (WHO, WHEN)]
    inputs = "--input", SAMPLE, "--input", write_lines(tmp_path / "bare.jsonl", rows)
    command = "pack", *inputs, "--output", tmp_path / "p", "--teacher", "qanet", "--threads", 1
    assert qafast(*command, "--teacher-minutes", 1e-9).status == 0
    assert [source.taught for source in Pack.load(tmp_path / "p").sources] == [0, 1]
    assert f"has {len(RECORDS) + 1} questions to label" in qafast(*command).err
    assert "to label" not in qafast(*command).err
    assert "to label" in qafast(*command, "--teacher", "bidaf").err
    assert Pack.load(tmp_path / "p").spans[-2:].tolist() == [[5, 6], [8, 8]]


def test_a_model_learns_its_teachers_answers_from_unlabelled_questions(qafast, tiny, tmp_path):
    pairs = [(row["question"], row["context"]) for row in tiny.rows if row["answer"]]
    bare = write_lines(tmp_path / "b.jsonl", [{"question": q, "context": c} for q, c in pairs])
    assert 'no "answers" or "answer"' in qafast(*tiny.train(tmp_path / "none", data=bare)).err
    run, taught = tmp_path / "run", ("--teacher", "qanet", "--max-steps", 60)
    assert qafast(*tiny.train(run, *taught, data=bare)).status == 0
    assert "changed: teacher" in qafast(*tiny.train(run, data=bare)).err
    qafast("export", run, "--output", run / "model")
    ours, theirs = (Reader(m).predict(pairs, threshold=1) for m in (run / "model", "qanet"))
    assert [p.answer.text for p in ours] == [p.answer.text for p in theirs]


def test_a_transformer_can_teach(qafast, tiny, tmp_path, subword_folder):
    qafast("pack", "--input", tiny.data, "--output", tmp_path / "p", "--teacher", subword_folder)
    lessons = Pack.load(tmp_path / "p").lessons
    assert np.isfinite(lessons.odds).all()
    assert ((lessons.beliefs.sum(2) > 0.2) & (lessons.beliefs.sum(2) < 1.01)).all()


@pytest.mark.parametrize("seed", [0, 1])
def test_a_near_miss_differs_from_its_original_and_has_no_label(qafast, tmp_path, seed):
    command = "augment", "--method", "near-miss", "--input", SAMPLE, "--seed", seed
    assert qafast(*command, "--output", tmp_path / "near.json").status == 0
    assert json.loads(qafast(*command, "--output", "-").out) == json.loads(
        (tmp_path / "near.json").read_text()
    )
    originals, kinds = {record.id: record for record in RECORDS if record.labels}, set()
    for new in Gold(tmp_path / "near.json", optional=True):
        id, kind = new.id.split("-near-")
        old = originals.pop(id)
        changed = new.question != old.question, new.context != old.context
        assert changed == ((False, True) if kind in ("sentence", "passage") else (True, False))
        assert new.labels is None
        kinds.add(kind)
    assert len(kinds) >= 4


def test_near_misses_that_pair_with_nothing_do_not_teach_only_to_abstain():
    answerable = [record for record in RECORDS if record.labels]
    near = [
        replace(answerable[0], id=f"moved{n}-near-word", question=f"Who sank {n}?", labels=None)
        for n in range(4)
    ]
    said = {key_of(record): verdict(n % 2, name=1) for n, record in enumerate(near)}
    pack = pack_materials([Material("a", "", answerable), Material("b", "", near)], said)
    batches = Sampler(pack, load_recipe("qanet"), [1, 1], 0).epoch(0)
    assert all(row.judged for batch in batches for group in batch for row in group.rows)


def test_only_an_id_that_ends_in_a_kind_is_a_near_miss():
    assert original_of("inn-near-sea-near-name") == "inn-near-sea"
    assert original_of("inn-near-sea") is original_of("name") is None


def test_a_negation_is_taken_away_whole():
    edits = Edits(Vocabulary.load(BUNDLED_TABLE), [], random.Random(0))
    for question, expected in {
        "Why can't hens fly?": "Why can hens fly?",
        "Who won’t row?": "Who will row?",
        "Who didn't row?": "Who did row?",
        "What is no longer used?": "What is used?",
    }.items():
        assert edits.negation(question, "") == expected
    assert edits.negation("Where is the no-fly zone?", "").endswith(" the no-fly zone?")

from collections import Counter
from dataclasses import replace

import pytest
from support import write_lines

from qafast_bench.workload import SAMPLE
from qafast_train.packing import build_pack
from qafast_train.recipe import Mix, load_recipe
from qafast_train.sampling import Sampler

RECIPE = load_recipe("qanet")


def rows(sampler):
    return [(group, row) for batch in sampler.epoch(0) for group in batch for row in group.rows]


@pytest.mark.parametrize("seed", range(5))
def test_every_answer_is_shown_and_its_span_is_right_however_the_passage_is_cut(seed):
    pack = build_pack([SAMPLE])
    text = replace(RECIPE.text, window=70, overlap=40)
    recipe = replace(RECIPE, text=text, mix=Mix(3, 0.5, 0.4, 0.4, 0))
    shown = set()
    for group, row in rows(Sampler(pack, recipe, [1], seed)):
        assert len(group.tokens) <= 70
        first, last = pack.spans[row.question]
        answer = pack.passage(pack.passages[row.question])[first : last + 1].tolist()
        if row.first >= 0:
            assert group.tokens[row.first : row.last + 1].tolist() == answer
            shown.add(row.question)
        elif first >= 0:
            assert not set(answer) <= set(group.tokens.tolist())
    assert len(shown) == (pack.spans[:, 0] >= 0).sum()


def test_a_file_with_no_unanswerable_question_teaches_only_spans(tiny, tmp_path):
    answerable = write_lines(tmp_path / "a.jsonl", [row for row in tiny.rows if row["answer"]])
    pack = build_pack([answerable, SAMPLE])
    found = {
        (pack.origins[r.question], r.judged) for _, r in rows(Sampler(pack, RECIPE, [1, 1], 0))
    }
    assert found == {(0, False), (1, True)}


def test_a_weight_repeats_a_files_questions(tiny):
    pack, recipe = build_pack([tiny.data, SAMPLE]), replace(RECIPE, mix=Mix(6, 0, 0, 0, 0))
    counts = Counter(pack.origins[r.question] for _, r in rows(Sampler(pack, recipe, [3, 1], 0)))
    assert counts == {0: 3 * pack.sources[0].questions, 1: pack.sources[1].questions}


@pytest.mark.parametrize("files", [1, 2])
def test_where_no_file_has_both_kinds_the_no_answer_head_still_sees_both(tiny, tmp_path, files):
    yes = write_lines(tmp_path / "yes.jsonl", [row for row in tiny.rows if row["answer"]])
    no = write_lines(tmp_path / "no.jsonl", [row for row in tiny.rows if not row["answer"]])
    recipe = replace(RECIPE, mix=Mix(6, 0.9, 0, 0, 0))
    sampler = Sampler(build_pack([yes, no][:files]), recipe, [1] * files, 0)
    assert {row.first >= 0 for _, row in rows(sampler) if row.judged} == {True, False}

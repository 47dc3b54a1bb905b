"""The bundled models' rates: on the built-in sample, and on SQuAD where that is at hand."""

import random
from dataclasses import replace

import pytest
from support import RECORDS

from qafast import Reader
from qafast.bulk.answering import answer_records
from qafast.engine.folder import ModelFolder
from qafast.formats.gold import Gold
from qafast.scoring.evaluation import evaluate_model
from qafast.scoring.scores import Sweep


@pytest.fixture(params=["sample", "squad"])
def records(request):
    if request.param == "sample":
        return RECORDS
    return list(Gold(request.getfixturevalue("squad") / "dev-tune.json"))[::10]


def f1(reader, records):
    return Sweep(answer_records(reader, records)).at(reader.threshold)["f1"]


@pytest.mark.parametrize(
    ("model", "floors"), [("qanet", (71.1, 67.7, 65, 82)), ("bidaf", (65, 62, 55, 77))]
)
def test_it_meets_its_targets_and_the_scores_in_its_manifest(model, floors, squad):
    scores = evaluate_model(squad / "dev-tune.json", Reader(model)).scores
    for name, floor in zip(("f1", "exact", "HasAns_f1", "span_f1"), floors, strict=True):
        assert scores[name] >= floor
        assert scores[name] == pytest.approx(ModelFolder.open(model).manifest.dev[name], abs=0.1)


@pytest.mark.parametrize("passages", [1, 10])
def test_it_abstains_on_text_from_other_articles(reader, records, passages):
    rng, pairs = random.Random(0), []
    for record in records[:: 1 + len(records) * passages // 1000]:
        others = sorted({other.context for other in records if other.title != record.title})
        pairs.append((record.question, "\n\n".join(rng.sample(others, passages))))
    declined = sum(prediction.answer is None for prediction in reader.predict(pairs))
    assert declined >= {1: 0.97, 10: 0.85}[passages] * len(pairs)


def test_lower_case_questions_with_no_question_mark_cost_under_one_point(reader, records):
    typed = [replace(r, question=r.question.lower().replace("?", "")) for r in records]
    assert f1(reader, typed) > f1(reader, records) - 1

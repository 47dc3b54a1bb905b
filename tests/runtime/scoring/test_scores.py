import pytest
from hypothesis import given
from hypothesis import strategies as st

from qafast import Answer, Prediction
from qafast.formats.records import Label, Record
from qafast.scoring.evaluation import evaluate_predictions
from qafast.scoring.metrics import grade
from qafast.scoring.scores import Sweep


@pytest.mark.parametrize(
    ("answer", "golds", "expected"),
    [
        ("The  MILL.", ["a mill"], (1, 1)),
        ("Ada", ["Tom", "Ada Quill"], (0, 2 / 3)),
        ("mill mill", ["mill"], (0, 2 / 3)),
        ("theatre", ["atre"], (0, 0)),
        ("", [], (1, 1)),
        ("Ada", [], (0, 0)),
        ("", ["Ada"], (0, 0)),
        ("", [".", "Ada"], (0, 0)),
    ],
)
def test_an_answer_is_graded_against_its_nearest_gold(answer, golds, expected):
    assert grade(answer, golds) == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 10), st.sampled_from(["", "Ada", "Tom"])), min_size=1))
def test_no_threshold_beats_the_best_one(rows):
    ada = [Answer("Ada", 0, 3, 0.5)]
    sweep = Sweep(
        (Record(0, "", "?", "", (Label(gold),) if gold else ()), Prediction(None, ada, score / 10))
        for score, gold in rows
    )
    best = max(sweep.at(step / 20)["f1"] for step in range(21))
    assert sweep.at(sweep.best_threshold())["f1"] == pytest.approx(best)


# From SQuAD's official script: exact, f1, HasAns_f1, NoAns_f1; then exact and f1 on each half.
OFFICIAL = {
    "bert-single": (78.742, 81.775, 80.182, 83.364, 78.973, 81.826, 78.499, 81.722),
    "bidaf-selfattn-elmo": (65.704, 67.876, 65.772, 69.975, 65.433, 67.586, 65.988, 68.182),
    "nlnet": (75.828, 78.778, 75.528, 82.019, 76.390, 79.257, 75.237, 78.275),
}


@pytest.mark.parametrize("system", OFFICIAL)
def test_published_predictions_get_their_official_scores(squad, system):
    whole, tune, test = (
        evaluate_predictions(
            squad / f"dev-{part}.json", squad / f"published/pred-{system}.json"
        ).scores
        for part in ("v2.0", "tune", "test")
    )
    found = [whole[name] for name in ("exact", "f1", "HasAns_f1", "NoAns_f1")]
    found += [half[name] for half in (tune, test) for name in ("exact", "f1")]
    assert tuple(round(score, 3) for score in found) == OFFICIAL[system]

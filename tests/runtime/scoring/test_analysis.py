import pytest
from support import MILL, WHO

from qafast import Answer, Prediction
from qafast.formats.records import Given, Label, Record
from qafast.scoring import calibration
from qafast.scoring.analysis import Analysis, error_class, question_word
from qafast.scoring.excerpt import excerpt
from qafast.scoring.scores import Sweep


def record(*golds, context=MILL, question=WHO, title=""):
    return Record(0, "", question, context, tuple(map(Label, golds)), title)


@pytest.mark.parametrize(
    ("answer", "golds", "kind"),
    [
        ("by Ada Quill,", ["Ada Quill"], "too much"),
        ("Quill", ["Tom", "the Ada Quill"], "not enough"),
        ("Quill in", ["Ada Quill"], "wrong"),
        ("18", ["1804"], "wrong"),
        ("the", ["Ada Quill"], "wrong"),
        ("", ["Ada Quill"], "missed"),
        ("Ada", [], "invented"),
    ],
)
def test_an_error_has_one_class(answer, golds, kind):
    assert error_class(answer, golds) == kind


def test_the_question_word_is_the_first_wherever_it_stands():
    asked = "In WHICH year, and why?", "By whom?", "What's that?", "Name the whole show."
    assert list(map(question_word, asked)) == ["which", "who", "what", "other"]


def test_each_breakdown_groups_the_same_marks():
    analysis = Analysis()
    analysis.add(record("Ada Quill", title="good"), Given("Ada Quill"))
    analysis.add(record("Ada Quill", title="poor"), Given("Ada Rudd"))
    analysis.add(record("1804", question="When?", title="poor"), Given(""))
    analysis.add(record(question="When?", title="poor"), None)

    def rows(table):
        return [(name, s["total"], s["exact"], s["f1"], s["avna"]) for name, s in table.items()]

    assert rows(analysis.by_question_word()) == [("who", 2, 50, 75, 100), ("when", 2, 0, 0, 0)]
    assert [row[:2] for row in rows(analysis.by_answer_length())] == [
        ("1", 1),
        ("2", 2),
        ("no answer", 1),
    ]
    assert [row[:2] for row in rows(analysis.by_article())] == [("poor", 3), ("good", 1)]
    assert rows(analysis.overall())[0] == ("all", 4, 25, 37.5, 50)
    assert +analysis.classes == {"wrong": 1, "missed": 1, "no prediction": 1}
    assert analysis.errors == []


def test_the_curves_are_the_scores_at_each_threshold():
    span = [Answer("Ada", 22, 25, 1)]
    cases = (record("Ada Quill"), 0.2), (record(), 0.5), (record("Ada"), 0.5), (record(), 0.9)
    sweep = Sweep((asked, Prediction(None, span, doubt)) for asked, doubt in cases)
    thresholds = [0, 0.2, 0.49, 0.5, 1]
    curves = sweep.curves(thresholds)
    for name in "f1", "HasAns_f1", "NoAns_f1":
        assert curves[name] == pytest.approx([sweep.at(at)[name] for at in thresholds])


def test_calibration_error_weighs_each_bin_by_its_size():
    found = calibration.bins([(0.25, False), (1.0, True), (0.9, True), (0.95, False)])
    assert found == [(0.25, 0, 1), pytest.approx((0.95, 2 / 3, 3))]
    assert calibration.expected_error(found) == pytest.approx((0.25 + 3 * (0.95 - 2 / 3)) / 4)


def test_an_excerpt_marks_spans_that_overlap_and_leaves_out_far_off_text():
    context = "😀" * 5000 + " Quill, not Ada Quill in 1804"
    first, *marked, last = excerpt(record("Ada Quill", context=context), Given("Quill in"))
    assert marked == [("Ada ", True, False), ("Quill", True, True), (" in", False, True)]
    assert (len(first.text) < 1500, last) == (True, (" 1804", False, False))
    pieces = excerpt(record("Ada Quill", context=context), Given("Quill", 5001))
    assert [piece.text for piece in pieces[1:4]] == ["Quill", ", not ", "Ada Quill"]

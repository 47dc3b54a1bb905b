import json

import pytest
from support import MILL, WHEN, WHO
from tickets import write_csv

from qafast.formats.gold import Gold
from qafast.formats.labels import locate
from qafast.formats.records import Label


@pytest.mark.parametrize(
    ("context", "typed", "found"),
    [
        ("By Ada Quill.", "  ada   QUILL ", "Ada Quill"),
        ("By Ada\r\n\u00a0Quill.", "Ada Quill", "Ada\r\n\u00a0Quill"),
        ("Order AX-12 is late.", "ax - 12", "AX-12"),
        ("Große Straße in İzmir, by Ada’s mill.", "ada's mill", "Ada’s mill"),
        ("On Hohe Straße.", "HOHE STRASSE", "Hohe Straße"),
        ("Order 00123 is late.", "123", "00123"),
        ("It cost 12.50 in all.", "12.5", "12.50"),
        ("It weighs 5kg.", "5", "5"),
        ("Tell us of the US.", "US", "US"),
        ("Order 2291 is late.", "2291.0", "2291"),
        ("Sizes 1 5 and 9.", "15", None),
        ("I know it.", "no", None),
        ("It cost 3.5 or 1,500.", "5", None),
        ("By Ada.", "Tom", None),
        ("By Ada.", "\u200b", None),
    ],
)
def test_a_typed_answer_is_found_in_the_text(context, typed, found):
    place = locate(context, Label(typed))
    assert (place and context[place.start : place.end]) == found
    assert not (place and place.ambiguous)


def test_of_several_occurrences_the_one_among_the_questions_words_is_taken():
    context = f"Ada sang. {'It rained. ' * 8}The mill was built by Ada."
    assert locate(context, Label("Ada"), WHO) == (len(context) - 4, len(context) - 1, True)


def test_evaluate_counts_the_missing_and_ambiguous_and_names_the_first(qafast, tmp_path):
    rows = [
        [WHO, MILL, "ada  quill"],
        [WHO, "It rained - hard.", " - "],
        [WHEN, f"{MILL} {MILL}", "1804"],
    ]
    path = write_csv(
        tmp_path / "l.csv", ["Question", "Context", "Answer"], rows + [[WHO, MILL, "Tom"]] * 7
    )
    status, out, err = qafast("evaluate", "--input", path, "--json")
    scores = json.loads(out)
    assert (status, scores["exact"], scores["NoAns_total"]) == (0, 30, 1)
    assert (scores["not_in_text"], scores["ambiguous"]) == (7, 1)
    assert "l.csv, line 4: the answer '1804' is in the text more than once" in err
    assert err.count("the answer 'Tom' is not in the text") == 5
    assert "rows whose answer is not in the text: 7" in err


def test_labels_from_a_spreadsheet_are_those_of_a_clean_file(tmp_path):
    text = "\ufeffLabels;;\r\n\r\nQUESTION;Context;Answer\r\n"
    text += f'{WHO};"{MILL}";ADA QUILL \r\n;;\r\n{WHO};Rain.'
    (tmp_path / "l.csv").write_text(text, "utf-8", newline="")
    assert [r.labels for r in Gold(tmp_path / "l.csv")] == [(Label("Ada Quill", 22),), ()]

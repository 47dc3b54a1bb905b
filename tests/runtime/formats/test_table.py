import csv
import io

import pytest

from qafast import InputError
from qafast.formats import table
from qafast.formats.inputs import Questions
from qafast.formats.records import BadRecord

ROWS = [["00123", "Who, then?", 'Ada; she said "so".\nThe end.'], ["b", "When?", "In 1804."]]


def saved(header=("id", "question", "context"), rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def read(tmp_path, text):
    (tmp_path / "rows.csv").write_text(text, "utf-8", newline="")
    return list(Questions(tmp_path / "rows.csv"))


SAVED = {
    "clean": saved(),
    "bom": "\ufeff" + saved(),
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "excel's hint": "sep=;\r\n" + saved(delimiter=";"),
    "capitals": saved(("ID", "Question ", " CONTEXT")),
    "title": "Questions, for March,,\r\n,,\r\n" + saved(),
    "empty rows": saved(rows=[[], ROWS[0], ["", "", ""], ROWS[1], [" "]]),
    "old mac": saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "empty columns": saved(("", "id", "question", "context", ""), [["", *r, ""] for r in ROWS]),
    "wrapped heading": saved(
        ("id", "My\nnotes", "question", "context"), [[a, "", *b] for a, *b in ROWS]
    ),
    "unnamed column": saved(("id", "question", "context", ""), [[*r, "check"] for r in ROWS]),
    "quote in title": '"Draft\r\n' + saved(),
    "header again": saved(rows=[ROWS[0], ["id", "question", "context"], ROWS[1]]),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert [[r.id, r.question, r.context] for r in read(tmp_path, text)] == ROWS


def test_a_cell_may_be_over_128_kb(tmp_path):
    (record,) = read(tmp_path, saved(rows=[["a", "Who?", "word " * 100_000]]))
    assert len(record.context) == 500_000


@pytest.mark.parametrize("row", ['Who?,"Ada', "Who?,Ada, and Tom", "Who?"])
def test_a_broken_row_is_named_and_costs_no_other(tmp_path, row):
    bad, *good = read(tmp_path, f'question,context\n{row}\nWhen?,1804\nWhy?,"Rain, mostly"\n')
    assert isinstance(bad, BadRecord)
    assert bad.place.endswith("line 2")
    assert [record.context for record in good] == ["1804", "Rain, mostly"]


def test_a_missing_or_doubled_column_is_named(tmp_path):
    with pytest.raises(InputError, match=r'line 1: no "context" column \(found: question, text\)'):
        read(tmp_path, "question,text\nWho?,Ada\n")
    with pytest.raises(InputError, match='two columns are named "context"'):
        read(tmp_path, "question,context,Context\nWho?,Ada,Tom\n")


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), ("@A1", "'@A1"), ("+A1", "'+A1"), (" -A1", "' -A1"), ("-40", "-40")],
)
def test_a_written_cell_is_never_a_formula(text, cell):
    file = io.StringIO()
    table.write(file, [{"id": text, text: text}], {"id": str, text: str})
    assert list(csv.DictReader(io.StringIO(file.getvalue()))) == [{"id": cell, cell: cell}]
    assert table.unguard(cell) == text


def test_a_plain_tab_separated_cell_may_start_with_a_quotation(tmp_path):
    (record,) = read(tmp_path, 'question\tcontext\nWho?\t"Mill Song" is by Ada.\n')
    assert record.context == '"Mill Song" is by Ada.'

import csv
import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import EXAMPLE, MILL, WHEN, WHO, assert_same, read_lines, run_without, write_lines
from tickets import QUESTIONS, tickets, write_csv

from qafast import InputError, OptionError, Reader, predict_file
from qafast.engine.session import Session
from qafast.formats.inputs import Questions
from qafast.formats.rows import Columns

ASKED = "--question", f"who={WHO}", "--question", f"when = {WHEN}"
COLUMNS = "--context-column", "body", "--id-column", "ticket_id"
ROWS = [["00123", MILL], ["7", ""], ["", "The mill was built, in 1790,\nby Tom Rudd."]]
ANSWERS = [["00123", "Ada Quill", "1804"], ["7", None, None], [None, "Tom Rudd", "1790"]]


def answers(rows):
    return [[row["id"] or None, row["who"] or None, row["when"] or None] for row in rows]


def saved(folder, form):
    path, records = folder / f"in.{form}", [{"Ticket_ID": a, "Body": b or None} for a, b in ROWS]
    if form == "csv":
        write_csv(path, ["ticket_id", "body"], ROWS)
    elif form == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif form == "json":
        path.write_text(json.dumps(records, indent=1))
    else:
        write_lines(path, records)
    return path


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl", "json"])
def test_each_row_of_a_table_gets_one_row_of_answers(qafast, tmp_path, form):
    status, out, err = qafast("predict", "--input", saved(tmp_path, form), *COLUMNS, *ASKED)
    rows = read_lines(out)
    assert (status, answers(rows)) == (0, ANSWERS)
    assert list(rows[0]) == ["id", "who", "who_score", "when", "when_score"]
    assert (rows[0]["who_score"] > 0.5, rows[1]["who_score"]) == (True, None)
    assert err.startswith("6 questions of 3 rows")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv", lambda path: csv.DictReader(path.read_text().splitlines())),
        ("out.json", lambda path: json.loads(path.read_text())),
        ("out.parquet", lambda path: pq.read_table(path).to_pylist()),
    ],
)
def test_every_form_of_output_holds_the_same(qafast, tmp_path, name, read):
    paths = "--input", saved(tmp_path, "csv"), "--output", tmp_path / name
    assert qafast("predict", *paths, *COLUMNS, *ASKED, "--top-k", 2).status == 0
    assert answers(read(tmp_path / name)) == ANSWERS
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", name]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeffTickets, for May;;\r\n;;\r\nTicket_ID;BODY ;\r\n00123;{MILL};\r\n;;\r\n7\r\n",
        f"Body\n\nticket_id\tbody\n00123\t{MILL}\n\n7\t\n",
        f'sep=,\r\nticket_id,body\r\n00123,"{MILL}{" " * 140_000}"\r\n7,\r\n',
    ],
    ids=["semicolons", "tabs", "long cell"],
)
def test_a_table_is_read_as_a_spreadsheet_saved_it(qafast, tmp_path, text):
    (tmp_path / "in.csv").write_text(text, "utf-8", newline="")
    out = qafast("predict", "--input", tmp_path / "in.csv", *COLUMNS, *ASKED).out
    assert answers(read_lines(out)) == ANSWERS[:2]


@pytest.mark.parametrize("above", ["body\n", "Body\n\nbody\n", "Body,\n,\nbody,stars\n"])
def test_one_column_may_hold_commas_and_have_its_own_name_as_a_title(qafast, tmp_path, above):
    text = "The mill was built by Ada Quill, in 1804."
    (tmp_path / "in.csv").write_text(above + (f'"{text}",5' if "stars" in above else text))
    out = qafast("predict", "--input", tmp_path / "in.csv", *COLUMNS[:2], *ASKED).out
    assert [(row["id"], row["when"]) for row in read_lines(out)] == [(0, "1804")]


def test_parquet_keeps_numbers_as_ids_and_serves_evaluate(qafast, tmp_path):
    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    rows = {"id": [2**60, 5], "question": [WHEN, WHO], "context": [MILL.encode(), b"It rained."]}
    pq.write_table(pa.table({**rows, "answer": [1804.0, float("nan")]}), source)
    assert qafast("predict", "--input", source, "--output", output, "--top-k", 2).status == 0
    first, second = pq.read_table(output).to_pylist()
    assert (first["id"], first["candidates"][0]["text"], second["answer"]) == (2**60, "1804", None)
    out = qafast("evaluate", "--input", source, "--predictions", output, "--json").out
    assert json.loads(out)["exact"] == 100


def test_a_bad_row_gets_an_error_and_costs_no_other(qafast, tmp_path):
    path = write_lines(tmp_path / "in.jsonl", [{"context": [1]}, {"context": MILL}])
    status, out, err = qafast("predict", "--input", path, *ASKED)
    bad, good = read_lines(out)
    assert (status, list(bad), good["who"]) == (3, ["id", "error"], "Ada Quill")
    assert err.count("line 1") == 1


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
def test_a_mistyped_column_is_refused_at_once(qafast, tmp_path, form):
    options = "--input", saved(tmp_path, form), "--context-column", "body", "--id-column", "no"
    status, out, err = qafast("predict", *options, *ASKED)
    assert (status, out) == (1, "")
    assert 'no "no" column (found: ticket_id, body)' in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--question", WHO], "needs a name"),
        (["--question", "who="], '"who": the question is blank'),
        (["--question", f"ID={WHO}"], 'two columns would be named "id"'),
        (["--question", f"who_score={WHO}", *ASKED], 'named "who_score"'),
        ([*ASKED, *ASKED], 'two questions are named "who"'),
        (ASKED, "has its own questions"),
        (["--output", "out.xlsx"], "does not write that form"),
        (["--resume"], "to an --output file"),
    ],
)
def test_a_job_that_makes_no_sense_is_refused(qafast, options, cause):
    assert cause in qafast("predict", "--input", EXAMPLE, *options).err


def test_a_file_that_is_not_parquet_is_named(qafast, tmp_path):
    (tmp_path / "in.parquet").write_text("question,context\n")
    assert (
        "in.parquet: cannot be read as" in qafast("predict", "--input", tmp_path / "in.parquet").err
    )


def test_parquet_names_its_extra():
    result = run_without(
        "pyarrow", "qafast", "evaluate", "--input", "a.parquet", "--predictions", "b"
    )
    assert '".[parquet]"' in result.stderr


def test_python_callers_get_the_same(reader, tmp_path):
    asked = {"who": WHO, "when": WHEN}
    full, *empty = reader.ask_each(asked, iter([MILL, None, float("nan"), ""]))
    assert_same(full.values(), reader.predict([(WHO, MILL), (WHEN, MILL)]))
    assert [(row["who"].answer, row["when"].answer) for row in empty] == [(None, None)] * 3
    options = {"questions": asked, "context_column": "body", "id_column": "ticket_id"}
    tally = predict_file(reader, saved(tmp_path, "csv"), tmp_path / "out.jsonl", **options)
    assert (tally.rows, tally.answered, tally.declined) == (3, 4, 2)
    assert answers(read_lines((tmp_path / "out.jsonl").read_text())) == ANSWERS
    with pytest.raises(OptionError, match="by name"):
        reader.ask_each([WHO], [MILL])
    with pytest.raises(InputError, match="list of texts"):
        reader.ask_each(asked, MILL)


def test_each_text_is_encoded_once_for_all_the_questions(monkeypatch):
    seen, run = Counter(), Session.__call__

    def counting(session, batch):
        seen.update(windows=len(batch.windows), rows=len(batch.questions))
        return run(session, batch)

    monkeypatch.setattr(Session, "__call__", counting)
    list(Reader(threads=1).ask_each(QUESTIONS, (text for text, _ in tickets(50))))
    assert seen == {"windows": 50, "rows": 250}


def texts(tmp_path, text, column):
    (tmp_path / "in.csv").write_text(text)
    rows = Questions(tmp_path / "in.csv", columns=Columns(column, question=False))
    return [row.context for row in rows]


def test_a_row_of_data_is_never_taken_for_the_header(tmp_path):
    with pytest.raises(InputError, match=r'line 1: no "comment" column \(found: id, type, text'):
        texts(tmp_path, "id,type,text\n1,bug,Lid.\n2,comment,Fan.\n3,bug,Zip.\n", "comment")
    cells = ["Call, text, or email me", "Text", "The lid broke."]
    assert texts(tmp_path, "\n".join(["text", *cells]), "text") == cells
    assert texts(tmp_path, "Tickets, May\n\nid,text\n1,Lid.\n", "text") == ["Lid."]
    assert texts(tmp_path, 'text\nLid.\n""\n\nFan.\n', "text") == ["Lid.", "", "Fan."]


def test_quotes_escaped_with_backslashes_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: its quotes are escaped with backslashes"):
        texts(tmp_path, 'id,text\n1,"The \\"big\\" lid,\nThanks, Ada"\n', "text")


def test_a_binary_id_is_written_in_hex_and_a_missing_one_gets_no_number(qafast, tmp_path):
    pq.write_table(pa.table({"id": [b"\xff\x00"], "context": [""]}), tmp_path / "in.parquet")
    write_lines(tmp_path / "in.jsonl", [{"id": 1, "context": ""}, {"context": ""}])
    for name, ids in ("in.parquet", ["ff00"]), ("in.jsonl", [1, None]):
        rows = read_lines(qafast("predict", "--input", tmp_path / name, *ASKED).out)
        assert [row["id"] for row in rows] == ids

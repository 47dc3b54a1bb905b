import gzip
import json

import pytest
from support import MILL, WHO, write_lines, write_squad

from qafast import InputError
from qafast.formats.inputs import Questions
from qafast.formats.records import BadRecord, Label

ROW = {"question": WHO, "context": MILL}


def labels(path):
    return [(record.id, record.labels) for record in Questions(path, labelled=True)]


def test_squad_files_need_only_their_questions_and_answers(tmp_path):
    answer = {"text": "Ada Quill", "answer_start": "22", "note": "extra"}
    questions = [
        {"id": 7, "question": WHO, "answers": [answer], "extra": {}},
        {"id": "b", "question": WHO, "answers": []},
        {"question": WHO, "is_impossible": True, "answers": [answer]},
    ]
    path = write_squad(tmp_path / "dev.json", questions)
    assert labels(path) == [(7, (Label("Ada Quill", 22),)), ("b", ()), (2, ())]


@pytest.mark.parametrize("name", ["flat.jsonl", "flat.json", "FLAT.JSONL.GZ"])
def test_hugging_faces_flat_form_is_read(tmp_path, name):
    rows = [
        {**ROW, "id": "a", "answers": {"text": ["Ada Quill", "Ada"], "answer_start": [22, 22]}},
        {**ROW, "id": "b", "answers": {"text": [], "answer_start": []}},
    ]
    path = write_lines(tmp_path / name, rows)
    if name.endswith("GZ"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert labels(path) == [("a", (Label("Ada Quill", 22), Label("Ada", 22))), ("b", ())]


def test_an_answer_that_pandas_left_empty_is_no_answer(tmp_path):
    row = {**ROW, "answer": float("nan"), "answer_start": float("nan")}
    assert labels(write_lines(tmp_path / "rows.jsonl", [row])) == [(0, ())]


def test_a_bom_blank_lines_and_capitals_change_nothing(tmp_path):
    line = json.dumps({"Question": WHO, " CONTEXT": MILL})
    (tmp_path / "rows.jsonl").write_text(f"\ufeff\r\n{line}\r\n\r\n{line}", newline="")
    found = [(r.id, r.question, r.context) for r in Questions(tmp_path / "rows.jsonl")]
    assert found == [(0, WHO, MILL), (1, WHO, MILL)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"question": "Who?", ', "not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[1]", "expected a JSON object"),
        (b'{"q": "Who?", "context": "x"}', 'no "question" field (found: q, context)'),
        (b'{"question": "Who?", "context": null}', '"context" must be a string, not null'),
        (b'{"question": "Who?", "context": "caf\xe9"}', "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_line_is_named_and_costs_no_other(tmp_path, line, cause):
    good = json.dumps(ROW).encode()
    (tmp_path / "rows.jsonl").write_bytes(b"\n".join([good, line, good]))
    first, bad, last = Questions(tmp_path / "rows.jsonl")
    assert isinstance(bad, BadRecord)
    assert bad.place.endswith("rows.jsonl, line 2")
    assert cause in bad.cause
    assert first.context == last.context == MILL


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("dev.json", b'{"data": [\n{"paragraphs": [}', "dev.json, line 2: not valid JSON"),
        ("dev.json", b'{"a": "Ada"}', 'has a "data" list'),
        ("dev.json", '{"data": []}'.encode("utf-16"), "not UTF-8"),
        ("dev.jsonl", json.dumps(ROW).encode("utf-16"), "not UTF-8"),
        ("dev.json.gz", gzip.compress(b'{"data": []}')[:-9], "dev.json.gz: "),
        ("dev.xlsx", b"PK", "must end in .json"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Questions(tmp_path / name)


@pytest.mark.parametrize("first", ['{"question": "Wh', '{"q": "Who?"}'])
def test_json_lines_named_json_survive_a_bad_first_line(tmp_path, first):
    (tmp_path / "rows.json").write_text(f"{first}\n{json.dumps(ROW)}\n")
    bad, good = Questions(tmp_path / "rows.json")
    assert (bad.place[-6:], good.context) == ("line 1", MILL)


def test_half_an_emoji_does_not_fail_its_row(tmp_path):
    (record,) = Questions(write_lines(tmp_path / "r.jsonl", [{**ROW, "context": "Cut \ud83d"}]))
    assert record.context == "Cut \ud83d"

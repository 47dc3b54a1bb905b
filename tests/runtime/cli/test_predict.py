import csv
import gzip
import json
import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest
from support import EXAMPLE, MILL, WHEN, WHO, read_lines, write_lines, write_squad

COMMAND = [sys.executable, "-m", "qafast"]
ROW = {"question": WHO, "context": MILL}


@pytest.fixture
def rows(tmp_path):
    rows = [{**ROW, "id": "007"}, {**ROW, "question": WHEN}, {**ROW, "context": ""}]
    return write_lines(tmp_path / "rows.jsonl", rows)


def test_the_readmes_example_is_answered_in_the_official_form(qafast):
    status, out, err = qafast("predict", "--input", EXAMPLE)
    answers = json.loads(out)
    assert (status, len(answers)) == (0, 7)
    assert (answers["lighthouse-1"], answers["lighthouse-4"]) == ("Ingrid Marsh", "")
    assert err.startswith("7 questions")


def test_rows_give_one_line_each_in_order(qafast, rows):
    first, second, third = read_lines(qafast("predict", "--input", rows).out)
    assert list(first) == ["id", "answer", "start", "end", "score", "no_answer_score"]
    assert list(first.values())[:4] == ["007", "Ada Quill", 22, 31]
    assert (second["id"], second["answer"]) == (1, "1804")
    assert (third["id"], third["answer"], third["start"]) == (2, None, None)


def test_top_k_adds_the_candidates(qafast, rows):
    first = read_lines(qafast("predict", "--input", rows, "--top-k", 3).out)[0]
    assert len(first["candidates"]) == 3
    assert first["candidates"][0]["text"] == first["answer"]


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("out.json", lambda text: json.loads(text).values()),
        ("out.jsonl.gz", lambda text: [row["answer"] or "" for row in read_lines(text)]),
        ("new/out.CSV", lambda text: [row["answer"] for row in csv.DictReader(text.splitlines())]),
        ("out.tsv", lambda text: [line.split("\t")[1][1:-1] for line in text.splitlines()[1:]]),
    ],
)
def test_the_outputs_name_picks_its_form(qafast, rows, tmp_path, name, answers):
    assert qafast("predict", "--input", rows, "--output", tmp_path / name)[:2] == (0, "")
    data = (tmp_path / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith("gz") else data).decode()
    assert list(answers(text)) == ["Ada Quill", "1804", ""]


def test_a_bad_row_is_named_and_the_rest_are_answered(qafast, tmp_path):
    path = write_lines(tmp_path / "rows.jsonl", [{**ROW, "question": " "}, {"question": WHO}, ROW])
    status, out, err = qafast("predict", "--input", path)
    blank, lacking, good = read_lines(out)
    assert (status, blank) == (3, {"id": 0, "error": "the question is blank"})
    assert 'no "context"' in lacking["error"]
    assert good["answer"] == "Ada Quill"
    assert "rows.jsonl, line 1" in err
    assert "rows.jsonl, line 2" in err


def test_a_bad_question_is_empty_in_the_official_form(qafast, tmp_path):
    path = write_squad(tmp_path / "d.json", [{"id": 1, "question": ""}, {"id": 2, "question": WHO}])
    status, out, _ = qafast("predict", "--input", path)
    assert (status, json.loads(out)) == (3, {"1": "", "2": "Ada Quill"})


def test_a_repeated_id_is_an_error_that_leaves_the_old_output(qafast, tmp_path):
    path = write_squad(tmp_path / "d.json", [{"id": id, "question": WHO} for id in (5, "5")])
    (tmp_path / "out.json").write_text("old")
    status, _, err = qafast("predict", "--input", path, "--output", tmp_path / "out.json")
    assert status == 1
    assert 'the id "5" is used twice' in err
    assert (tmp_path / "out.json").read_text() == "old"


def test_an_input_that_breaks_off_leaves_no_partial_output(qafast, tmp_path):
    data = gzip.compress((json.dumps(ROW) + "\n").encode() * 300)
    (tmp_path / "rows.jsonl.gz").write_bytes(data[:-8])
    paths = "--input", tmp_path / "rows.jsonl.gz", "--output", tmp_path / "out.jsonl"
    assert qafast("predict", *paths).status == 1
    assert os.listdir(tmp_path) == ["rows.jsonl.gz"]  # noqa: PTH208


def test_the_input_is_never_overwritten(qafast, rows):
    before = rows.read_text()
    assert "is an input" in qafast("predict", "--input", rows, "--output", rows).err
    assert rows.read_text() == before


def test_a_missing_file_is_named(qafast):
    assert qafast("predict", "--input", "no.json") == (
        1,
        "",
        "qafast: no.json: No such file or directory",
    )


def test_stdin_streams_and_a_closed_pipe_ends_it_quietly(tmp_path):
    with write_lines(tmp_path / "rows.jsonl", [ROW] * 5_000).open() as source:
        command = [*COMMAND, "predict", "--input", "-"]
        with subprocess.Popen(command, stdin=source, stdout=PIPE, stderr=PIPE) as process:
            assert json.loads(process.stdout.readline())["answer"] == "Ada Quill"
            process.stdout.close()
            assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_terminated_job_leaves_no_file(tmp_path):
    command = [*COMMAND, "predict", "--input", "-", "--output", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE) as process:
        process.stdin.write(b"{}\n" * 200)
        process.stdin.flush()
        assert b"line 1" in process.stderr.readline()  # so it is writing
        process.terminate()
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "predict", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "spacy", "onnxruntime", "torch"}


def test_an_unreadable_row_does_not_take_the_id_of_a_good_one(qafast, tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [{**ROW, "id": 1}, [], [], {**ROW, "id": 2}])
    assert qafast("predict", "--input", rows, "--output", tmp_path / "out.json").status == 3
    assert json.loads((tmp_path / "out.json").read_text()) == {"1": "Ada Quill", "2": "Ada Quill"}


def test_swapped_input_and_output_lose_nothing(qafast, rows, tmp_path):
    before, answers = rows.read_text(), write_lines(tmp_path / "a.jsonl", [{"answer": "Ada"}])
    assert "every row failed" in qafast("predict", "--input", answers, "--output", rows).err
    assert rows.read_text() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
def test_an_output_that_is_an_open_stream_is_not_replaced(qafast, rows, tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("kept", file=log, flush=True)
        qafast("predict", "--input", rows, "--output", f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_text().startswith('kept\n{"id": "007"')

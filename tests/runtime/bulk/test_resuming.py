import errno
import os
import pty
import random
import re
import resource
import subprocess
import sys
from itertools import islice

import pytest
from tickets import QUESTIONS, write_tickets

from qafast import OptionError, QAFastError, Reader, predict_file
from qafast.bulk import progress
from qafast.formats import table

ROWS = 150
OPTIONS = {"questions": QUESTIONS, "context_column": "body", "id_column": "ticket_id"}
# A job that saves every row, and is killed without warning after some row.
KILLED = f"""
import os, sys, qafast, qafast.bulk.progress
qafast.bulk.progress._COMMIT_ROWS = 7
def watcher(tally):
    if tally.rows == int(sys.argv[3]):
        os.kill(os.getpid(), 9)
qafast.predict_file(qafast.Reader(), *sys.argv[1:3], resume=True, watcher=watcher, **{OPTIONS})
"""


@pytest.fixture(scope="module")
def whole(reader, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    predict_file(reader, write_tickets(folder / "in.csv", ROWS), folder / "out.csv", **OPTIONS)
    return (folder / "out.csv").read_bytes()


@pytest.fixture
def paths(tmp_path):
    return write_tickets(tmp_path / "in.csv", ROWS), tmp_path / "out.csv"


@pytest.fixture
def stopped(reader, paths, monkeypatch):
    def interrupt(tally):
        assert tally.total == ROWS
        if tally.rows == 25:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress, "_COMMIT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        predict_file(reader, *paths, watcher=interrupt, **OPTIONS)
    monkeypatch.undo()
    return paths


def test_a_job_that_is_killed_three_times_writes_the_same_bytes(reader, paths, whole):
    for row in sorted(random.Random(0).sample(range(10, ROWS), 3)):
        assert subprocess.run([sys.executable, "-c", KILLED, *paths, str(row)]).returncode == -9
        assert not paths[1].exists()
    (paths[1].parent / ".out.csv.0123abcd.part").write_text("of a kill while it was written")
    tally = predict_file(reader, *paths, resume=True, **OPTIONS)
    assert (tally.rows, paths[1].read_bytes()) == (ROWS, whole)
    assert row - 7 <= tally.resumed < row
    assert sorted(path.name for path in paths[1].parent.iterdir()) == ["in.csv", "out.csv"]


def test_a_full_disk_keeps_the_finished_rows(reader, paths, whole, monkeypatch):
    monkeypatch.setattr(progress, "_COMMIT_ROWS", 1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (22_000, limits[1]))
    try:
        with pytest.raises(QAFastError, match="Make room"):
            predict_file(reader, *paths, **OPTIONS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert predict_file(reader, *paths, resume=True, **OPTIONS).resumed > 0
    assert paths[1].read_bytes() == whole


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"top_k": 2}, "the options"),
        ({"max_answer_tokens": 2}, "the options"),
        ({"id_column": None}, "the columns"),
        ({"questions": dict(reversed(QUESTIONS.items()))}, "the questions"),
    ],
)
def test_other_options_are_refused(reader, stopped, change, named):
    with pytest.raises(OptionError, match=f"changed: {named}"):
        predict_file(reader, *stopped, resume=True, **{**OPTIONS, **change})


def test_another_model_or_input_is_refused_and_loses_nothing(reader, stopped):
    with pytest.raises(OptionError, match="changed: the model"):
        predict_file(Reader("bidaf"), *stopped, resume=True, **OPTIONS)
    text = stopped[0].read_bytes()
    stopped[0].write_bytes(text.replace(b"00149", b"00941"))
    with pytest.raises(OptionError, match="changed: the input"):
        predict_file(reader, *stopped, resume=True, **OPTIONS)
    stopped[0].write_bytes(text)
    assert predict_file(reader, *stopped, **OPTIONS).resumed == 25  # even with no `resume`


def test_an_input_that_fails_to_be_read_for_a_while_loses_nothing(reader, stopped, monkeypatch):
    def failing(*arguments):
        yield from islice(read(*arguments), 120)
        raise OSError(errno.ESTALE, "Stale file handle")

    read = table.read
    monkeypatch.setattr(table, "read", failing)
    with pytest.raises(QAFastError, match="Stale"):
        predict_file(reader, *stopped, **OPTIONS)
    monkeypatch.undo()
    assert predict_file(reader, *stopped, resume=True, **OPTIONS).resumed >= 25


def test_without_resume_a_changed_job_starts_again(reader, stopped):
    tally = predict_file(reader, write_tickets(stopped[0], 3), stopped[1], **OPTIONS)
    assert (tally.rows, tally.resumed, len(stopped[1].read_text().splitlines())) == (3, 0, 4)


def test_two_jobs_cannot_write_one_output(reader, paths):
    def rival(tally):
        with pytest.raises(QAFastError, match="another process is writing"):
            predict_file(reader, *paths, **OPTIONS)

    assert (
        predict_file(reader, write_tickets(paths[0], 2), paths[1], watcher=rival, **OPTIONS).rows
        == 2
    )


def test_a_file_of_the_users_with_that_name_is_left_alone(reader, paths):
    notes = paths[1].with_name("out.csv.progress")
    notes.write_text("my notes " * 100)
    with pytest.raises(QAFastError, match="not qafast's"):
        predict_file(reader, *paths, **OPTIONS)
    assert notes.read_text() == "my notes " * 100


def test_the_bar_shows_the_rate_and_the_time_left(paths):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "qafast", "predict", "--input", paths[0], "--output", paths[1]]
    command += ["--context-column", "body", "--question", "a=What broke?"]
    shown = b""
    with subprocess.Popen(
        command, stderr=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "120"}
    ):
        while b"questions of" not in shown:
            shown += os.read(ours, 4096)
    os.close(theirs)
    os.close(ours)
    assert re.search(rb"100%.*\d:\d\d:\d\d.*150 rows, [\d,]+ a second", shown)

"""A job's finished rows, kept beside its output until that is written."""

import json
import logging
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from qafast.errors import InputError, OptionError, QAFastError
from qafast.files import remove_drafts
from qafast.formats.records import Fields

log = logging.getLogger("qafast")
Job = dict[str, Any]  # all that the rows depend on, under the names that a refusal gives

_COMMIT_SECONDS, _COMMIT_ROWS = 0.5, 4096
_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS job (description);
    CREATE TABLE IF NOT EXISTS batches (rows);
    COMMIT;
"""


class Progress:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __iter__(self) -> Iterator[Fields]:
        for (batch,) in self._database.execute("SELECT rows FROM batches ORDER BY rowid"):
            yield from json.loads(zlib.decompress(batch))

    def __bool__(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM batches").fetchone())

    def extend(self, rows: Iterable[Fields]) -> None:
        batch, due = [], time.monotonic() + _COMMIT_SECONDS
        for row in rows:
            batch.append(row)
            if len(batch) >= _COMMIT_ROWS or time.monotonic() >= due:
                self._commit(batch)
                batch, due = [], time.monotonic() + _COMMIT_SECONDS
        if batch:
            self._commit(batch)

    def changes(self, job: Job) -> list[str]:
        """What differs from the job whose rows are kept."""
        if not self:
            return []
        old = json.loads(self._database.execute("SELECT description FROM job").fetchone()[0])
        return [name for name, value in job.items() if old.get(name) != json.dumps(value)]

    def start(self, job: Job) -> None:
        description = json.dumps({name: json.dumps(value) for name, value in job.items()})
        with self._database as database:
            database.execute("DELETE FROM batches")
            database.execute("DELETE FROM job")
            database.execute("INSERT INTO job VALUES (?)", [description])

    def _commit(self, rows: list[Fields]) -> None:
        with self._database as database:
            batch = zlib.compress(json.dumps(rows).encode(), 1)
            database.execute("INSERT INTO batches VALUES (?)", [batch])


@contextmanager
def progress_beside(output: Path, job: Job, resume: bool, repeatable: bool) -> Iterator[Progress]:
    """It holds the rows of this same job, if any. It is deleted when it can be of no more use."""
    path = output.with_name(f"{output.name}.progress")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)  # the output may be private
    useless = False
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript(_SETUP)
            progress = _taken_up(Progress(database), path, job, resume)
            remove_drafts(output)  # of a job that was killed as it wrote
            try:
                yield progress
            except BaseException as error:
                useless = not repeatable or _is_faulty_input(error) or not progress
                raise
            useless = True
    except (sqlite3.Error, zlib.error) as error:
        raise QAFastError(f"{path}: {_explained(error)}") from None
    finally:
        if useless:
            path.unlink(missing_ok=True)


def _is_faulty_input(error: BaseException) -> bool:
    """Such a file has to change. One that the system failed to read may be read next time."""
    return isinstance(error, InputError) and not getattr(error.__context__, "errno", None)


def _taken_up(progress: Progress, path: Path, job: Job, resume: bool) -> Progress:
    changed = ", ".join(progress.changes(job))
    if changed and resume:
        raise OptionError(
            f"{path}: cannot resume, since these changed: {changed}. "
            "Put them back, or leave out --resume to start again"
        )
    if changed:
        log.warning(f"{path}: starting again, since these changed: {changed}")
    if changed or not progress:
        progress.start(job)
    return progress


def _explained(error: Exception) -> str:
    if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
        return "another process is writing this output"
    if isinstance(error, sqlite3.OperationalError):
        return f"cannot be written ({error}). Make room, and run the command with --resume"
    return f"damaged, or not qafast's ({error}). Move it away to start again"

"""Finished round trips, kept so that a job that stops need not make them again."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from qafast.errors import InputError
from qafast.files import is_stream
from qafast.formats.streams import STANDARD
from qafast_train.augmentation.routes import Route

_TABLE = "CREATE TABLE IF NOT EXISTS trips (route, question, result, PRIMARY KEY (route, question))"


class Journal:
    """Keyed by route and question, so other options or another input take only what is theirs."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(_TABLE)

    def trips(self, route: Route) -> dict[str, str]:
        query = "SELECT question, result FROM trips WHERE route = ?"
        return dict(self._database.execute(query, [json.dumps(route)]))

    def add(self, route: Route, trips: Iterable[tuple[str, str]]) -> None:
        rows = [(json.dumps(route), *trip) for trip in trips]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO trips VALUES (?, ?, ?)", rows)

    def is_empty(self) -> bool:
        return not self._database.execute("SELECT 1 FROM trips").fetchone()


@contextmanager
def journal_beside(output: Path) -> Iterator[Journal]:
    """It is deleted when the block ends well. A pipe has no place beside it, and cannot resume."""
    on_disk = output != STANDARD and not is_stream(output)
    path, needed = output.with_name(f"{output.name}.progress") if on_disk else None, True
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:")) as database:
            journal = Journal(database)
            try:
                yield journal
            except BaseException:
                needed = not journal.is_empty()
                raise
            needed = False
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot keep the progress in it ({error})") from None
    finally:
        if path and not needed:
            path.unlink(missing_ok=True)

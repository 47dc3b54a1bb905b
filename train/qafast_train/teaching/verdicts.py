"""What a teacher said of each question, as character offsets, and the file that keeps it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.errors import InputError
from qafast.formats.records import Record
from qafast.prediction import Prediction

SPANS = 20  # of a teacher's best
_SPAN = np.dtype([("start", "<i4"), ("end", "<i4"), ("score", "<f4")])
_TABLE = """CREATE TABLE IF NOT EXISTS verdicts
    (teacher, question, no_answer, spans, PRIMARY KEY (teacher, question)) WITHOUT ROWID"""


class Verdict(NamedTuple):
    no_answer: float
    spans: NDArray[np.void]  # best first

    @classmethod
    def of(cls, prediction: Prediction, no_answer: float) -> "Verdict":
        spans = [(span.start, span.end, span.score) for span in prediction.candidates]
        return cls(no_answer, np.array(spans, _SPAN))


def key_of(record: Record) -> bytes:
    """By its text alone, so a verdict is found again whatever file the question is in."""
    text = f"{len(record.question)} {record.question}{record.context}"
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class Store:
    def __init__(self, database: sqlite3.Connection, teacher: str) -> None:
        self._database, self._teacher = database, teacher
        database.execute(_TABLE)

    def read(self) -> dict[bytes, Verdict]:
        query = "SELECT question, no_answer, spans FROM verdicts WHERE teacher = ?"
        rows = self._database.execute(query, [self._teacher])
        return {key: Verdict(doubt, np.frombuffer(spans, _SPAN)) for key, doubt, spans in rows}

    def add(self, verdicts: Iterable[tuple[bytes, Verdict]]) -> None:
        rows = [(self._teacher, key, v.no_answer, v.spans.tobytes()) for key, v in verdicts]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", rows)


@contextmanager
def open_store(path: Path, teacher: str) -> Iterator[Store]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            yield Store(database, teacher)
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot keep the teacher's labels in it ({error})") from None

"""What every input format is parsed into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from qafast.errors import InputError
from qafast.prediction import Prediction

Id = str | int | None  # None for a blank cell in a table of texts
Fields = dict[str, Any]  # a row of results
Schema = dict[str, type]  # its columns. A list holds candidates.


@dataclass(frozen=True, slots=True)
class Label:
    """A gold answer. Its offset is the file's claim, and may be wrong."""

    text: str
    start: int | None = None


@dataclass(frozen=True, slots=True)
class Record:
    id: Id
    place: str  # for messages: "rows.csv, line 14"
    question: str
    context: str
    labels: tuple[Label, ...] | None = None  # () for unanswerable, None where the file does not say
    title: str = ""
    span_only: bool = False  # made from a file that had no unanswerable question


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A row that could not be read, which must not cost the rows around it."""

    id: Id
    place: str
    cause: str


@dataclass(frozen=True, slots=True)
class Given:
    """A system's answer, "" for none, with as much about it as is known."""

    text: str
    start: int | None = None
    score: float | None = None
    no_answer_score: float | None = None

    @classmethod
    def of(cls, prediction: Prediction) -> "Given":
        answer, doubt = prediction.answer, prediction.no_answer_score
        if answer is None:
            return cls("", no_answer_score=doubt)
        return cls(answer.text, answer.start, answer.score, doubt)


AnyRecord = TypeVar("AnyRecord", bound=Record | BadRecord)


def unique_ids(records: Iterable[AnyRecord]) -> Iterator[AnyRecord]:
    """The same records, for uses that tell them apart by id."""
    seen: set[str] = set()
    for record in records:
        if isinstance(record, BadRecord):  # it gets no answer, and its own id may be unreadable
            yield record
            continue
        if str(record.id) in seen:
            raise InputError(
                f'{record.place}: the id "{record.id}" is used twice, and a map from ids to '
                "answers cannot hold that (a row with no id takes its number, from 0)"
            )
        seen.add(str(record.id))
        yield record

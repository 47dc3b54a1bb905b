"""A row of any format, as named fields -> a record."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from qafast.errors import InputError, OptionError
from qafast.formats.records import BadRecord, Id, Label, Record
from qafast.formats.streams import NOT_UTF8, is_utf8

Labelled = bool | Literal["optional"]
_LABELS = "answer", "answers", "is_impossible"
READ_FIELDS = "id", "title", "span_only", "answer_start", *_LABELS  # besides the required ones


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    fields: Mapping[str, Any]  # by lower-case name
    fault: str | None = None  # why the row cannot be used

    @classmethod
    def of(cls, place: str, value: object) -> "Row":
        if not isinstance(value, dict):
            return cls(place, {}, "expected a JSON object")
        return cls(place, {name.strip().lower(): field for name, field in value.items()})

    def id(self, number: int, columns: "Columns") -> Id:
        """In a table of texts a blank id stays blank: the number might be another row's id."""
        name = columns.id or "id"
        given = self.fields.get(name)
        if given is None or given == "":
            return number if columns.question or not (columns.id or name in self.fields) else None
        if isinstance(given, str) and not is_utf8(given):  # binary, such as a UUID
            return given.encode(errors="surrogateescape").hex()
        return given if type(given) in (str, int) else str(given)


@dataclass(frozen=True)
class Columns:
    """Where a row has its text and its id. With no `question`, all are asked the same."""

    context: str = "context"
    id: str | None = None  # None takes "id", where there is one
    question: bool = True

    def __post_init__(self) -> None:
        for field, name in ("context", self.context), ("id", self.id):
            if name is not None or field == "context":
                if not isinstance(name, str) or not name.strip():
                    raise OptionError(f"the {field} column needs a name, not {name!r}")
                object.__setattr__(self, field, name.strip().lower())

    @property
    def required(self) -> list[str]:
        return list(filter(None, ["question" if self.question else None, self.context, self.id]))


def missing_column(names: Collection[str], required: Sequence[str]) -> str:
    """What to tell the user, or "" where none is missing."""
    found = ", ".join(filter(None, names))[:200] or "nothing"
    return next((f'no "{c}" column (found: {found})' for c in required if c not in names), "")


def to_record(row: Row, number: int, labelled: Labelled, columns: Columns) -> Record | BadRecord:
    id, fields = row.id(number, columns), row.fields
    try:
        if row.fault:
            raise InputError(row.fault)
        if not columns.question:
            return Record(id, row.place, "", _cell(row, columns.context))
        question, context = _text(row, "question"), _text(row, columns.context)
        unlabelled = labelled == "optional" and fields.keys().isdisjoint(_LABELS)
        labels = _labels(fields) if labelled and not unlabelled else None
    except InputError as error:
        return BadRecord(id, row.place, str(error))
    title = str(fields.get("title") or "")
    return Record(id, row.place, question, context, labels, title, _is_set(fields, "span_only"))


def _cell(row: Row, name: str) -> str:
    """Of a table of texts, where a null is an empty cell, and a cell may be a bare number."""
    value = row.fields.get(name, "")
    if value is None or type(value) in (int, float):
        return "" if value is None else str(value)
    return _text(row, name)


def _is_set(fields: Mapping[str, Any], name: str) -> bool:
    return str(fields.get(name)).lower() in ("true", "1")


def _text(row: Row, name: str) -> str:
    if name not in row.fields:
        raise InputError(f'no "{name}" field (found: {", ".join(row.fields) or "none"})')
    value = row.fields[name]
    if not isinstance(value, str):
        found = "null" if value is None else type(value).__name__
        raise InputError(f'"{name}" must be a string, not {found}')
    if not is_utf8(value):
        raise InputError(NOT_UTF8)
    return value


def _labels(fields: Mapping[str, Any]) -> tuple[Label, ...]:
    if _is_set(fields, "is_impossible"):
        return ()
    if "answers" not in fields and "answer" not in fields:
        raise InputError(f'no "answers" or "answer" field (found: {", ".join(fields)})')
    answers = fields.get("answers", fields.get("answer"))
    if "answers" in fields and isinstance(answers, str) and answers.startswith(("{", "[")):
        raise InputError('"answers" holds a structure as text; put plain text in an "answer" field')
    if isinstance(answers, dict) and isinstance(answers.get("text"), list):  # Hugging Face's form
        starts = answers.get("answer_start")
        starts = dict(enumerate(starts)) if isinstance(starts, list) else {}
        labels = [_label(text, starts.get(i)) for i, text in enumerate(answers["text"])]
    else:
        labels = [
            _label(answer.get("text", answer), answer.get("answer_start"))
            if isinstance(answer, dict)
            else _label(answer, fields.get("answer_start"))
            for answer in (answers if isinstance(answers, list) else [answers])
            if answer is not None
        ]
    return tuple(label for label in labels if not _is_blank(label))


def _is_blank(label: Label) -> bool:
    """People also type a dash or a question mark for "no answer"."""
    return not label.text.strip() or (label.start is None and not label.text.strip("-–—? "))


def _label(text: object, start: Any) -> Label:
    if isinstance(text, float) and text.is_integer():  # pandas' whole number, beside blank cells
        text = int(text)
    if type(text) not in (str, int, float, Decimal):
        raise InputError(f"an answer must be text, not {text!r:.60}")
    if not is_utf8(str(text)):
        raise InputError(NOT_UTF8)
    try:
        return Label(str(text), None if start in (None, "") else int(float(start)))
    except (TypeError, ValueError, OverflowError):
        raise InputError(f'"answer_start" must be a number, not {start!r:.60}') from None

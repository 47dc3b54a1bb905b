"""A row of any format, as named fields -> a record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from qafast.errors import InputError
from qafast.formats.records import BadRecord, Id, Label, Record
from qafast.formats.streams import NOT_UTF8, is_utf8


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

    def id(self, number: int) -> Id:
        given = self.fields.get("id")
        if given is None or given == "":
            return number
        return given if type(given) in (str, int) else str(given)


def to_record(row: Row, number: int, labelled: bool) -> Record | BadRecord:
    try:
        if row.fault:
            raise InputError(row.fault)
        question, context = _text(row, "question"), _text(row, "context")
        labels = _labels(row.fields) if labelled else None
    except InputError as error:
        return BadRecord(row.id(number), row.place, str(error))
    title = str(row.fields.get("title") or "")
    span_only = _is_set(row.fields, "span_only")
    return Record(row.id(number), row.place, question, context, labels, title, span_only)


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
    return tuple(label for label in labels if label.text.strip())


def _label(text: object, start: Any) -> Label:
    if type(text) not in (str, int, float):
        raise InputError(f"an answer must be text, not {text!r:.60}")
    if not is_utf8(str(text)):
        raise InputError(NOT_UTF8)
    try:
        return Label(str(text), None if start in (None, "") else int(float(start)))
    except (TypeError, ValueError, OverflowError):
        raise InputError(f'"answer_start" must be a number, not {start!r:.60}') from None

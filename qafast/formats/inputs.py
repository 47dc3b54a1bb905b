"""A file of questions, or of predictions, in any format."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from qafast.errors import InputError
from qafast.formats import json_lines, squad, table
from qafast.formats.records import BadRecord, Given, Record
from qafast.formats.rows import READ_FIELDS, Columns, Labelled, Row, missing_column, to_record
from qafast.formats.streams import NOT_UTF8, STANDARD, name_of, open_text, suffix_of
from qafast.limits import MAX_CONTEXT_CHARACTERS

_TABLES, _LINES = (".csv", ".tsv"), (".jsonl", ".ndjson")
_PREDICTED = "id", "answer", "start", "score", "no_answer_score", "error"
_SAMPLED = 100  # rows, of which one must have each column that the user named
_USUAL = Columns()


class Questions:
    """The records of a file, to be read once. A fault of the whole file is raised at once."""

    def __init__(self, path: Path, labelled: Labelled = False, columns: Columns = _USUAL) -> None:
        self.is_squad = False
        self._labelled, self._columns = labelled, columns
        rows = self._read(path)
        first = list(islice(rows, 1 if columns == _USUAL else _SAMPLED))
        if first and first[0].fault == NOT_UTF8:
            raise InputError(f"{first[0].place}: {NOT_UTF8}")
        names = dict.fromkeys(name for row in first for name in row.fields)
        if columns != _USUAL and names and (cause := missing_column(names, columns.required)):
            raise InputError(f"{name_of(path)}: {cause}")
        if not columns.question and not columns.id and "id" in names:
            self._columns = replace(columns, id="id")  # so a row that lacks one gets no number
        self._rows = chain(first, rows)

    def __iter__(self) -> Iterator[Record | BadRecord]:
        for number, row in enumerate(self._rows):
            yield to_record(row, number, self._labelled, self._columns)

    def _read(self, path: Path) -> Iterator[Row]:
        columns = self._columns
        if path.suffix.lower() == ".parquet":
            yield from _parquet(path, columns.required, [*columns.required, *READ_FIELDS])
            return
        if suffix_of(path) not in (*_TABLES, *_LINES, ".json", ""):
            raise InputError(
                f"{path}: the name must end in .json, .jsonl, .csv or .tsv, with or without .gz, "
                "or in .parquet. Save a workbook as CSV UTF-8"
            )
        with open_text(path) as file:
            if path == STANDARD:
                yield from json_lines.read(file, name_of(path))
                return
            rows, document = _open(file, path, columns.required, not columns.question)
            self.is_squad = rows is None
            yield from squad.read(document, name_of(path), columns) if rows is None else rows


def read_predictions(path: Path) -> dict[str, Given]:
    """Answers by id, from the official form or any other that `predict` writes."""
    if path.suffix.lower() == ".parquet":
        return _predictions(_parquet(path, ("id", "answer"), _PREDICTED), guarded=False)
    with open_text(path) as file:
        rows, document = _open(file, path, ("id", "answer"))
        if rows is not None:
            return _predictions(rows, guarded=suffix_of(path) in _TABLES)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected a JSON object of ids and answers")
    return {id: Given(_answer(text, f'{path}, id "{id}"')) for id, text in document.items()}


def _predictions(rows: Iterator[Row], guarded: bool) -> dict[str, Given]:
    answers: dict[str, Given] = {}
    for number, row in enumerate(rows):
        if row.fields.get("error"):
            continue
        if row.fault or "answer" not in row.fields:
            raise InputError(f"{row.place}: " + (row.fault or 'no "answer" field'))
        id = str(row.id(number, _USUAL))
        id = table.unguard(id) if guarded else id
        if id in answers:
            raise InputError(f'{row.place}: the id "{id}" is used twice')
        start = _number(row, "start", MAX_CONTEXT_CHARACTERS)
        answers[id] = Given(
            _answer(row.fields["answer"], row.place),
            None if start is None else int(start),
            _number(row, "score", 1),
            _number(row, "no_answer_score", 1),
        )
    return answers


def _parquet(path: Path, required: Sequence[str], wanted: Sequence[str]) -> Iterator[Row]:
    from qafast.formats import parquet  # needs an extra

    return parquet.read(path, required, wanted)


def _number(row: Row, name: str, most: int) -> float | None:
    """No score depends on these, and other systems' may be on any scale."""
    try:
        number = float(row.fields[name])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= most else None


def _answer(value: object, place: str) -> str:
    if value is not None and not isinstance(value, str):
        raise InputError(f"{place}: an answer must be text, not {value!r:.60}")
    return value or ""


def _open(
    file: TextIO, path: Path, required: Sequence[str], may_end_early: bool = False
) -> tuple[Iterator[Row] | None, Any]:
    """The rows of a flat file, or else the one JSON document that the file holds."""
    name, suffix = name_of(path), suffix_of(path)
    if suffix in _TABLES:
        return table.read(file, name, required, may_end_early), None
    if suffix in _LINES:
        return json_lines.read(file, name), None
    # Hugging Face and pandas write JSON Lines under the name .json.
    start, filled = [], 0
    for line in file:
        start.append(line)
        filled += not line.isspace()
        if filled == 2:
            break
    keys = [set(row.fields) for row in json_lines.read(start, name)]
    is_record = [not found.isdisjoint(required) for found in keys]
    if any(is_record[:1]) or (len(keys) == 2 and all(keys)):
        return json_lines.read(chain(start, file), name), None
    text = "".join(start) + file.read()
    try:
        return None, squad.parse(text, name)
    except InputError:
        if not any(is_record):
            raise
        return json_lines.read(io.StringIO(text), name), None  # whose first line is broken

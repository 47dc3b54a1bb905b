"""CSV, as spreadsheets save it and as they open it."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import TextIO

from qafast.errors import InputError
from qafast.formats.records import Fields, Schema
from qafast.formats.rows import Row, missing_column
from qafast.formats.streams import NOT_UTF8, is_utf8
from qafast.limits import MAX_CONTEXT_CHARACTERS

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"  # a delimiter that no text has: such a file need not quote its commas
_HEADER_WITHIN = 100  # lines
_TITLE_LINES = 5
_BACKSLASHES = (
    "its quotes are escaped with backslashes, as Spark writes them, so its rows cannot be told "
    "apart. Write it with escape='\"', or as Parquet"
)
_READ_COLUMNS = "id", "question", "context", "answer", "answers", "answer_start"
_FORMULA = re.compile(r"(?![-+]?[\d.,]+\Z)(\s*[-=+@]|[\t\r])")


class _Lines(Iterator[str]):
    """Numbered lines, of which those of a broken row can be read once more."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = enumerate(lines, 1)
        self._again: deque[tuple[int, str]] = deque()
        self._retried = 0
        self.taken: list[tuple[int, str]] = []

    def __next__(self) -> str:
        self.taken.append(self._again.popleft() if self._again else next(self._lines))
        return self.taken[-1][1]

    def ahead(self) -> Iterator[str]:
        """The lines to come, without taking them."""
        for index in count():
            if index == len(self._again):
                self._again.extend(islice(self._lines, 1))
            if index == len(self._again):
                return
            yield self._again[index][1]

    def retry(self) -> bool:
        """An unclosed quote swallows the rows after it. No line is read more than twice."""
        if len(self.taken) < 2 or self.taken[1][0] <= self._retried:
            return False
        self._again.extendleft(reversed(self.taken[1:]))
        self._retried = self.taken[-1][0]
        return True


def read(
    file: Iterable[str], name: str, required: Sequence[str], may_end_early: bool = False
) -> Iterator[Row]:
    """A row may lack its last cells, which are then blank: a required one only if so allowed."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CONTEXT_CHARACTERS))
    lines = _Lines(file)
    header, delimiter = _header(lines, name, required)
    spaced = f"{delimiter} " in lines.taken[0][1]  # typed by hand: `a, "b"`
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    while True:
        lines.taken.clear()
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            first, last = lines.taken[0][0], lines.taken[-1][0]
            cells = lines.taken[0][1].rstrip("\r\n").split(delimiter)
            # Plain tab-separated text has no quoting: its cell may start with a quotation.
            if delimiter not in ("\t", _ONE_COLUMN) or first != last or len(cells) != len(header):
                if '\\"' in lines.taken[0][1] and may_end_early:
                    raise InputError(f"{name}, line {first}: {_BACKSLASHES}") from None
                alone = lines.retry() or first == last
                place = f"line {first}" if alone else f"lines {first}-{last}"
                yield Row(f"{name}, {place}", {}, f"not valid CSV ({error}); check its quotes")
                continue
        if len(header) == 1:  # an empty cell is a row here, if it is spelled out as ""
            if not cells:
                continue
        elif not any(map(str.strip, cells)) or _names(cells) == header:
            continue
        fault = None
        if any(map(str.strip, cells[len(header) :])):
            fault = f"{len(cells)} cells under {len(header)} columns; put quotes around the text"
        fields = dict(zip(header, cells, strict=False))
        fields.update({c: "" for c in header[len(cells) :] if may_end_early or c not in required})
        yield Row(f"{name}, line {lines.taken[0][0]}", fields, fault)


def _header(lines: _Lines, name: str, required: Sequence[str]) -> tuple[list[str], str]:
    """The first row that has the required columns, and the delimiter that shows them."""
    closest: tuple[int, int, list[str]] = (-1, 1, [])
    above: dict[str, tuple[int, list[str]]] = {}  # by delimiter: the fullest of the lines before
    for number in range(1, _HEADER_WITHIN + 1):
        if "\0" in next(lines.ahead(), ""):
            raise InputError(f"{name}: {NOT_UTF8}")
        tries = [(_first_row(lines.ahead(), delimiter), delimiter) for delimiter in _DELIMITERS]
        for names, delimiter in sorted(tries, key=lambda found: -len(found[0])):
            matched = sum(column in names for column in required)
            place, fullest = above.get(delimiter, (number, []))
            if matched == len(required) == 1 and 1 < _filled(names) <= _filled(fullest):
                # One word is little to go by: a mistyped name may be a cell of the data.
                raise InputError(f"{name}, line {place}: {missing_column(fullest, required)}")
            if matched == len(required) and not _is_title(names, lines):
                if twice := [c for c in (*_READ_COLUMNS, *required) if names.count(c) > 1]:
                    raise InputError(f'{name}, line {number}: two columns are named "{twice[0]}"')
                lines.taken.clear()
                return _first_row(lines, delimiter), delimiter if len(names) > 1 else _ONE_COLUMN
            if len(required) > matched > closest[0] and any(names):
                closest = matched, number, names
            if _filled(names) > _filled(fullest) and _fits_next(names, lines, delimiter):
                above[delimiter] = number, names
        next(lines, None)
    _, number, names = closest
    cause = missing_column(names, required)
    raise InputError(f"{name}, line {number}: {cause if is_utf8(cause) else NOT_UTF8}")


def _filled(names: list[str]) -> int:
    return sum(map(bool, names))


def _fits_next(names: list[str], lines: _Lines, delimiter: str) -> bool:
    return len(_first_row(islice(lines.ahead(), 1, None), delimiter)) == len(names)


def _is_title(names: list[str], lines: _Lines) -> bool:
    """A sheet's title may be the name of a column. Blank lines or spare cells show it for one."""
    title, *others = filter(None, names)
    below = list(islice(lines.ahead(), 1, _TITLE_LINES))
    filled = [line for line in below if line.strip(_DELIMITERS + " \r\n")]
    if others or not filled:
        return False
    rows = [_first_row(filled[:1], mark) for mark in _DELIMITERS]
    set_off = len(names) > 1 or filled[0] != below[0]
    tight = not any(f"{mark} " in filled[0] for mark in _DELIMITERS)  # as no sentence is
    return any(title in row and (set_off or (len(row) > 1 and tight)) for row in rows)


def _first_row(lines: Iterable[str], delimiter: str) -> list[str]:
    short = (line[:100_000] for line in islice(lines, 20))
    return _names(next(csv.reader(short, delimiter=delimiter, skipinitialspace=True), []))


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def write(file: TextIO, rows: Iterable[Fields], schema: Schema, delimiter: str = ",") -> None:
    # Text is quoted, so that a spreadsheet which splits at semicolons finds no formula inside it.
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    if all(map(str.isidentifier, schema)):
        file.write(delimiter.join(schema) + "\r\n")
    else:
        writer.writerow(map(_cell, schema))
    writer.writerows([_cell(row.get(column)) for column in schema] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguard(cell: str) -> str:
    """A cell's text without the apostrophe that keeps it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell

"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from qafast.formats.records import Fields, Schema
from qafast.formats.rows import Row
from qafast.formats.streams import NOT_UTF8, is_utf8

# Not strict about raw tabs in strings. NaN is how pandas spells an empty cell.
decode = json.JSONDecoder(strict=False, parse_constant=lambda name: None).decode


def read(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = f"{name}, line {number}"
        try:
            yield Row.of(place, decode(line))
        except (ValueError, RecursionError) as error:
            yield Row(place, {}, describe(error, line))


def describe(error: ValueError | RecursionError, text: str) -> str:
    if not is_utf8(text[:100]) or "\0" in text[:100]:
        return NOT_UTF8
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "not valid JSON (nested too deeply, or a number is too long)"


def write(file: TextIO, rows: Iterable[Fields], schema: Schema) -> None:
    for row in rows:
        file.write(json.dumps(row) + "\n")


def write_list(file: TextIO, rows: Iterable[Fields], schema: Schema) -> None:
    """One JSON document, which still has a row on each line."""
    file.write("[")
    for number, row in enumerate(rows):
        file.write((",\n" if number else "\n") + json.dumps(row))
    file.write("\n]\n")

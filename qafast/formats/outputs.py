"""Rows of results -> a file, in the form that its name picks."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TextIO

from qafast.errors import OptionError
from qafast.files import replacing
from qafast.formats import json_lines, table
from qafast.formats.records import Fields, Schema
from qafast.formats.streams import create_text, suffix_of

TextWriter = Callable[[TextIO, Iterable[Fields], Schema], None]
Writer = Callable[[Iterable[Fields], Schema], None]

_TEXT_WRITERS: dict[str, TextWriter] = {
    ".jsonl": json_lines.write,
    ".ndjson": json_lines.write,
    ".csv": table.write,
    ".tsv": partial(table.write, delimiter="\t"),
}
_WORKBOOKS = ".xlsx", ".xls", ".ods"


def writer(path: Path, text: TextWriter) -> Writer:
    """`text` writes any form that the name does not settle. The file is replaced only whole."""
    suffix = suffix_of(path)
    if suffix in _WORKBOOKS or path.name.lower().endswith(".parquet.gz"):
        raise OptionError(f"{path}: qafast does not write that form; name a .csv or a .parquet")
    if suffix == ".parquet":
        from qafast.formats import parquet

        def write_parquet(rows: Iterable[Fields], schema: Schema) -> None:
            with replacing(path) as file:
                parquet.write(file, rows, schema)

        return write_parquet

    def write_text(rows: Iterable[Fields], schema: Schema) -> None:
        with create_text(path) as file:
            _TEXT_WRITERS.get(suffix, text)(file, rows, schema)

    return write_text


def names_a_form(path: Path) -> bool:
    return suffix_of(path) in (*_TEXT_WRITERS, ".parquet")

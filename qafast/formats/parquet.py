"""Parquet, a batch of rows at a time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from qafast.errors import InputError
from qafast.extras import needs_extra
from qafast.formats.records import Fields, Schema
from qafast.formats.rows import Row, missing_column
from qafast.prediction import Answer

with needs_extra("parquet"):
    import pyarrow
    import pyarrow.parquet

_READ_ROWS, _WRITTEN_ROWS = 64, 8192
_PLAIN = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
_ANSWER = pyarrow.struct({name: _PLAIN[kind] for name, kind in Answer.__annotations__.items()})
_TYPES: dict[type, Any] = {**_PLAIN, list: pyarrow.list_(_ANSWER)}


def read(path: Path, required: Sequence[str], wanted: Collection[str]) -> Iterator[Row]:
    """Only the `wanted` columns are decoded, and a row group is never held whole."""
    try:
        with path.open("rb") as file:
            source = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            columns = _columns(source.schema_arrow.names, path, required, wanted)
            batches = source.iter_batches(_READ_ROWS, columns=columns, use_threads=False)
            for number, row in enumerate((r for batch in batches for r in batch.to_pylist()), 1):
                yield Row.of(f"{path}, row {number}", {k: _value(v) for k, v in row.items()})
    except (OSError, ValueError, OverflowError, pyarrow.ArrowException) as error:
        cause = getattr(error, "strerror", None) or f"cannot be read as Parquet ({error})"
        raise InputError(f"{path}: {cause}") from None


def _columns(
    names: list[str], path: Path, required: Sequence[str], wanted: Collection[str]
) -> list[str]:
    folded = [name.strip().lower() for name in names]
    if cause := missing_column(folded, required):
        raise InputError(f"{path}: {cause}")
    if twice := [name for name in wanted if folded.count(name) > 1]:
        raise InputError(f'{path}: two columns are named "{twice[0]}"')
    return [name for name, plain in zip(names, folded, strict=True) if plain in wanted]


def _value(value: object) -> object:
    """Some writers store text as bytes, and pandas may spell an empty cell NaN."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return None if value != value else value


def write(file: BinaryIO, rows: Iterable[Fields], columns: Schema) -> None:
    schema = pyarrow.schema({name: _TYPES[kind] for name, kind in columns.items()})
    texts, rows = [name for name, kind in columns.items() if kind is str], iter(rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, _WRITTEN_ROWS)):
            batch = [{**row, **{name: _text(row.get(name)) for name in texts}} for row in batch]
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def _text(value: object) -> bytes | None:
    return None if value is None else str(value).encode(errors="backslashreplace")

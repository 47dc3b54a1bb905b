"""Stored files: written whole or not at all, and refused by name when they cannot be read."""

import glob
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from qafast.errors import ModelError, OptionError


def check_format(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise ModelError(
            f"{path}: has format {version}, and this qafast reads up to {newest}; upgrade it"
        )


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_not_input(output: Path, inputs: Iterable[Path]) -> None:
    paths = (Path("/dev/stdin") if path == Path("-") else path for path in inputs)
    if output.is_file() and any(path.exists() and output.samefile(path) for path in paths):
        raise OptionError(f"{output}: is an input, and would be overwritten; choose another output")


def is_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, and /dev/stdout may stand for a file that is open."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


def remove_drafts(path: Path) -> None:
    """Those that `replacing` left when it was killed. No other process may be writing `path`."""
    target = path.resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.part"):
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if is_stream(path):
        with path.open("ab") as file:
            yield file
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

"""A path -> text, whether it is plain, gzipped or standard input."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from qafast.errors import InputError
from qafast.files import replacing
from qafast.limits import MAX_CONTEXT_CHARACTERS

STANDARD = Path("-")
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"
_UNDECODED = re.compile("[\udc80-\udcff]")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD else str(path)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_utf8(text: str) -> bool:
    """False where `open_text` met bytes that it could not decode."""
    return text.isascii() or not _UNDECODED.search(text)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Bad bytes become surrogates, so that they spoil their own row and no other."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    source = sys.stdin.fileno() if path == STANDARD else path
    try:
        with opener(
            source, "rt", encoding="utf-8-sig", errors="surrogateescape", newline=""
        ) as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name_of(path)}: {getattr(error, 'strerror', None) or error}") from None


def read_context(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_CONTEXT_CHARACTERS + 1)
    if not is_utf8(text) or "\0" in text:
        raise InputError(f"{name_of(path)}: {NOT_UTF8}")
    if len(text) > MAX_CONTEXT_CHARACTERS:
        raise InputError(
            f"{name_of(path)}: past the limit of {MAX_CONTEXT_CHARACTERS:,} characters"
        )
    return text


@contextmanager
def create_text(path: Path) -> Iterator[TextIO]:
    """A file takes its place only when the block ends well."""
    with ExitStack() as stack:
        raw: Any = sys.stdout.buffer if path == STANDARD else stack.enter_context(replacing(path))
        if path.suffix.lower() == ".gz":
            raw = stack.enter_context(gzip.GzipFile("", "wb", 6, raw))
        text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="", write_through=True)
        try:
            yield text
        finally:
            text.detach()  # flushes, and leaves the closing to the stream's owner

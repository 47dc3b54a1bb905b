"""Features that need more than the base install."""

from collections.abc import Iterator
from contextlib import contextmanager

from qafast.errors import QAFastError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise QAFastError(
            f'{error.name} is not installed. This needs the "{extra}" extra: '
            f'run pip install ".[{extra}]" in a clone of qafast'
        ) from None

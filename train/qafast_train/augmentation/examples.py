"""The examples that augmentation starts from, and the file that it writes."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from qafast.errors import InputError, OptionError
from qafast.files import check_not_input
from qafast.formats.gold import Gold
from qafast.formats.labels import locate
from qafast.formats.records import Label, Record
from qafast.formats.streams import create_text, name_of, suffix_of
from qafast.limits import check_context, check_question


@dataclass(frozen=True)
class Examples:
    """Records that training would take, with every label at its true offset."""

    records: list[Record]
    unreadable: int
    unusable: int  # past a limit, blank, or with an answer that is nowhere in the context

    @classmethod
    def read(cls, path: Path) -> "Examples":
        gold, contexts = Gold(path), dict[str, str]()
        found = [_repaired(record, contexts) for record in gold]
        records = [record for record in found if record]
        if not records:
            raise InputError(f"{name_of(path)}: none of its {len(found):,} questions can be used")
        return cls(records, gold.unreadable, len(found) - len(records))

    def sample(self, size: int | None, seed: int) -> list[Record]:
        """In the file's order."""
        if size is not None and size < 1:
            raise OptionError(f"the number of questions must be 1 or more, not {size}")
        if size is None or size >= len(self.records):
            return self.records
        chosen = random.Random(seed).sample(range(len(self.records)), size)
        return [self.records[index] for index in sorted(chosen)]


@contextmanager
def create_output(output: Path, source: Path) -> Iterator[TextIO]:
    if suffix_of(output) not in (".json", ""):
        raise OptionError(f"{output}: holds SQuAD JSON, so its name must end in .json or .json.gz")
    check_not_input(output, [source])
    with create_text(output) as file:
        yield file


def _repaired(record: Record, contexts: dict[str, str]) -> Record | None:
    try:
        check_question(record.question)
        context = contexts.setdefault(record.context, check_context(record.context))  # one copy
    except InputError:
        return None
    places = filter(None, (locate(context, label) for label in record.labels or ()))
    labels = tuple(Label(context[start:end], start) for start, end, _ in places)
    if not context.strip() or (record.labels and not labels):
        return None
    return replace(record, context=context, labels=labels)

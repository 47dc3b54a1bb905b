"""The questions that every contestant answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from qafast.errors import InputError
from qafast.formats.inputs import Questions
from qafast.formats.records import Record
from qafast.limits import check_context, check_question

SAMPLE = Path(__file__).with_name("sample.json")
_READ_AT_MOST = 200_000  # questions


@dataclass(frozen=True)
class Workload:
    shared: list[Record]  # whole passages with all their questions, as the file has them
    distinct: list[Record]  # one question for each passage, so no work can be shared
    labelled: bool
    built_in: bool


def load_workload(path: Path, size: int) -> Workload:
    """About `size` questions of each kind, spread evenly over the file."""
    records = _usable(path, labelled=True) or _usable(path, labelled=False)
    if not records:
        raise InputError(f"{path}: holds no question that can be read")
    by_context = defaultdict(list)
    for record in records:
        by_context[record.context].append(record)
    passages = list(by_context.values())

    def spread(count: int) -> list[list[Record]]:
        count = min(max(count, 1), len(passages))
        return [passages[number * len(passages) // count] for number in range(count)]

    whole = spread(round(size * len(passages) / len(records)))
    return Workload(
        shared=[record for passage in whole for record in passage],
        distinct=[passage[0] for passage in spread(size)],
        labelled=records[0].labels is not None,
        built_in=path == SAMPLE,
    )


def stretched(records: Sequence[Record], copies: int) -> list[Record]:
    """Copies whose passages differ, so that none shares work with another.

    The built-in sample alone is so short that starting and stopping would be most of a pass.
    """
    return [
        replace(record, context=f"{record.context} {number}")
        for number in range(copies)
        for record in records
    ]


def _usable(path: Path, labelled: bool) -> list[Record]:
    usable = []
    for record in islice(Questions(path, labelled), _READ_AT_MOST):
        if isinstance(record, Record):
            try:
                check_question(record.question)
                check_context(record.context)
            except InputError as error:
                raise InputError(f"{record.place}: {error}") from None
            usable.append(record)
    return usable

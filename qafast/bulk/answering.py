"""Records -> their predictions, in order."""

import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from qafast.engine import stream
from qafast.engine.plan import Planner
from qafast.errors import InputError
from qafast.formats.records import AnyRecord, BadRecord, Record
from qafast.prediction import Prediction
from qafast.reader import Reader, as_item

log = logging.getLogger("qafast")


def answer_records(
    reader: Reader, records: Iterable[AnyRecord], plan: Planner | None = None
) -> Iterator[tuple[AnyRecord, Prediction]]:
    """Each record's own question."""
    with closing(ask_records(reader, records, plan or reader.planner())) as results:
        for record, (prediction,) in results:
            yield record, prediction


def ask_records(
    reader: Reader,
    records: Iterable[AnyRecord],
    plan: Planner,
    questions: Sequence[str] = (),
    skip: int = 0,
) -> Generator[tuple[AnyRecord, list[Prediction]], None, None]:
    """The same questions of every record after the first `skip`, or else its own one.

    A record that cannot be answered is logged, and its predictions have the error.
    """
    waiting: deque[AnyRecord] = deque()
    each = len(questions) or 1

    def items() -> Iterator[stream.Item]:
        for number, record in enumerate(records):
            if number >= skip:
                waiting.append(record)
            if isinstance(record, Record):
                yield from (as_item((q, record.context)) for q in questions or [record.question])
            elif isinstance(record, BadRecord):
                yield from [InputError(record.cause)] * each

    with closing(stream.answer(plan, items(), reader.threads, skip * each)) as predictions:
        while found := list(islice(predictions, each)):
            record = waiting.popleft()
            if found[0].error:
                log.warning(f"{record.place} (id {record.id!r}): {found[0].error}")
            yield record, found

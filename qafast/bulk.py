"""Answering a file: records in, and one result for each of them out."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from qafast.errors import InputError
from qafast.files import check_not_input
from qafast.formats import json_lines, squad, table
from qafast.formats.inputs import Questions
from qafast.formats.records import AnyRecord, BadRecord, Record, Result, unique_ids
from qafast.formats.streams import STANDARD, create_text, name_of, suffix_of
from qafast.prediction import Prediction
from qafast.reader import Reader

log = logging.getLogger("qafast")
_WRITERS: dict[str, Callable[[TextIO, Iterable[Result], bool], None]] = {
    ".json": squad.write,
    ".jsonl": json_lines.write,
    ".ndjson": json_lines.write,
    ".csv": table.write,
    ".tsv": partial(table.write, delimiter="\t"),
}


@dataclass
class Tally:
    rows: int = 0
    answered: int = 0
    failed: int = 0


def answer_records(
    reader: Reader, records: Iterable[AnyRecord], top_k: int = 1
) -> Iterator[tuple[AnyRecord, Prediction]]:
    """In order. A record that cannot be answered is logged, and its prediction has the error."""
    waiting: deque[AnyRecord] = deque()

    def pairs() -> Iterator[Any]:
        for record in records:
            waiting.append(record)
            yield (record.question, record.context) if isinstance(record, Record) else None

    with closing(reader.predict(pairs(), top_k=top_k, errors="yield")) as predictions:
        for prediction in predictions:
            record = waiting.popleft()
            if isinstance(record, BadRecord):
                prediction = replace(prediction, error=InputError(record.cause))
            if prediction.error:
                log.warning(f"{record.place} (id {record.id!r}): {prediction.error}")
            yield record, prediction


def predict_file(
    reader: Reader,
    source: Path,
    output: Path = STANDARD,
    top_k: int = 1,
    watcher: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """The output's name picks its form. Without one, SQuAD JSON gives the official form."""
    questions = Questions(source)
    check_not_input(output, [source])
    write = _WRITERS.get(suffix_of(output), squad.write if questions.is_squad else json_lines.write)
    records: Iterable[Record | BadRecord] = questions
    if write is squad.write:
        records = list(unique_ids(questions)) if questions.is_squad else unique_ids(questions)
        if top_k > 1:
            log.warning("The official form holds one answer an id. For the top k, write a .jsonl.")
    tally = Tally()

    def counted() -> Iterator[Result]:
        for record, prediction in answer_records(reader, records, top_k):
            tally.rows += 1
            tally.answered += prediction.answer is not None
            tally.failed += prediction.error is not None
            watcher(tally)
            yield record, prediction

    with create_text(output) as file:
        write(file, counted(), top_k > 1)
        if tally.failed == tally.rows > 0 and output.is_file():
            raise InputError(f"{name_of(source)}: every row failed, so {output} is left as it was")
    return tally

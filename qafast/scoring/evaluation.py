"""Scoring a labelled file: a model's answers to it, or a file of predictions."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from qafast.errors import InputError
from qafast.formats.inputs import Questions, read_predictions
from qafast.formats.records import BadRecord, Record, unique_ids
from qafast.formats.streams import name_of
from qafast.prediction import Prediction
from qafast.scoring.scores import Scores, Sweep, score_answers

if TYPE_CHECKING:
    from qafast.reader import Reader

log = logging.getLogger("qafast")


class Gold:
    """The readable records of a labelled file. The others are logged, counted and left out."""

    def __init__(self, path: Path) -> None:
        self._name = name_of(path)
        self._questions = Questions(path, labelled=True)
        self.unreadable = 0

    def __iter__(self) -> Iterator[Record]:
        readable = False
        for record in self._questions:
            if isinstance(record, BadRecord):
                self.unreadable += 1
                if self.unreadable <= 10:
                    log.warning(f"{record.place}: {record.cause}")
            else:
                readable = True
                yield record
        if not readable:
            raise InputError(f"{self._name}: holds no labelled question that can be read")


def evaluate_predictions(source: Path, predictions: Path) -> Scores:
    gold = Gold(source)
    scores = score_answers(unique_ids(gold), read_predictions(predictions))
    return {**scores, "unreadable": gold.unreadable}


def evaluate_model(
    source: Path, reader: "Reader", watcher: Callable[[int], None] = lambda done: None
) -> Scores:
    from qafast.bulk import answer_records  # scoring a file of predictions needs no runtime

    gold = Gold(source)

    def results() -> Iterable[tuple[Record, Prediction]]:
        for done, result in enumerate(answer_records(reader, gold), 1):
            watcher(done)
            yield result

    return {**Sweep(results()).scores(reader.threshold), "unreadable": gold.unreadable}

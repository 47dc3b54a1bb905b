"""Scoring a labelled file: a model's answers to it, or a file of predictions."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from qafast.errors import InputError
from qafast.formats.inputs import Questions, read_predictions
from qafast.formats.records import BadRecord, Given, Record, unique_ids
from qafast.formats.streams import name_of
from qafast.prediction import Prediction
from qafast.scoring.analysis import MISSING, Analysis
from qafast.scoring.scores import Scores, Sweep, summarize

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


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    analysis: Analysis
    sweep: Sweep | None = None  # a file of predictions has no span where it declined


def evaluate_predictions(source: Path, predictions: Path, keep_errors: bool = False) -> Evaluation:
    gold, answers, analysis = Gold(source), read_predictions(predictions), Analysis(keep_errors)
    for record in unique_ids(gold):
        analysis.add(record, answers.get(str(record.id)))
    counts = {"missing": analysis.classes[MISSING], "unreadable": gold.unreadable}
    return Evaluation({**summarize(analysis.marks), **counts}, analysis)


def evaluate_model(
    source: Path,
    reader: "Reader",
    watcher: Callable[[int], None] = lambda done: None,
    keep_errors: bool = False,
) -> Evaluation:
    from qafast.bulk import answer_records  # scoring a file of predictions needs no runtime

    gold, analysis = Gold(source), Analysis(keep_errors)

    def results() -> Iterable[tuple[Record, Prediction]]:
        for done, (record, prediction) in enumerate(answer_records(reader, gold), 1):
            watcher(done)
            analysis.add(record, None if prediction.error else Given.of(prediction))
            yield record, prediction

    sweep = Sweep(results())
    scores = {**sweep.scores(reader.threshold), "unreadable": gold.unreadable}
    return Evaluation(scores, analysis, sweep)

"""Scoring a labelled file: a model's answers to it, or a file of predictions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from qafast.formats.gold import Gold
from qafast.formats.inputs import read_predictions
from qafast.formats.records import Given, Record, unique_ids
from qafast.prediction import Prediction
from qafast.scoring.analysis import MISSING, Analysis
from qafast.scoring.scores import Scores, Sweep, summarize

if TYPE_CHECKING:
    from qafast.reader import Reader


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    analysis: Analysis
    sweep: Sweep | None = None  # a file of predictions has no span where it declined


def evaluate_predictions(source: Path, predictions: Path, keep_errors: bool = False) -> Evaluation:
    gold, answers, analysis = Gold(source), read_predictions(predictions), Analysis(keep_errors)
    for record in unique_ids(gold):
        analysis.add(record, answers.get(str(record.id)))
    counts = {"missing": analysis.classes[MISSING], **gold.counts}
    return Evaluation({**summarize(analysis.marks), **counts}, analysis)


def evaluate_model(
    source: Path,
    reader: "Reader",
    watcher: Callable[[int], None] = lambda done: None,
    keep_errors: bool = False,
    max_answer_tokens: int | None = None,
) -> Evaluation:
    from qafast.bulk.answering import answer_records  # a file of predictions needs no runtime

    gold, analysis = Gold(source), Analysis(keep_errors)
    plan = reader.planner(max_answer_tokens=max_answer_tokens)

    def results() -> Iterable[tuple[Record, Prediction]]:
        for done, (record, prediction) in enumerate(answer_records(reader, gold, plan), 1):
            watcher(done)
            analysis.add(record, None if prediction.error else Given.of(prediction))
            yield record, prediction

    sweep = Sweep(results())
    scores = {**sweep.scores(reader.threshold), **gold.counts}
    return Evaluation(scores, analysis, sweep)

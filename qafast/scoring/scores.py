"""The scores of a whole file, from 0 to 100."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from statistics import fmean
from typing import NamedTuple

from qafast.errors import InputError
from qafast.formats.records import Record
from qafast.prediction import Prediction
from qafast.scoring.metrics import grade

Scores = dict[str, float]  # under the official script's names


class Mark(NamedTuple):
    answerable: bool
    exact: float
    f1: float
    avna: float  # 1 where it was right to answer, or right not to


def mark(record: Record, answer: str | None) -> Mark:
    """`answer` is "" for no answer, and None for a missing prediction, which is always wrong."""
    answerable = bool(record.labels)
    if answer is None:
        return Mark(answerable, 0, 0, 0)
    exact, f1 = grade(answer, (label.text for label in record.labels or ()))
    return Mark(answerable, exact, f1, float(bool(answer) == answerable))


def summarize(marks: Sequence[Mark]) -> Scores:
    if not marks:
        raise InputError("there is no labelled question to score")
    scores: Scores = {}
    for prefix, part in (
        ("", marks),
        ("HasAns_", [m for m in marks if m.answerable]),
        ("NoAns_", [m for m in marks if not m.answerable]),
    ):
        if part:
            scores[f"{prefix}exact"] = 100 * fmean(m.exact for m in part)
            scores[f"{prefix}f1"] = 100 * fmean(m.f1 for m in part)
            scores[f"{prefix}total"] = len(part)
    return {**scores, "avna": 100 * fmean(m.avna for m in marks)}


class Sweep:
    """A model's predictions, marked both as answered and as declined: any threshold's scores."""

    def __init__(self, results: Iterable[tuple[Record, Prediction]]) -> None:
        self._rows: list[tuple[float, Mark, Mark]] = []
        self._missing = 0
        for record, prediction in results:
            best = prediction.candidates[0].text if prediction.candidates else ""
            answered, declined = (None, None) if prediction.error else (best, "")
            self._missing += prediction.error is not None
            marks = mark(record, answered), mark(record, declined)
            self._rows.append((prediction.no_answer_score, *marks))
        self._rows.sort(key=lambda row: row[0])

    def at(self, threshold: float) -> Scores:
        return summarize([yes if score <= threshold else no for score, yes, no in self._rows])

    def curves(self, thresholds: Sequence[float]) -> dict[str, list[float]]:
        """F1 at each threshold: on all the questions, and on each kind that there is."""
        found = {}
        for name, kinds in ("f1", (True, False)), ("HasAns_f1", (True,)), ("NoAns_f1", (False,)):
            if rows := [row for row in self._rows if row[1].answerable in kinds]:
                never = sum(no.f1 for _, _, no in rows)
                sums = list(accumulate((yes.f1 - no.f1 for _, yes, no in rows), initial=never))
                answered = (bisect_right(rows, at, key=lambda row: row[0]) for at in thresholds)
                found[name] = [100 * sums[count] / len(rows) for count in answered]
        return found

    def best_threshold(self) -> float:
        """For F1: midway between the last score to be answered and the first not to be."""
        levels = [
            (score, sum(yes.f1 - no.f1 for _, yes, no in rows))
            for score, rows in groupby(self._rows, key=lambda row: row[0])
        ]
        gain = 0.0
        options = [(gain, 0.0)] if not levels or levels[0][0] > 0 else []
        for number, (score, change) in enumerate(levels, 1):
            gain += change
            options.append((gain, (score + levels[number][0]) / 2 if number < len(levels) else 1.0))
        return max(options)[1]

    def scores(self, threshold: float) -> Scores:
        scores, best = self.at(threshold), self.best_threshold()
        if "HasAns_f1" in scores:
            scores["span_f1"] = self.at(1)["HasAns_f1"]
        return {
            **scores,
            "missing": self._missing,
            "threshold": threshold,
            "best_threshold": best,
            "best_f1": self.at(best)["f1"],
        }

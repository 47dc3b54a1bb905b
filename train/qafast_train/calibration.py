"""Fitting a model's scores to held-out questions, so that they can be read as chances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.scoring.scores import Mark
from qafast_train.models.base import Calibration

Floats = NDArray[np.float64]
LEAST = 200  # questions of each kind
_SURE = 1e-6
_SHARPNESSES = np.arange(0.5, 3, 0.05)


class Case(NamedTuple):
    """What an uncalibrated model made of one question, in the window of its best span."""

    no_answer: float
    pointers: NDArray[np.float32]  # (2, tokens)
    span: float  # the best span's start probability, times its end's
    mark: Mark  # of that span


def fit(cases: Sequence[Case]) -> Calibration | None:
    """None where the questions are too few, or the scores no guide."""
    unanswerable = np.array([not case.mark.answerable for case in cases], float)
    if min(unanswerable.sum(), (1 - unanswerable).sum()) < LEAST:
        return None
    chances = np.clip([case.no_answer for case in cases], _SURE, 1 - _SURE)
    odds = np.log(chances / (1 - chances))
    spread = -np.log([case.pointers.max(1).prod() + _SURE for case in cases])

    # 1. How much unsure pointers count. To decline costs only the F1 that the span would earn.
    stakes = unanswerable + [case.mark.f1 for case in cases]
    by_odds, by_spread, _ = _logistic([odds, spread], unanswerable, stakes)
    if by_odds < 0.1:
        return None
    ratio = max(by_spread / by_odds, 0.0)

    # 2. That mix, as the chance that there is no answer (Platt 1999).
    mixed = odds + ratio * spread
    scale, shift = _logistic([mixed], unanswerable, np.ones(len(cases)))

    # 3. The pointers' temperature, so that a span's score is the chance that it is exactly right.
    answerable = 1 - _sigmoid(scale * mixed + shift)
    scores = answerable[:, None] * np.stack([_sharpened(case) for case in cases])
    exact = np.array([case.mark.exact * case.mark.answerable for case in cases])
    errors = ((scores - exact[:, None]) ** 2).sum(0)
    return Calibration(scale, shift, scale * ratio, float(_SHARPNESSES[errors.argmin()]))


def _sharpened(case: Case) -> Floats:
    """The span's probability at each sharpness."""
    totals = (case.pointers ** _SHARPNESSES[:, None, None]).sum(2).prod(1)
    sharpened: Floats = case.span**_SHARPNESSES / np.maximum(totals, 1e-30)
    return sharpened


def _logistic(columns: Sequence[Floats], truth: Floats, weights: Floats) -> list[float]:
    """A slope for each column, then the intercept."""
    inputs = np.column_stack([*columns, np.ones(len(truth))])
    line = np.zeros(inputs.shape[1])
    for _ in range(25):  # Newton's method; the slight penalty keeps it finite
        fitted = _sigmoid(inputs @ line)
        curvature = (inputs.T * weights * fitted * (1 - fitted)) @ inputs + np.eye(len(line))
        line -= np.linalg.solve(curvature, inputs.T @ (weights * (fitted - truth)) + line)
    return list(map(float, line))


def _sigmoid(odds: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(odds / 2)) / 2
    return chances

"""What a model should say for each row of a batch: its label, mixed with a teacher's verdict."""

from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.text.batch import Array
from qafast_train.recipe import Teaching
from qafast_train.sampling import Group
from qafast_train.teaching.lessons import Lessons

Floats = NDArray[np.float32]


class Targets(NamedTuple, Generic[Array]):
    pointers: Array  # (rows, 2, length); a row's sum is its weight
    no_answer: Array  # (rows, 1)
    judged: Array  # (rows, 1): the weight of `no_answer`


def targets_of(
    groups: Sequence[Group], length: int, lessons: Lessons | None, teaching: Teaching
) -> Targets[Floats]:
    rows = [(row, len(group.tokens)) for group in groups for row in group.rows]
    pointers = np.zeros((len(rows), 2, length), np.float32)
    for number, (row, _) in enumerate(rows):
        if row.first >= 0:
            pointers[number, 0, row.first] = pointers[number, 1, row.last] = 1
    no_answer = np.array([row.first < 0 for row, _ in rows], np.float32)
    judged = np.array([row.judged for row, _ in rows], np.float32)
    taught = [
        (number, row.question, row.start, size)
        for number, (row, size) in enumerate(rows)
        if lessons and row.start is not None and not np.isnan(lessons.odds[row.question])
    ]
    if lessons and taught:
        at, questions, starts, sizes = np.array(taught).T
        said, doubt = _softened(lessons, questions, starts, sizes, length, teaching)
        labelled = lessons.labelled[questions]
        share = np.where(labelled, teaching.share, 1)
        # Where there is no answer, the teacher's span is the one that looks most like an answer.
        belief = np.where(labelled, share * (1 - no_answer[at]), 1 - doubt)
        weight = np.where(no_answer[at], np.maximum(belief, teaching.plausible), belief)
        pointers[at] = (1 - share)[:, None, None] * pointers[at] + weight[:, None, None] * said
        no_answer[at] = (1 - share) * no_answer[at] + share * doubt
    return Targets(pointers, no_answer[:, None], judged[:, None])


def _softened(
    lessons: Lessons,
    questions: NDArray[np.int64],
    starts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    length: int,
    teaching: Teaching,
) -> tuple[Floats, Floats]:
    """The teacher read whole passages. What it saw outside a window is no answer in that window."""
    places = lessons.places[questions] - starts[:, None, None]
    inside = (places >= 0) & (places < sizes[:, None, None])
    beliefs = lessons.beliefs[questions].astype(np.float32)
    lost = (beliefs * ~inside)[:, 0].sum(1)
    beliefs = (beliefs * inside) ** (1 / teaching.temperature)
    beliefs /= np.maximum(beliefs.sum(2, keepdims=True), 1e-9)
    said = np.zeros((len(questions), 2, length), np.float32)
    row, side = np.arange(len(questions))[:, None, None], np.arange(2)[:, None]
    np.add.at(said, (row, side, places * inside), beliefs)
    odds = lessons.odds[questions].astype(np.float32) / teaching.no_answer_temperature
    found = 1 / (1 + np.exp(odds))
    return said, 1 - found * np.maximum(1 - lost, 0)

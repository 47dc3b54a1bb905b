"""A pack -> an epoch of batches. The same seed and epoch give the same batches."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.text import words
from qafast_train.pack import Pack, Source
from qafast_train.recipe import Recipe

LENGTH_STEP = 16  # windows are padded to a multiple of this
_LOPSIDED = 0.2  # share of the judged questions that have an answer


class Row(NamedTuple):
    question: int
    first: int  # the span in the window, or -1 for no answer
    last: int
    judged: bool  # whether it teaches if there is an answer, and not only where
    start: int | None = None  # of the window in the question's passage, if a teacher's label holds


@dataclass(frozen=True, slots=True)
class Group:
    """A window with some of its questions, which share the work of encoding it."""

    tokens: NDArray[np.int32]
    rows: list[Row]


def divide(groups: Sequence[Group], size: int) -> list[list[Group]]:
    """Parts of exactly `size` rows, the last aside."""
    parts: list[list[Group]] = []
    room = 0
    for group in groups:
        rows = group.rows
        while rows:
            if not room:
                parts.append([])
                room = size
            taken, rows = rows[:room], rows[room:]
            parts[-1].append(Group(group.tokens, taken))
            room -= len(taken)
    return parts


def _judged(sources: Sequence[Source]) -> NDArray[np.bool_]:
    """Which files teach whether there is an answer.

    One with no unanswerable question does not, or the model would learn that its wording means
    "answerable". Nor does a file that was made from it, in the same wording. But if no other file
    has both kinds, there is nothing else to learn it from.
    """
    doubts = [source.unanswerable > 0 and not source.span_only for source in sources]
    mixed = any(d and s.unanswerable < s.questions for d, s in zip(doubts, sources, strict=True))
    return np.array([doubt or not mixed for doubt in doubts])


class Sampler:
    def __init__(self, pack: Pack, recipe: Recipe, weights: Sequence[float], seed: int) -> None:
        self.pack, self.recipe, self.seed = pack, recipe, seed
        judged = _judged(pack.sources)[pack.origins]
        lendable = ~pack.generic
        if pack.lessons:
            judged, lendable = judged + pack.lessons.standing > 0, lendable & pack.lessons.labelled
            answerable = pack.spans[:, 0] >= 0
            if (judged & answerable).sum() < _LOPSIDED * judged.sum():
                judged |= answerable  # near misses without their originals would teach only "no"
        teaches = judged | (pack.spans[:, 0] >= 0)
        self._weights = np.array(weights)[pack.origins] * teaches
        self._judged: list[bool] = judged.tolist()
        self._spans: list[list[int]] = pack.spans.tolist()
        self._passages: list[int] = pack.passages.tolist()
        self._lendable: list[int] = np.flatnonzero(judged & lendable).tolist()
        self._lendable_by_topic = defaultdict(list)
        for question in self._lendable:
            self._lendable_by_topic[pack.topics[self._passages[question]]].append(question)
        shapes = words.as_bytes(pack.words)[:, words.SHAPE]
        self._ends_sentence = shapes >= words.Shape.ENDS_SENTENCE

    def epoch(self, number: int) -> list[list[Group]]:
        rng = random.Random(f"{self.seed} {number}")
        asked: dict[int, list[int]] = defaultdict(list)
        for question, weight in enumerate(self._weights.tolist()):
            asked[self._passages[question]] += [question] * int(weight + rng.random())
        groups = []
        for passage, questions in asked.items():
            rng.shuffle(questions)
            parts = -(-len(questions) // self.recipe.mix.questions_per_window)
            for part in range(parts):
                groups += self._groups(passage, questions[part::parts], rng)
        rng.shuffle(groups)
        groups.sort(key=lambda group: -(-len(group.tokens) // LENGTH_STEP))
        batches = divide(groups, self.recipe.training.batch_size)
        rng.shuffle(batches)
        return batches

    def _groups(self, passage: int, questions: list[int], rng: random.Random) -> list[Group]:
        """Windows as users bring them: whole passages, a sentence, or cuts of a long document."""
        mix, window = self.recipe.mix, self.recipe.text.window
        tokens, shift, draw = self.pack.passage(passage), 0, rng.random()
        if draw < mix.surrounded and not self.pack.generic[questions].any():
            tokens, shift = self._surround(passage, rng)
        groups = []
        while questions:  # until each answer has been in some window
            first, last = self._spans[questions[0]]
            if first < 0:
                first = last = rng.randrange(len(self.pack.passage(passage)))
            first, last = first + shift, min(last + shift, first + shift + window - 1)
            start, stop = 0, len(tokens)
            if draw >= 1 - mix.shortened:
                start, stop = self._sentences_around(tokens, first, last, rng)
            if stop - start > window:
                start = rng.randint(max(start, last + 1 - window), min(first, stop - window))
                stop = start + window
            rows, left = self._rows(questions, start - shift, stop - shift, tokens[start:stop])
            questions = [question for question in left if question != questions[0]]
            if self._lendable and rng.random() < mix.unrelated:
                rows += self._borrow(passage, tokens[start:stop], rng)
            if rows:
                groups.append(Group(tokens[start:stop], rows))
        return groups

    def _rows(
        self, questions: list[int], start: int, stop: int, window: NDArray[np.int32]
    ) -> tuple[list[Row], list[int]]:
        """The rows for a window, and the questions whose answers it does not hold."""
        rows: list[Row] = []
        left: list[int] = []
        for question in questions:
            first, last = self._spans[question]
            if first < 0:
                rows.append(Row(question, -1, -1, True, start))
            elif start <= first and last < stop:
                judged = self._judged[question]
                rows.append(Row(question, first - start, last - start, judged, start))
            else:
                if not left and self._judged[question] and not self._may_answer(window, question):
                    rows.append(Row(question, -1, -1, True))
                left.append(question)
        return rows, left

    def _surround(self, passage: int, rng: random.Random) -> tuple[NDArray[np.int32], int]:
        """The passage between two from other articles, and where it starts."""
        topics = self.pack.topics
        others = [rng.randrange(len(topics)) for _ in range(2)]
        if topics[passage] in topics[others]:
            return self.pack.passage(passage), 0
        before, after = map(self.pack.passage, others)
        return np.concatenate([before, self.pack.passage(passage), after]), len(before)

    def _sentences_around(
        self, tokens: NDArray[np.int32], first: int, last: int, rng: random.Random
    ) -> tuple[int, int]:
        breaks = (np.flatnonzero(self._ends_sentence[tokens]) + 1).tolist()
        starts = [0, *(place for place in breaks if place <= first)]
        stop = next((place for place in breaks if place > last), len(tokens))
        return rng.choice(starts[-2:]), stop

    def _borrow(self, passage: int, window: NDArray[np.int32], rng: random.Random) -> list[Row]:
        """A question about another passage; one in three is from the same article."""
        near = self._lendable_by_topic[self.pack.topics[passage]]
        question = rng.choice(near if near and rng.random() < 1 / 3 else self._lendable)
        if self._passages[question] == passage or self._may_answer(window, question):
            return []
        return [Row(question, -1, -1, True)]

    def _may_answer(self, window: NDArray[np.int32], question: int) -> bool:
        first, last = self._spans[question]
        answer = self.pack.passage(self._passages[question])[first : last + 1]
        return first >= 0 and set(answer.tolist()) <= set(window.tolist())

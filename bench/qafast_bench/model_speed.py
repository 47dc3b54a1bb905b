"""The speed of a model alone, on a pack. It needs only torch and numpy."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from qafast.engine.batching import BATCH_TOKENS, batches
from qafast.text.batch import collate
from qafast.text.vocabulary import Vocabulary
from qafast_train.compute import Compute
from qafast_train.feeding import Feeder, prefetched
from qafast_train.learner import Learner
from qafast_train.models.base import Model
from qafast_train.pack import Pack
from qafast_train.recipe import Recipe
from qafast_train.sampling import Group, Sampler

Timer = Callable[[float], float]  # runs for at least some seconds, and gives a rate
_EPOCH_ROWS = 2000  # a small pack is repeated, so that its batches are full and of like length
_MOST_WARM_STEPS = 8
_PASSAGES = {"cpu": 24, "cuda": 2000}


@dataclass(frozen=True)
class ModelSpeed:
    pack: Pack
    compute: Compute
    pool: ThreadPoolExecutor

    def training(self, model: Model, recipe: Recipe, vocabulary: Vocabulary) -> dict[str, Timer]:
        """Examples a second with each kind of kernels that the model and the machine have."""
        groups, timers = self._typical_batch(recipe), {}
        for kernels in ("eager",) if self.compute.kernels == "eager" else ("eager", "fused"):
            compute = replace(self.compute, kernels=kernels)
            learner = Learner(deepcopy(model), recipe.training, compute, self.pool)
            if learner.kernels == kernels:
                feeder = Feeder(self.pack, vocabulary, recipe, compute)
                timers[kernels] = _training_timer(learner, feeder, groups)
        return timers

    def forward(self, model: Model, recipe: Recipe, vocabulary: Vocabulary) -> Timer:
        """Questions a second from arrays to probabilities, in the runtime's batches."""
        pack, text, device = self.pack, recipe.text, self.compute.device
        asked = defaultdict(list)
        for question, passage in enumerate(pack.passages.tolist()):
            asked[passage].append(question)
        chosen = list(asked)[:: max(1, len(asked) // _PASSAGES[device.type])]
        windows = [pack.words[pack.passage(passage)[: text.window]] for passage in chosen]
        questions = [
            [pack.words[pack.question(q)[: text.question]] for q in asked[passage]]
            for passage in chosen
        ]
        rows = list(map(len, questions))
        arrays = [
            collate(
                vocabulary,
                [windows[index] for index in batch],
                [question for index in batch for question in questions[index]],
                [owner for owner, index in enumerate(batch) for _ in questions[index]],
            )
            for batch in batches(list(map(len, windows)), rows, BATCH_TOKENS[device.type])
        ]
        infer = deepcopy(model).to(device).eval().infer

        def rate(seconds: float) -> float:
            started, passes = time.perf_counter(), 0
            while not passes or time.perf_counter() - started < seconds:
                list(self.pool.map(infer, arrays))
                passes += 1
            return passes * sum(rows) / (time.perf_counter() - started)

        rate(0)
        return rate

    def _typical_batch(self, recipe: Recipe) -> list[Group]:
        """A full batch of the pack's mean length. A few random ones would differ severalfold."""
        pack = self.pack
        weights = [max(1, _EPOCH_ROWS / len(pack.passages))] * len(pack.sources)
        mean = np.diff(pack.bounds)[pack.passages].mean()

        def oddness(groups: list[Group]) -> tuple[int, float]:
            longest = max(len(group.tokens) for group in groups)
            return -sum(len(group.rows) for group in groups), float(abs(longest - mean))

        return min(Sampler(pack, recipe, weights, 0).epoch(0), key=oddness)


def _training_timer(learner: Learner, feeder: Feeder, groups: list[Group]) -> Timer:
    numbers, rows = count(), sum(len(group.rows) for group in groups)

    def rate(seconds: float, least: int = 1) -> float:
        with closing(prefetched(feeder.shards(groups, [n]) for n in numbers)) as feed:
            started, steps = time.perf_counter(), 0
            while steps < least or time.perf_counter() - started < seconds:
                loss = learner.step(next(feed), steps, 0.5)
                steps += 1
            loss.cpu()  # waits for a GPU
            return steps * rows / (time.perf_counter() - started)

    first = rate(0, 4 if feeder.compute.cuda_graphs else 1)  # makes the kernels and graphs
    _warm_up(partial(rate, 0), first)
    return rate


def _warm_up(step: Callable[[], float], rate: float) -> None:
    """Steps until the rate stops rising. While the heap grows, page faults can halve it."""
    for _ in range(_MOST_WARM_STEPS):
        before, rate = rate, step()
        if rate < 1.05 * before:
            return

"""Batches of windows -> tensors, made while the step before them runs."""

import sys
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qafast.text.batch import Batch, collate
from qafast.text.vocabulary import Vocabulary
from qafast_train.compute import Compute
from qafast_train.pack import Pack
from qafast_train.recipe import Recipe
from qafast_train.sampling import LENGTH_STEP, Group, divide
from qafast_train.targets import Targets, targets_of

Item = TypeVar("Item")
_SHARD_TOKENS = 4000  # a shard's activations stay in the CPU's cache


class _Multiples(NamedTuple):
    """Sizes are padded to these, since each new shape costs a oneDNN kernel or a CUDA graph."""

    words: int
    windows: int
    length: int
    question: int


_ON_CPU, _ON_GPU = _Multiples(64, 1, LENGTH_STEP, 8), _Multiples(2048, 16, 32, 32)


class Shard(NamedTuple):
    """The part of a batch that one worker takes. A GPU takes it whole."""

    batch: Batch[Tensor]
    targets: Targets[Tensor]
    seed: int

    @property
    def rows(self) -> int:
        return len(self.batch.owners)


@dataclass(frozen=True)
class Feeder:
    pack: Pack
    vocabulary: Vocabulary
    recipe: Recipe
    compute: Compute

    def shards(self, groups: Sequence[Group], seed: Sequence[int]) -> list[Shard]:
        size = rows = sum(len(group.rows) for group in groups)
        if self.compute.device.type == "cpu":
            length, threads = _round_up(len(groups[0].tokens), LENGTH_STEP), self.compute.threads
            rounds = max(1, round(rows * length / _SHARD_TOKENS / threads))
            size = -(-rows // (rounds * threads))
        return [self._shard(part, [*seed, n]) for n, part in enumerate(divide(groups, size))]

    def _shard(self, groups: list[Group], seed: list[int]) -> Shard:
        pack, rng = self.pack, np.random.default_rng(seed)
        rows = [row for group in groups for row in group.rows]
        batch = collate(
            self.vocabulary,
            [pack.words[group.tokens] for group in groups],
            [pack.words[pack.question(row.question)[: self.recipe.text.question]] for row in rows],
            [owner for owner, group in enumerate(groups) for _ in group.rows],
        )
        # Users' text has more unknown words than the text that the vocabulary was chosen for.
        unknown = rng.random(len(batch.ranks)) < self.recipe.mix.unknown_words
        unknown &= batch.ranks > len(self.vocabulary.words) // 20
        batch.ranks[unknown] = batch.vectors[unknown] = 0
        tensors = Batch(*map(self._tensor, self._padded(batch)))
        targets = targets_of(groups, tensors.windows.shape[1], pack.lessons, self.recipe.teaching)
        targets.judged[:] *= self.recipe.training.no_answer_weight
        return Shard(tensors, Targets(*map(self._tensor, targets)), int(rng.integers(2**63)))

    def _padded(self, batch: Batch[NDArray[Any]]) -> Batch[NDArray[Any]]:
        step, text = _ON_CPU if self.compute.device.type == "cpu" else _ON_GPU, self.recipe.text

        def window(array: NDArray[Any]) -> NDArray[Any]:
            array = _pad(array, 0, step.windows, len(batch.owners))
            return _pad(array, 1, step.length, text.window)

        return Batch(
            vectors=_pad(batch.vectors, 0, step.words),
            ranks=_pad(batch.ranks, 0, step.words),
            spellings=_pad(batch.spellings, 0, step.words),
            stems=_pad(batch.stems, 0, step.words),
            windows=window(batch.windows),
            shapes=window(batch.shapes),
            questions=_pad(batch.questions, 1, step.question, text.question),
            owners=batch.owners,
        )

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(array)
        return tensor.pin_memory() if self.compute.device.type == "cuda" else tensor


def prefetched(items: Iterator[Item]) -> Generator[Item, None, None]:
    """An endless iterator's items, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1, "qafast-prefetch") as pool:
        coming = pool.submit(items.__next__)
        while True:
            item, coming = coming.result(), pool.submit(items.__next__)
            yield item


def _pad(array: NDArray[Any], axis: int, step: int, most: int = sys.maxsize) -> NDArray[Any]:
    more = min(_round_up(array.shape[axis], step), most) - array.shape[axis]
    return np.pad(array, [(0, more if number == axis else 0) for number in range(array.ndim)])


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step

"""One batch -> its loss and gradients."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from qafast.engine.folder import Lengths
from qafast.text.batch import Batch, collate
from qafast.text.vocabulary import Vocabulary
from qafast_train.layers.dropout import seeded
from qafast_train.models.qanet import Logits
from qafast_train.pack import Pack
from qafast_train.recipe import Recipe
from qafast_train.sampling import LENGTH_STEP, Group, divide

_SHARD_TOKENS = 4000  # a shard's activations stay in the CPU's cache


def losses(logits: Logits, rows: Tensor) -> Tensor:
    """The summed span loss and no-answer loss, for a table of `sampling.Row`."""
    spans, judged = rows[:, 1:3], rows[:, 3].float()
    span = F.cross_entropy(logits.pointers.mT, spans, ignore_index=-1, reduction="sum")
    no_answer = F.binary_cross_entropy_with_logits(
        logits.no_answer, (spans[:, 0] < 0).float(), judged, reduction="sum"
    )
    return torch.stack([span, no_answer])


@dataclass(frozen=True)
class Gradients:
    """Splits a batch among single-threaded workers, which beats threads inside such small ops."""

    model: nn.Module
    pack: Pack
    vocabulary: Vocabulary
    recipe: Recipe
    pool: ThreadPoolExecutor
    threads: int
    bf16: bool

    def __call__(self, groups: Sequence[Group], seed: Sequence[int]) -> Tensor:
        """Sets every parameter's `grad`, and returns the two losses, as means over the rows."""
        rows = sum(len(group.rows) for group in groups)
        length = _round_up(len(groups[0].tokens), LENGTH_STEP)
        rounds = max(1, round(rows * length / _SHARD_TOKENS / self.threads))
        shards = divide(groups, -(-rows // (rounds * self.threads)))
        seeds = [[*seed, number] for number in range(len(shards))]
        total, *others = self.pool.map(partial(self._shard, rows), shards, seeds)
        for other in others:
            torch._foreach_add_(total, other)
        for parameter, gradient in zip(self.model.parameters(), total[1:], strict=True):
            parameter.grad = gradient.clone(memory_format=torch.contiguous_format)
        return total[0]

    def _shard(self, batch_size: int, groups: list[Group], seed: list[int]) -> list[Tensor]:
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
        unknown &= batch.ranks > 3 * self.recipe.model.common_words
        batch.ranks[unknown] = batch.vectors[unknown] = 0

        parameters = list(self.model.parameters())
        device = parameters[0].device
        with (
            seeded(int(rng.integers(2**63)), device),
            torch.autocast(device.type, torch.bfloat16, self.bf16),
        ):
            logits = self.model(_as_tensors(batch, self.recipe.text, device))
        loss = losses(logits, torch.tensor(rows, device=device)) / batch_size
        return [loss.detach(), *torch.autograd.grad(loss.sum(), parameters)]


def _as_tensors(batch: Batch[NDArray[Any]], limits: Lengths, device: torch.device) -> Batch[Tensor]:
    """Padded to few distinct shapes, since oneDNN compiles a kernel for each one it meets."""

    def padded(array: NDArray[Any], axis: int, step: int, most: int = sys.maxsize) -> Tensor:
        more = min(_round_up(array.shape[axis], step), most) - array.shape[axis]
        widths = [(0, more if number == axis else 0) for number in range(array.ndim)]
        return torch.from_numpy(np.pad(array, widths)).to(device)

    return Batch(
        vectors=padded(batch.vectors, 0, 64),
        ranks=padded(batch.ranks, 0, 64),
        spellings=padded(batch.spellings, 0, 64),
        stems=padded(batch.stems, 0, 64),
        windows=padded(batch.windows, 1, LENGTH_STEP, limits.window),
        shapes=padded(batch.shapes, 1, LENGTH_STEP, limits.window),
        questions=padded(batch.questions, 1, 8, limits.question),
        owners=torch.from_numpy(batch.owners).to(device),
    )


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step

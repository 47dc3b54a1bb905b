"""Additive attention's scores on a CPU, a few queries at a time, so that the pairs stay in cache.

The backward pass makes the pairs again, which is quicker than reading them back from memory.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

_BLOCK = 250_000  # numbers
_LARGEST = 20  # of a query or a key, for the products to fit in fp32


def can_block(queries: Tensor, keys: Tensor) -> bool:
    jit: Any = torch.jit
    if not queries.is_cpu or jit.is_tracing() or queries.shape[1] == 1:
        return False
    return all(x.abs().max() <= _LARGEST for x in (queries, keys))


def blocked_scores(queries: Tensor, keys: Tensor, weight: Tensor) -> Tensor:
    """weight . tanh(query + key), as (rows, queries, keys)."""
    with torch.autocast("cpu", enabled=False):
        # tanh(q + k) = 1 - 2 / (1 + exp(2q) exp(2k)), so no pair needs a slow function.
        a, b = (torch.exp(2 * x.float()) for x in (queries, keys))
        pairs: Any = _Reciprocals
        scores: Tensor = weight.sum() - 2 * pairs.apply(a, b, weight)
    return scores


class _Reciprocals(torch.autograd.Function):
    """weight . 1 / (1 + a b)"""

    @staticmethod
    def forward(context: Any, a: Tensor, b: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(a, b, weight)
        sums = a.new_empty(len(a), a.shape[1], b.shape[1])
        for row, part, block in _blocks(a, b):
            sums[row, part] = block @ weight
        return sums

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (a, b, weight), (grad,) = context.saved_tensors, outer
        for_a, for_b, for_weight = map(torch.zeros_like, (a, b, weight))
        for row, part, block in _blocks(a, b):
            for_weight += grad[row, part].flatten() @ block.flatten(0, 1)
            block.addcmul_(block, block, value=-1).mul_(grad[row, part, :, None])
            for_a[row, part] = block.sum(1)
            for_b[row] += block.sum(0)
        return -weight * for_a / a, -weight * for_b / b, for_weight


def _blocks(a: Tensor, b: Tensor) -> Iterator[tuple[int, slice, Tensor]]:
    size, one = max(1, _BLOCK // b[0].numel()), a.new_ones(b.shape[2])
    for row in range(len(a)):
        for first in range(0, a.shape[1], size):
            part = slice(first, first + size)
            yield row, part, torch.addcmul(one, a[row, part, None], b[row]).reciprocal_()

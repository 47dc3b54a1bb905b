"""One batch -> its loss and gradients."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from qafast.text.batch import Batch
from qafast_train.compute import Compute
from qafast_train.feeding import Shard
from qafast_train.layers.dropout import seeded
from qafast_train.models.base import Logits, Model
from qafast_train.replay import Replay
from qafast_train.targets import Targets

_ROUGH = 0.3  # the weight of their loss


def losses(logits: Logits, targets: Targets[Tensor]) -> Tensor:
    """The summed span loss and no-answer loss."""
    span = -(targets.pointers * torch.log_softmax(logits.pointers, 2)).sum()
    if logits.rough is not None:
        span = span - _ROUGH * (targets.pointers * torch.log_softmax(logits.rough, 2)).sum()
    no_answer = F.binary_cross_entropy_with_logits(
        logits.no_answer,
        targets.no_answer.expand_as(logits.no_answer),
        targets.judged,
        reduction="sum",
    )
    return torch.stack([span, no_answer])


class Gradients:
    def __init__(self, model: Model, compute: Compute, pool: ThreadPoolExecutor) -> None:
        self._model, self._compute, self._pool = model, compute, pool
        self._parameters = [weight for weight in model.parameters() if weight.requires_grad]
        self._replay = Replay(self._whole, compute.device, compute.cuda_graphs)

    def __call__(self, shards: Sequence[Shard]) -> Tensor:
        """Sets each trained parameter's `grad`, and returns the two losses, as means over rows."""
        if self._compute.device.type == "cpu":
            size = sum(shard.rows for shard in shards)
            total, *others = self._pool.map(partial(self._part, size), shards)
            for other in others:
                torch._foreach_add_(total, other)
        else:
            (shard,) = shards
            torch.cuda.manual_seed(shard.seed)  # a CUDA graph draws from the default generator
            total = self._replay([*shard.targets, *shard.batch])
        for parameter, gradient in zip(self._parameters, total[1:], strict=True):
            parameter.grad = gradient
        return total[0].clone()

    def _part(self, size: int, shard: Shard) -> list[Tensor]:
        with seeded(shard.seed):
            return self._find(shard.batch, shard.targets, size)

    def _whole(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        split = len(Targets._fields)
        return self._find(Batch(*tensors[split:]), Targets(*tensors[:split]), len(tensors[0]))

    def _find(self, batch: Batch[Tensor], targets: Targets[Tensor], size: int) -> list[Tensor]:
        with self._compute.autocast():
            logits = self._model.logits(batch)
        loss = losses(logits, targets) / size
        # A sublayer that stochastic depth skipped gets zeros. A copy has its own, plain memory.
        gradients = torch.autograd.grad(loss.sum(), self._parameters, materialize_grads=True)
        return [loss.detach(), *(g.clone(memory_format=torch.contiguous_format) for g in gradients)]

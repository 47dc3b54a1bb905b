"""A model with its optimizers and moving average, and one step of training."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import torch
from torch import Tensor

from qafast_train.compute import Compute
from qafast_train.feeding import Shard
from qafast_train.gradients import Gradients
from qafast_train.kernels.choice import choose_kernels
from qafast_train.models.base import Model
from qafast_train.optimizer import learning_rate, make_optimizers, update_average
from qafast_train.recipe import Training


class Learner:
    def __init__(
        self, model: Model, training: Training, compute: Compute, pool: ThreadPoolExecutor
    ) -> None:
        self.training = training
        self.average = deepcopy(model).to(compute.device).eval()
        self.model = model.to(compute.device).train()
        self.kernels = choose_kernels(self.model, compute)
        self.optimizers = make_optimizers(self.model, training, compute.bf16)
        self._gradients = Gradients(self.model, compute, pool)

    def step(self, shards: Sequence[Shard], number: int, done: float) -> Tensor:
        """Returns the losses on the device. Nothing here reads a value, so a GPU never waits."""
        loss = self._gradients(shards)
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.training.clip, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(self.training, done)
            optimizer.step()
        update_average(self.average, self.model, self.training.ema, number)
        return loss

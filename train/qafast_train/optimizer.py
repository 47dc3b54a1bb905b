"""Muon for the hidden matrices, AdamW for the rest, and a moving average of the weights."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from qafast_train.recipe import Training


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalized (Jordan et al. 2024) and scaled to the size of an AdamW step.

    `torch.optim.Muon` takes one matrix at a time, always in bf16, which many CPUs only emulate.
    """

    def __init__(self, matrices: list[nn.Parameter], weight_decay: float, bf16: bool) -> None:
        self.dtype = torch.bfloat16 if bf16 else torch.float32
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - group["momentum"])
            updates = _orthogonalize(
                gradients.lerp_(momentum, group["momentum"]).to(self.dtype)
            ).float()
            size = 0.2 * max(matrices[0].shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"]).sub_(update, alpha=rate * size)


def _orthogonalize(x: Tensor) -> Tensor:
    """Five Newton-Schulz steps on a stack of matrices, with Jordan's coefficients."""
    if x.shape[1] > x.shape[2]:
        return _orthogonalize(x.mT).mT
    x = x / (torch.linalg.matrix_norm(x, keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x


def make_optimizers(
    model: nn.Module, training: Training, bf16: bool
) -> list[torch.optim.Optimizer]:
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    matrices: list[Any] = [layer.weight for layer in layers if min(layer.weight.shape) >= 16]
    taken = set(matrices)
    rest = [parameter for parameter in model.parameters() if parameter not in taken]
    groups = [
        {"params": [p for p in rest if p.dim() > 1], "weight_decay": training.weight_decay},
        {"params": [p for p in rest if p.dim() <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, lr=0.0, betas=(0.9, 0.98), fused=True)
    return [Muon(matrices, training.weight_decay, bf16), adam]


def learning_rate(training: Training, done: float) -> float:
    """A linear warm-up and decay over the run, of which the share `done` is over."""
    rise = (done + 1e-4) / max(training.warmup, 1e-4)
    return training.learning_rate * max(0.0, min(rise, (1 - done) / (1 - training.warmup), 1.0))


@torch.no_grad()
def update_average(average: nn.Module, model: nn.Module, decay: float, step: int) -> None:
    decay = min(decay, (1 + step) / (10 + step))  # or a short run would keep its random start
    torch._foreach_lerp_(list(average.parameters()), list(model.parameters()), 1 - decay)

"""The optimizers, their schedule, and the moving average of the weights."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from qafast_train.recipe import Training


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalized (Jordan et al. 2024) and scaled to the size of an AdamW step.

    `torch.optim.Muon` takes one matrix at a time, always in bf16, which many CPUs only emulate.
    """

    def __init__(self, parts: dict[Tensor, int], weight_decay: float, bf16: bool) -> None:
        """`parts` says how many matrices each parameter holds: an LSTM's has one for each gate."""
        self.dtype = torch.bfloat16 if bf16 else torch.float32
        self.parts = parts
        by_shape = defaultdict(list)
        for matrix in parts:
            by_shape[matrix.shape, parts[matrix]].append(matrix)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - group["momentum"])
            ahead = gradients.lerp_(momentum, group["momentum"]).to(self.dtype)
            ahead = ahead.view(len(matrices) * self.parts[matrices[0]], -1, ahead.shape[2])
            updates = _orthogonalize(ahead).float().reshape_as(gradients)
            size = 0.2 * max(ahead.shape[1:]) ** 0.5
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_sub_(matrices, list(updates.contiguous()), alpha=rate * size)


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
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    betas, eps, l2 = training.betas, training.epsilon, training.weight_decay
    if training.optimizer == "adadelta":
        return [torch.optim.Adadelta(trained, eps=eps, weight_decay=l2, foreach=True)]
    if training.optimizer == "adam":
        return [torch.optim.Adam(trained, betas=betas, eps=eps, weight_decay=l2, fused=True)]
    matrices: dict[Tensor, int] = {
        weight: 4 if isinstance(layer, nn.LSTM) else 1
        for layer in model.modules()
        if isinstance(layer, nn.Linear | nn.LSTM)
        for weight in layer.parameters()
        if weight.dim() == 2 and min(weight.shape) >= 16
    }
    rest = [parameter for parameter in trained if parameter not in matrices]
    groups = [
        {"params": [p for p in rest if p.dim() > 1], "weight_decay": training.weight_decay},
        {"params": [p for p in rest if p.dim() <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=betas, eps=eps, fused=True)
    return [Muon(matrices, training.weight_decay, bf16), adam] if matrices else [adam]


def learning_rate(training: Training, done: float) -> float:
    """The rate when the share `done` of the run is over."""
    rise = (done + 1e-4) / max(training.warmup, 1e-4)
    fall = (1 - done) / (1 - training.warmup) if training.schedule == "linear" else 1.0
    return training.learning_rate * max(0.0, min(rise, fall, 1.0))


@torch.no_grad()
def update_average(average: nn.Module, model: nn.Module, decay: float, step: int) -> None:
    decay = min(decay, (1 + step) / (10 + step))  # or a short run would keep its random start
    torch._foreach_lerp_(list(average.parameters()), list(model.parameters()), 1 - decay)

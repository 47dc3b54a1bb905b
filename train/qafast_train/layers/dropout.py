"""Randomness in training. On a CPU each thread has its own generator, so parallel runs repeat."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

_generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For the calling thread, whose tensors must be on the CPU."""
    token = _generator.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        _generator.reset(token)


def chance(probability: float, shape: tuple[int, ...], device: torch.device) -> Tensor:
    return torch.rand(shape, generator=_generator.get(), device=device) < probability


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        return x * (self.kept(x).to(x.dtype) / (1 - self.rate))

    def kept(self, x: Tensor) -> Tensor:
        # A CPU draws random numbers one at a time, so each is split among four elements.
        draws = torch.empty(-(-x.numel() // 4), dtype=torch.int64, device=x.device)
        parts = draws.random_(-(2**63), None, generator=_generator.get()).view(torch.int16)
        return parts[: x.numel()].view(x.shape) >= int((self.rate - 0.5) * 2**16)


class ChannelDropout(Dropout):
    """A sequence loses the same channels at every position, which needs few random numbers."""

    def kept(self, x: Tensor) -> Tensor:
        shape = (x.shape[0], 1, x.shape[2]) if x.dim() == 3 else x.shape
        return ~chance(self.rate, shape, x.device)

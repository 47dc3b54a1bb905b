"""Dropout that draws from a generator of the calling thread, so parallel training repeats."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

_generator: ContextVar[torch.Generator | None] = ContextVar("generator", default=None)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    token = _generator.set(torch.Generator(device).manual_seed(seed))
    try:
        yield
    finally:
        _generator.reset(token)


class Dropout(nn.Module):
    """A sequence loses the same channels at every position, which needs few random numbers."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        shape = (x.shape[0], 1, x.shape[2]) if x.dim() == 3 else x.shape
        kept = torch.rand(shape, generator=_generator.get(), device=x.device) >= self.rate
        return x * (kept.to(x.dtype) / (1 - self.rate))

"""QANet's encoder block: convolutions, self-attention and a feed-forward layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_train.kernels.eager import EAGER
from qafast_train.layers.dropout import Dropout, chance
from qafast_train.layers.masking import Mask


class Positions(nn.Module):
    """Adds sinusoids."""

    table: Tensor

    def __init__(self, hidden: int, longest: int, amplitude: float, base: float) -> None:
        super().__init__()
        angles = torch.arange(longest)[:, None] * base ** -torch.linspace(0, 1, hidden // 2)
        self.register_buffer("table", amplitude * torch.cat([angles.sin(), angles.cos()], 1), False)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.table[: x.shape[1]].to(x.dtype)


class SeparableConvolution(nn.Module):
    def __init__(self, hidden: int, kernel: int) -> None:
        super().__init__()
        self.kernels = EAGER
        self.depthwise = nn.Conv2d(
            hidden, hidden, (1, kernel), padding=(0, kernel // 2), groups=hidden, bias=False
        )
        self.pointwise = nn.Linear(hidden, hidden)

    def forward(self, x: Tensor, norm: nn.LayerNorm, mask: Mask) -> Tensor:
        x = self.kernels.convolution(x, mask.keep, norm.weight, norm.bias, self.depthwise.weight)
        return F.relu(self.pointwise(x))


class SelfAttention(nn.Module):
    def __init__(self, hidden: int, heads: int) -> None:
        super().__init__()
        self.kernels = EAGER
        self.heads, self.width = heads, hidden // heads
        self.query = nn.Linear(hidden, hidden)
        self.key = nn.Linear(hidden, hidden, bias=False)
        self.value = nn.Linear(hidden, hidden, bias=False)
        self.output = nn.Linear(hidden, hidden)

    def forward(self, x: Tensor, norm: nn.LayerNorm, mask: Mask) -> Tensor:
        x = norm(x)
        query, key, value = (
            project(x).view(x.shape[0], -1, self.heads, self.width).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )  # (batch, heads, length, width)
        # At these lengths, plain products train faster on a CPU than the fused operator does.
        scores = (query * self.width**-0.5) @ key.transpose(2, 3)
        mixed = self.kernels.softmax(scores, mask.bias[:, None]) @ value
        output: Tensor = self.output(mixed.transpose(1, 2).reshape_as(x))
        return output


class FeedForward(nn.Module):
    def __init__(self, hidden: int, inner: int) -> None:
        super().__init__()
        self.expand = nn.Linear(hidden, inner)
        self.contract = nn.Linear(inner, hidden)

    def forward(self, x: Tensor, norm: nn.Module | None = None, mask: Mask | None = None) -> Tensor:
        output: Tensor = self.contract(F.relu(self.expand(norm(x) if norm else x)))
        return output


class EncoderBlock(nn.Module):
    """`survival` is each sublayer's chance of running in a training step (stochastic depth)."""

    def __init__(
        self,
        hidden: int,
        convolutions: int,
        kernel: int,
        heads: int,
        inner: int,
        dropout: Dropout,
        survival: Sequence[float] = (),
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            [
                *(SeparableConvolution(hidden, kernel) for _ in range(convolutions)),
                SelfAttention(hidden, heads),
                FeedForward(hidden, inner),
            ]
        )
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in self.layers)
        self.dropout = dropout
        self.survival = survival or [1.0] * len(self.layers)

    def outputs(self) -> list[nn.Linear]:
        """The last linear layer of each sublayer."""
        return [
            [m for m in layer.children() if isinstance(m, nn.Linear)][-1] for layer in self.layers
        ]

    def forward(self, x: Tensor, mask: Mask, first: int = 0, stop: int | None = None) -> Tensor:
        """Runs the sublayers from `first` to before `stop`."""
        if self.training and not x.is_meta and torch.is_autocast_enabled(x.device.type):
            x = x.bfloat16()  # or every layer would cast back and forth
        sublayers = list(zip(self.norms, self.layers, self.survival, strict=True))
        for norm, layer, survival in sublayers[first:stop]:
            if not self.training or survival == 1:
                x = x + self.dropout(layer(x, norm, mask))
                continue
            # A CPU saves the work. A GPU would have to wait for the draw, so it multiplies by it.
            runs = chance(survival, (), x.device)
            if not x.is_cpu or runs:
                x = x + self.dropout(layer(x, norm, mask)) * (runs / survival)
        return x

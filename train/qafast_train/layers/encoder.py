"""QANet's encoder block: convolutions, self-attention and a feed-forward layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_train.layers.dropout import Dropout
from qafast_train.layers.masking import Mask


class Positions(nn.Module):
    """Adds sinusoids."""

    table: Tensor

    def __init__(self, hidden: int, longest: int) -> None:
        super().__init__()
        angles = torch.arange(longest)[:, None] * 1000 ** -torch.linspace(0, 1, hidden // 2)
        self.register_buffer("table", 0.5 * torch.cat([angles.sin(), angles.cos()], 1), False)

    def forward(self, x: Tensor) -> Tensor:
        return x + F.embedding(torch.arange(x.shape[1], device=x.device), self.table).to(x.dtype)


class SeparableConvolution(nn.Module):
    def __init__(self, hidden: int, kernel: int) -> None:
        super().__init__()
        self.depthwise = nn.Conv2d(
            hidden, hidden, (1, kernel), padding=(0, kernel // 2), groups=hidden, bias=False
        )
        self.pointwise = nn.Linear(hidden, hidden)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        # Seen as a channels-last image of height 1, the sequence needs no copy.
        image = (x * mask.keep.to(x.dtype))[:, None].permute(0, 3, 1, 2)
        return F.relu(self.pointwise(self.depthwise(image).permute(0, 2, 3, 1).squeeze(1)))


class SelfAttention(nn.Module):
    def __init__(self, hidden: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(hidden, hidden)
        self.key = nn.Linear(hidden, hidden, bias=False)
        self.value = nn.Linear(hidden, hidden, bias=False)
        self.output = nn.Linear(hidden, hidden)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        query, key, value = (
            project(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )  # (batch, heads, length, hidden / heads)
        # At these lengths, plain products train faster on a CPU than the fused operator does.
        scores = (query * query.shape[3] ** -0.5) @ key.mT + mask.bias[:, None].to(x.dtype)
        mixed = torch.softmax(scores, 3) @ value
        output: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return output


class FeedForward(nn.Module):
    def __init__(self, hidden: int, inner: int) -> None:
        super().__init__()
        self.expand = nn.Linear(hidden, inner)
        self.contract = nn.Linear(inner, hidden)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        output: Tensor = self.contract(F.relu(self.expand(x)))
        return output


class EncoderBlock(nn.Module):
    def __init__(
        self, hidden: int, convolutions: int, kernel: int, heads: int, inner: int, dropout: float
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
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        if torch.is_autocast_enabled(x.device.type):  # or every layer would cast back and forth
            x = x.to(torch.get_autocast_dtype(x.device.type))
        for norm, layer in zip(self.norms, self.layers, strict=True):
            x = x + self.dropout(layer(norm(x), mask))
        return x

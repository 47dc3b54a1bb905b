"""Swaps layers for equal ones that ONNX Runtime runs faster.

Its own fused attention and skip-layer-norm operators are slower than these forms on a CPU.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_export.lstm import LSTMNode
from qafast_train.layers.attention import ContextQueryAttention
from qafast_train.layers.encoder import FeedForward, SeparableConvolution
from qafast_train.layers.masking import Mask
from qafast_train.layers.recurrent import BiLSTM


def fuse(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) in _FUSED:
            setattr(module, name, _FUSED[type(child)](child))
        else:
            fuse(child)


class _Linear(nn.Module):
    """On a matrix, the bias is part of the product. On a sequence it would be another pass."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        if self.layer.bias is None:
            return F.linear(x, self.layer.weight)
        product = F.linear(
            x.reshape(-1, self.layer.in_features), self.layer.weight, self.layer.bias
        )
        return product.reshape(*x.shape[:-1], self.layer.out_features)


class _FeedForward(nn.Module):
    """Two matrix products, the first with its ReLU."""

    def __init__(self, layer: FeedForward) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor, norm: nn.Module | None = None, mask: Mask | None = None) -> Tensor:
        x = norm(x) if norm else x
        return self.layer.forward(x.reshape(-1, self.layer.expand.in_features)).reshape_as(x)


class _Convolution(nn.Module):
    """Two convolutions in a row, which run in a blocked layout with the bias and ReLU inside.

    The transposes around them merge with the moves into and out of that layout.
    """

    def __init__(self, layer: SeparableConvolution) -> None:
        super().__init__()
        self.depthwise = layer.depthwise
        self.weight = nn.Parameter(layer.pointwise.weight.detach()[:, :, None, None])
        self.bias = layer.pointwise.bias

    def forward(self, x: Tensor, norm: nn.LayerNorm, mask: Mask) -> Tensor:
        image = self.depthwise((norm(x) * mask.keep)[:, None].permute(0, 3, 1, 2))
        return F.relu(F.conv2d(image, self.weight, self.bias)).permute(0, 2, 3, 1).squeeze(1)


class _ContextQueryAttention(nn.Module):
    """Projects its four parts with no copy of them all, the second while it is still short."""

    def __init__(self, layer: ContextQueryAttention) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, window: Tensor, question: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
        project = self.layer.project
        if not isinstance(project, nn.Linear):
            return self.layer.forward(window, question, *rest)
        to_question, to_window = self.layer.weights(window, question, *rest)
        by_window, by_a, *by_products = project.weight.detach().T.chunk(4)
        total = (to_question @ (question @ by_a + project.bias)).reshape(-1, project.out_features)
        parts = [window * (to_question @ x) for x in (question, to_window @ window)]
        for part, weight in zip([window, *parts], [by_window, *by_products], strict=True):
            total = torch.addmm(total, part.reshape(-1, project.out_features), weight)
        return total.reshape_as(window), to_window


_FUSED: dict[type, type[nn.Module]] = {
    nn.Linear: _Linear,
    FeedForward: _FeedForward,
    SeparableConvolution: _Convolution,
    ContextQueryAttention: _ContextQueryAttention,
    BiLSTM: LSTMNode,
}

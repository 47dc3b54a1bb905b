"""Swaps layers for equal ones that export as ONNX Runtime's fastest operators."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from qafast_train.layers.encoder import SelfAttention, SeparableConvolution
from qafast_train.layers.masking import Mask


def fuse(module: nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, SeparableConvolution):
            setattr(module, name, _Convolution(child))
        else:
            fuse(child)


class _Convolution(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor, mask: Mask) -> Tensor:
        image = (x * mask.keep)[:, None].permute(0, 3, 1, 2)
        p = self.layer.pointwise
        return F.relu(F.conv2d(self.layer.depthwise(image), p.weight[:, :, None, None], p.bias)).permute(0, 2, 3, 1).squeeze(1)

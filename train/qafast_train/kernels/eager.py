"""The fastest forms that need no compiler. Export always uses these."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


def masked_softmax(scores: Tensor, bias: Tensor) -> Tensor:
    """Scores are (batch, heads, queries, keys), and a `Mask.bias` is (batch, 1, 1, keys).

    A row with every key masked comes out as if none were, so it is finite.
    """
    return torch.softmax(scores + bias.to(scores.dtype), 3, scores.dtype)


def normed_convolution(
    x: Tensor,  # (batch, length, hidden)
    keep: Tensor,  # (batch, length, 1)
    scale: Tensor,  # (hidden,)
    shift: Tensor,  # (hidden,)
    taps: Tensor,  # (hidden, 1, 1, width)
) -> Tensor:
    """Layer norm, the mask, and a depthwise convolution."""
    hidden, width = taps.shape[0], taps.shape[3]
    if x.is_cuda:  # whose layer norm takes no mix of types
        scale, shift = scale.to(x.dtype), shift.to(x.dtype)
    x = F.layer_norm(x, scale.shape, scale, shift)
    # Seen as a channels-last image of height 1, the sequence needs no copy.
    image = (x * keep.to(x.dtype))[:, None].permute(0, 3, 1, 2)
    image = F.conv2d(image, taps.to(x.dtype), padding=(0, width // 2), groups=hidden)
    return image.permute(0, 2, 3, 1).squeeze(1)


class Kernels(NamedTuple):
    softmax: Callable[[Tensor, Tensor], Tensor]
    convolution: Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]


EAGER = Kernels(masked_softmax, normed_convolution)

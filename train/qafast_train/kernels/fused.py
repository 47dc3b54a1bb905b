"""The same operations through `torch.compile`. One compilation serves every size and length."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from qafast_train.kernels.eager import EAGER, Kernels

_VARIANTS = 64  # of dtype, width and device in one process; one more is an error
_checking = Lock()  # two threads in one check of the guards fail it at random, and recompile
_VECTOR = 32  # the most numbers that the compiler loads at once on a CPU
_SAFE_LOG = 70  # within this, a sum of exponentials has lost nothing at either end of float32


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """With `fullgraph`, whatever cannot be compiled raises, and never runs eager unnoticed."""
    options: dict[str, Any] = {"cpp.enable_floating_point_contract_flag": "fast"}  # allows FMA
    compiled = torch.compile(function, dynamic=True, fullgraph=True, options=options)

    def run(*tensors: Tensor) -> Any:
        with (
            _checking,
            torch._dynamo.config.patch(recompile_limit=_VARIANTS),
            torch.autocast(tensors[0].device.type, enabled=False),
        ):
            return compiled(*tensors)

    return run


def _softmax(scores: Tensor, bias: Tensor) -> Tensor:
    return torch.softmax(scores.float() + bias, 2).to(scores.dtype)


_gpu_softmax = _compiled(_softmax)


@_compiled
def _unshifted_softmax(scores: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    powers = (scores.float() + bias).exp()
    totals = powers.sum(2, keepdim=True)
    return (powers * (1 / totals)).to(scores.dtype), totals


def _cpu_softmax(scores: Tensor, bias: Tensor) -> Tensor:
    """Finding each row's maximum takes a CPU as long as all the rest, and is seldom needed."""
    output, totals = _unshifted_softmax(scores, bias)
    return output if totals.log().abs().max() < _SAFE_LOG else _softmax(scores, bias)


class _Softmax(torch.autograd.Function):
    """The mask has no part in the gradient, which torch's own operator finds in one pass."""

    @staticmethod
    def forward(context: Any, scores: Tensor, bias: Tensor) -> Tensor:
        output: Tensor = (_cpu_softmax if scores.is_cpu else _gpu_softmax)(scores.detach(), bias)
        context.save_for_backward(output)
        return output

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (output,) = context.saved_tensors
        return torch.ops.aten._softmax_backward_data(gradient, output, 2, output.dtype), None


def masked_softmax(scores: Tensor, bias: Tensor) -> Tensor:
    if len(scores) == 1:  # the compiler would specialize on it
        return masked_softmax(torch.cat([scores, scores]), torch.cat([bias, bias]))[:1]
    rows, bias = scores.flatten(1, 2).contiguous(), _plain(bias[:, 0])
    output: Tensor = _Softmax.apply(rows, bias)  # type: ignore[no-untyped-call]
    return output.view_as(scores)


@_compiled
def _convolution(x: Tensor, keep: Tensor, weights: Tensor) -> Tensor:
    """A sum of shifted products, which the compiler fuses with the norm."""
    scale, shift, *taps = weights.unbind()
    length, reach = x.shape[1], len(taps) // 2
    normed = (F.layer_norm(x.float(), x.shape[2:]) * scale + shift) * keep
    padded = F.pad(normed.to(x.dtype), (0, 0, reach, reach))
    first, *others = (padded[:, at : at + length] * tap for at, tap in enumerate(taps))
    return sum(others, first).to(x.dtype)


def normed_convolution(
    x: Tensor, keep: Tensor, scale: Tensor, shift: Tensor, taps: Tensor
) -> Tensor:
    if x.is_cpu and x.shape[2] % _VECTOR:  # the compiled padding would read past the end of x
        return EAGER.convolution(x, keep, scale, shift, taps)
    if len(x) == 1:
        x, keep = torch.cat([x, x]), torch.cat([keep, keep])
        return normed_convolution(x, keep, scale, shift, taps)[:1]
    # Each row gets its own copy of the weights. Their gradient would otherwise be a sum over the
    # batch, for which the compiler writes other code past 4,096 terms.
    weights = torch.cat([scale[None], shift[None], taps.flatten(1).T])  # (2 + width, hidden)
    copies = _plain(weights[:, None, None].expand(-1, len(x), 1, -1))
    output: Tensor = _convolution(x.contiguous(), _plain(keep), copies)
    return output


def _plain(small: Tensor) -> Tensor:
    """The compiler also specializes on strides, and on what a view is a view of."""
    return small.clone(memory_format=torch.contiguous_format)


FUSED = Kernels(masked_softmax, normed_convolution)

"""Which form of each kernel a model trains with."""

import logging
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from qafast_train.compute import Compute
from qafast_train.kernels.eager import EAGER, Kernels
from qafast_train.layers.encoder import SelfAttention, SeparableConvolution

log = logging.getLogger("qafast")
_failures: set[str] = set()  # the devices that have no compiler

Trial = Callable[[Kernels], object]


def choose_kernels(model: nn.Module, compute: Compute) -> str:
    """Sets the kernels of the model's layers, and returns "fused" if any is, or else "eager".

    On a CPU the choice rests on benchmarks and not on a race, so that a run repeats exactly.
    """
    device, wanted = compute.device, compute.kernels
    layers = [m for m in model.modules() if isinstance(m, SelfAttention | SeparableConvolution)]
    if wanted == "auto" and device.type == "cpu":
        layers = [layer for layer in layers if _wins_on_cpu(layer, compute)]
    if not layers or wanted == "eager" or device.type in _failures:
        return "eager"
    from torch._dynamo.exc import BackendCompilerFailed, ShortenTraceback  # slow to import

    from qafast_train.kernels.fused import FUSED

    alike = {_kind(layer): layer for layer in layers}
    trials = {kind: _trial(layer, compute) for kind, layer in alike.items()}
    try:
        for trial in trials.values():
            trial(FUSED)  # compiles, which is not safe once the workers run
    except (BackendCompilerFailed, ShortenTraceback) as error:
        _failures.add(device.type)
        cause = str(error).strip().splitlines()[0]
        log.warning(f"Training with eager kernels: torch.compile needs a C++ compiler ({cause})")
        return "eager"
    races = wanted == "auto" and device.type != "cpu"
    chosen = {
        kind: min(EAGER, FUSED, key=partial(_seconds, trial)) if races else FUSED
        for kind, trial in trials.items()
    }
    for layer in layers:
        layer.kernels = chosen[_kind(layer)]
    return "fused" if FUSED in chosen.values() else "eager"


def _wins_on_cpu(layer: SelfAttention | SeparableConvolution, compute: Compute) -> bool:
    return compute.fusing_may_pay and (compute.bf16 or isinstance(layer, SelfAttention))


def _kind(layer: SelfAttention | SeparableConvolution) -> tuple[int, ...]:
    return layer.depthwise.kernel_size if isinstance(layer, SeparableConvolution) else ()


def _trial(layer: SelfAttention | SeparableConvolution, compute: Compute) -> Trial:
    """Forward and backward, on sizes that all differ: the compiler ties equal ones together."""
    rows, length = 23, 145
    ones = partial(torch.ones, device=compute.device)
    dtype = torch.bfloat16 if compute.bf16 else torch.float32

    def run(kernel: Callable[..., Tensor], x: Tensor, *others: Tensor) -> object:
        with compute.autocast():
            output = kernel(x, *others)
        return torch.autograd.grad(output, x, torch.ones_like(output))

    if isinstance(layer, SelfAttention):
        scores = ones(rows, layer.heads + 1, length, length, dtype=dtype, requires_grad=True)
        return lambda kernels: run(kernels.softmax, scores, ones(rows, 1, 1, length))
    hidden = layer.pointwise.in_features
    x = ones(rows, length, hidden, dtype=dtype, requires_grad=True)
    norm = nn.LayerNorm(hidden, device=compute.device)
    weights = norm.weight, norm.bias, layer.depthwise.weight
    return lambda kernels: run(kernels.convolution, x, ones(rows, length, 1), *weights)


def _seconds(trial: Trial, kernels: Kernels) -> float:
    trial(kernels)
    torch.cuda.synchronize()
    started = time.perf_counter()
    for _ in range(20):
        trial(kernels)
    torch.cuda.synchronize()
    return time.perf_counter() - started

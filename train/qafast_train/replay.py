"""Running a function on a GPU, as a CUDA graph for each shape that keeps coming back.

A step of these models is thousands of kernels so small that launching them is most of its time.
"""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

_SIGHTINGS = 3  # a capture costs a few steps, so a rare shape does not pay for one
_MOST_GRAPHS = 128

Shapes = tuple[torch.Size, ...]


class Replay:
    """The function's outputs have fixed shapes, and are good until the next call."""

    def __init__(
        self,
        function: Callable[[Sequence[Tensor]], list[Tensor]],
        device: torch.device,
        capture: bool,
    ) -> None:
        self._function, self._device, self._capture = function, device, capture
        self._seen: Counter[Shapes] = Counter()
        self._graphs: dict[Shapes, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}
        self._outputs: list[Tensor] = []

    def __call__(self, pinned: Sequence[Tensor]) -> list[Tensor]:
        shapes = tuple(tensor.shape for tensor in pinned)
        if shapes not in self._graphs:
            inputs = [tensor.to(self._device, non_blocking=True) for tensor in pinned]
            self._seen[shapes] += 1
            pays = self._seen[shapes] >= _SIGHTINGS and len(self._graphs) < _MOST_GRAPHS
            if not (self._capture and pays):
                return self._function(inputs)
            self._graphs[shapes] = self._record(inputs), inputs
        graph, inputs = self._graphs[shapes]
        for place, tensor in zip(inputs, pinned, strict=True):
            place.copy_(tensor, non_blocking=True)
        graph.replay()
        return self._outputs

    @cached_property
    def _shared(self) -> tuple[Any, Any]:
        """One stream and one pool of memory. Graphs can share it, since none keeps a tensor."""
        return torch.cuda.Stream(), torch.cuda.graph_pool_handle()  # type: ignore[no-untyped-call]

    def _record(self, inputs: list[Tensor]) -> torch.cuda.CUDAGraph:
        stream, pool = self._shared
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            trial = self._function(inputs)  # libraries set themselves up on a stream's first use
        torch.cuda.current_stream().wait_stream(stream)
        self._outputs = self._outputs or [torch.empty_like(output) for output in trial]
        graph = torch.cuda.CUDAGraph()
        if not self._graphs:
            gc.collect()  # an earlier run's graphs, if freed during a capture, would end it
        # Meanwhile, another thread pins the next batch.
        with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
            torch._foreach_copy_(self._outputs, self._function(inputs))
        return graph

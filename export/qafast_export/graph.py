"""A PyTorch model -> an ONNX graph that takes any batch size and length."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qafast.text.batch import Batch
from qafast_export.fusion import fuse
from qafast_train.models.qanet import QANet


class _Probabilities(nn.Module):
    def __init__(self, model: QANet) -> None:
        super().__init__()
        self.model = model

    def forward(self, arrays: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        return self.model.forward(Batch(*arrays)).probabilities()


def build_graph(model: QANet, example: Batch[NDArray[Any]]) -> bytes:
    words, windows, length, rows, question = map(
        torch.export.Dim, ("words", "windows", "length", "rows", "question")
    )
    dynamic = Batch(
        vectors={0: words},
        ranks={0: words},
        spellings={0: words},
        stems={0: words},
        windows={0: windows, 1: length},
        shapes={0: windows, 1: length},
        questions={0: rows, 1: question},
        owners={0: rows},
    )
    fused = deepcopy(model)
    fuse(fused)
    with quiet():
        program = torch.onnx.export(
            _Probabilities(fused).eval(),
            (tuple(map(torch.from_numpy, example)),),
            input_names=Batch._fields,
            output_names=["pointers", "no_answer"],
            dynamic_shapes=(tuple(dynamic),),
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    proto: onnx.ModelProto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")  # stack traces, with the paths of this installation
    return bytes(proto.SerializeToString())


@contextmanager
def quiet() -> Iterator[None]:
    """The exporter reports on its own insides, which a user can do nothing about."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)

"""A PyTorch model -> an ONNX graph that takes any batch size and length."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from io import BytesIO
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from qafast.text.batch import Batch
from qafast_export.fusion import fuse
from qafast_train.models.base import Model

_AXES = Batch(
    vectors={0: "words"},
    ranks={0: "words"},
    spellings={0: "words"},
    stems={0: "words"},
    windows={0: "windows", 1: "length"},
    shapes={0: "windows", 1: "length"},
    questions={0: "rows", 1: "question"},
    owners={0: "rows"},
)
_OUTPUTS = {"pointers": {0: "rows", 2: "length"}, "no_answer": {0: "rows"}}


class _Probabilities(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, *arrays: Tensor) -> tuple[Tensor, Tensor]:
        return self.model.logits(Batch(*arrays)).probabilities()


def build_graph(model: Model, example: Batch[NDArray[Any]]) -> bytes:
    fused, file = deepcopy(model), BytesIO()
    fuse(fused)
    with quiet():
        # Tracing takes seconds. The dynamo exporter takes minutes for the deeper recipes.
        torch.onnx.export(
            _Probabilities(fused).eval(),
            tuple(map(torch.from_numpy, example)),
            file,  # type: ignore[arg-type]
            input_names=list(Batch._fields),
            output_names=list(_OUTPUTS),
            dynamic_axes={**_AXES._asdict(), **_OUTPUTS},
            opset_version=20,
            dynamo=False,
        )
    proto = onnx.load_from_string(file.getvalue())
    # Every graph takes the whole batch, though tracing drops what a model does not read.
    read = {value.name: value for value in proto.graph.input}
    inputs = [
        read.get(name) or helper.make_tensor_value_info(name, onnx.TensorProto.INT64, None)
        for name in Batch._fields
    ]
    del proto.graph.input[:]
    proto.graph.input.extend(inputs)
    return bytes(proto.SerializeToString())


def store_as_half(graph: bytes) -> bytes:
    """Weights that fit 16 bits exactly are stored so. ONNX Runtime widens them as it loads."""
    proto = onnx.load_from_string(graph)
    for weight in proto.graph.initializer:
        values, name = numpy_helper.to_array(weight), weight.name
        if values.dtype == np.float32 and np.array_equal(values.astype(np.float16), values):
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            proto.graph.node.insert(0, widen)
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

"""A Hugging Face model -> ONNX graphs. Each has a folder, since one file holds at most 2 GB."""

import shutil
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model

from qafast.engine.folder import GRAPH_FILE, TENSORS_FILE
from qafast_export.graph import quiet
from qafast_export.hub.model import HubModel


def trace(model: HubModel, folder: Path) -> Path:
    inputs, attention = model.framing.inputs, model.model.config._attn_implementation
    example = [torch.ones(2, 13, dtype=torch.int64) for _ in inputs]
    example[1][1, 9:] = 0
    folder.mkdir()
    with quiet(), redirect_stdout(None), TemporaryDirectory(dir=folder) as loose:
        model.model.set_attn_implementation("eager")  # what the optimizer knows: no NaN guards
        torch.onnx.export(
            model,
            tuple(example),
            f"{loose}/{GRAPH_FILE}",
            input_names=list(inputs),
            output_names=["start", "end"],
            dynamic_axes={name: {0: "rows", 1: "length"} for name in (*inputs, "start", "end")},
            opset_version=17,
            dynamo=False,
        )
        model.model.set_attn_implementation(attention)
        graph = onnx.load(f"{loose}/{GRAPH_FILE}")
        onnx.save(graph, folder / GRAPH_FILE, save_as_external_data=True, location=TENSORS_FILE)
    return _whole(folder)


def fuse(graph: Path, folder: Path, skip_norm: bool = False) -> Path:
    """ONNX Runtime's operators for transformers. Its skip-layer-norm loses on some CPUs."""
    options = FusionOptions("bert")
    options.enable_skip_layer_norm = skip_norm
    folder.mkdir()
    with quiet(), redirect_stdout(None):
        fused = optimize_model(str(graph), "bert", 0, 0, options, 0)
        fused.save_model_to_file(str(folder / GRAPH_FILE), use_external_data_format=True)
    return _whole(folder)


def quantize(graph: Path, folder: Path) -> Path:
    folder.mkdir()
    with quiet(), redirect_stdout(None):
        quantize_dynamic(
            graph,
            folder / GRAPH_FILE,
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # or sums saturate on a CPU without VNNI
            use_external_data_format=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},  # for the fused operators
        )
    return _whole(folder)


def _whole(folder: Path) -> Path:
    (folder / TENSORS_FILE).touch()  # small tensors stay in the graph, and there may be no others
    shutil.copymode(folder / GRAPH_FILE, folder / TENSORS_FILE)  # onnx hides it from other users
    return folder / GRAPH_FILE

"""A Hugging Face model -> the ONNX graphs that it might run fastest as."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from torch import Tensor, nn

from qafast_export.graph import quiet


class Logits(nn.Module):
    def __init__(self, model: Any, inputs: Sequence[str]) -> None:
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, *arrays: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(**dict(zip(self.inputs, arrays, strict=True)))
        return output.start_logits, output.end_logits


def write_graphs(model: Logits, folder: Path, device: str) -> dict[str, dict[str, Path]]:
    """By precision and form: as exported, and after ONNX Runtime's transformer optimizer."""
    plain = folder / "plain.onnx"
    example = [torch.ones(2, 9, dtype=torch.int64) for _ in model.inputs]
    example[1][1, 5:] = 0
    config = model.model.config
    model.model.set_attn_implementation("eager")  # what the optimizer knows, with no NaN guards
    with quiet(), redirect_stdout(None):
        torch.onnx.export(
            model,
            tuple(example),
            plain,
            input_names=model.inputs,
            dynamic_axes={name: {0: "rows", 1: "length"} for name in model.inputs},
            opset_version=17,
            dynamo=False,
        )
        model.model.set_attn_implementation("sdpa")
        graphs = {"fp32": {"plain": plain}}
        # The fused skip-layer-norm operator wins on some CPUs and loses on others.
        for form, skip_norm in ("fused", True), ("partly fused", False):
            options = FusionOptions("bert")
            options.enable_skip_layer_norm = skip_norm
            optimized = optimize_model(
                str(plain), "bert", config.num_attention_heads, config.hidden_size, options, 0
            )
            graphs["fp32"][form] = folder / f"{form}.onnx"
            optimized.save_model_to_file(str(graphs["fp32"][form]))
        if device == "cpu":
            graphs["int8"] = {form: folder / f"{form}.int8.onnx" for form in graphs["fp32"]}
            for form, path in graphs["int8"].items():
                quantize_dynamic(
                    graphs["fp32"][form],
                    path,
                    weight_type=QuantType.QInt8,
                    per_channel=True,
                    reduce_range=True,  # or sums saturate on a CPU without VNNI
                    extra_options={"DefaultTensorType": 1},  # float, for the fused operators
                )
    return graphs

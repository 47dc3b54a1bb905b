"""ONNX Runtime, on the device that was asked for or not at all."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from qafast.errors import DeviceError, ModelError, OptionError

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read as the library loads
import onnxruntime

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
GPU_SWAP = (
    'pip uninstall -y onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)


def check_device(device: str) -> None:
    if not isinstance(device, str) or device not in PROVIDERS:
        raise OptionError(f'device must be "cpu" or "cuda", not {device!r}')
    if PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise DeviceError(
            f"the installed ONNX Runtime has no CUDA support. Its CPU and GPU packages "
            f"overwrite each other, so swap them: {GPU_SWAP}"
        )


class Session:
    """A graph that any number of threads may run at once."""

    def __init__(self, graph: Path, device: str = "cpu", threads: int = 1) -> None:
        check_device(device)
        provider = PROVIDERS[device]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        options.log_severity_level = 3
        settings = {}
        if device == "cuda":
            onnxruntime.preload_dlls()
            # TF32 would make scores depend on the batch, and a search would run for each shape.
            settings = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
        try:
            self._session = onnxruntime.InferenceSession(
                graph.read_bytes(),
                options,
                [(provider, settings)],
                enable_fallback=False,
                # On a CPU the fused operator takes several times as long as its two parts.
                disabled_optimizers=["SkipLayerNormFusion"] if device == "cpu" else [],
            )
        except Exception as error:  # its errors have no narrower base
            if device == "cuda":
                raise DeviceError(f"CUDA could not start: {error}") from None
            raise ModelError(f"{graph}: ONNX Runtime cannot load it: {error}") from None
        if provider not in self._session.get_providers():
            raise DeviceError(
                "ONNX Runtime could not load CUDA or cuDNN, and has written the cause to stderr. "
                f"Check the driver with nvidia-smi, and install the libraries: {GPU_SWAP}"
            )
        self.inputs: list[str] = [node.name for node in self._session.get_inputs()]

    def __call__(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        feed = dict(zip(self.inputs, arrays, strict=True))
        outputs: list[NDArray[Any]] = self._session.run(None, feed)
        return outputs

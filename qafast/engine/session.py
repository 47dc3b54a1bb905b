"""ONNX Runtime, on the device that was asked for or not at all."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakSet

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
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between calls
        options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
        options.log_severity_level = 3
        settings = {}
        if device == "cuda":
            onnxruntime.preload_dlls()
            # TF32 would make scores depend on the batch, and a search would run for each shape.
            settings = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
        try:
            self._session = onnxruntime.InferenceSession(
                graph,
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
        if threads > 1:
            _THREADED.add(self)
        self.inputs: list[str] = [node.name for node in self._session.get_inputs()]

    def __call__(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        feed = dict(zip(self.inputs, arrays, strict=True))
        outputs: list[NDArray[Any]] = self._session.run(None, feed)
        return outputs


class ElasticSession:
    """For a large graph on a CPU. One thread a call is fastest, unless that leaves cores idle."""

    def __init__(self, graph: Path, threads: int) -> None:
        self._narrow, self._wide = Session(graph), Session(graph, threads=threads)
        self._few, self._calls = threads // 2, 0
        self._lock = Lock()

    def __call__(self, arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        with self._lock:
            self._calls += 1
            session = self._wide if self._calls <= self._few else self._narrow
        try:
            return session(arrays)
        finally:
            with self._lock:
                self._calls -= 1


def _abandon_threaded_sessions() -> None:
    """A forked child must never free one, which would wait for threads that it does not have."""
    for session in _THREADED:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


_THREADED: WeakSet[Session] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_threaded_sessions)

"""Where and how a model trains. None of it is stored, so a run may resume on another machine."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from qafast.errors import DeviceError, OptionError
from qafast.machine import cpu_info, cpu_name, thread_count


@dataclass(frozen=True)
class Compute:
    device: torch.device
    threads: int
    bf16: bool
    kernels: str
    cuda_graphs: bool

    @classmethod
    def choose(
        cls,
        device: str = "auto",
        threads: int | None = None,
        kernels: str = "auto",
        cuda_graphs: bool = True,
    ) -> "Compute":
        if device not in ("auto", "cpu", "cuda"):
            raise OptionError(f'device must be "auto", "cpu" or "cuda", not {device!r}')
        if kernels not in ("auto", "fused", "eager"):
            raise OptionError(f'kernels must be "auto", "fused" or "eager", not {kernels!r}')
        if device != "cpu" and torch.cuda.is_available():
            bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(torch.device("cuda"), thread_count(threads), bf16, kernels, cuda_graphs)
        if device == "cuda":
            raise DeviceError(f"torch {torch.__version__} finds no CUDA device")
        bf16 = "avx512_bf16" in cpu_info().get("flags", "")
        return cls(torch.device("cpu"), thread_count(threads), bf16, kernels, cuda_graphs=False)

    @property
    def hardware(self) -> str:
        name = cpu_name() if self.device.type == "cpu" else torch.cuda.get_device_name(self.device)
        return f"{name}, {'bf16' if self.bf16 else 'fp32'}"

    @property
    def fusing_may_pay(self) -> bool:
        """A compiled CPU kernel holds the GIL, which costs other workers more than it saves."""
        return self.device.type != "cpu" or self.threads == 1

    def autocast(self) -> torch.autocast:
        # Threads share the cache of casts, so runs would not repeat. Nor can a CUDA graph hold it.
        return torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False)

    @contextmanager
    def workers(self) -> Iterator[ThreadPoolExecutor]:
        """One single-threaded worker a core, which beats threads inside such small operations."""
        for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(name, "8192")  # room for the kernels of every padded shape
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with ThreadPoolExecutor(self.threads, "qafast", torch.set_num_threads, (1,)) as pool:
                yield pool
        finally:
            torch.set_num_threads(before)

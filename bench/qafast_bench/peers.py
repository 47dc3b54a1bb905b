"""A Hugging Face model as a rival: in PyTorch and ONNX Runtime, each at its best settings."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from heapq import nlargest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from qafast.engine.decoding import Decoding
from qafast.engine.plan import alone
from qafast.engine.session import Session
from qafast.engine.subword_family import SubwordFamily
from qafast.engine.transformer import Network, Transformer
from qafast.errors import DeviceError
from qafast.formats.records import Record
from qafast_bench.contestant import Answerer, Contestant, answerer
from qafast_export.hub.graphs import fuse, quantize, trace
from qafast_export.hub.model import HubModel

log = logging.getLogger("qafast")
_DECODING = Decoding(threshold=0.5, top_k=1, max_answer_tokens=30)
_BUDGETS = {"cpu": (1, 1024), "cuda": (16_384, 65_536)}  # 1 means one unpadded window a call
Forms = Mapping[str, Callable[[int], Network]]  # each loads a graph for a number of threads
_FINALISTS = 3
_TRIAL_QUESTIONS = {"cpu": 24, "cuda": 400}


def peer_contestants(
    name: str, records: Sequence[Record], device: str, threads: int
) -> list[Contestant]:
    if device == "cuda" and not torch.cuda.is_available():
        raise DeviceError(f"torch {torch.__version__} finds no CUDA device")
    peer = _Peer(name, device, threads)
    trial = records[:: max(1, len(records) // _TRIAL_QUESTIONS[device])]
    contestants = []
    with TemporaryDirectory() as folder:
        log.info(f"Exporting {name}")
        for precision, graphs in peer.graphs(Path(folder)).items():
            forms = {form: partial(Session, path, device) for form, path in graphs.items()}
            contestants.append(peer.fastest(f"ONNX Runtime {precision}", forms, trial))
    peer.model.to(device)
    return [*contestants, peer.fastest("PyTorch fp32", {"eager": peer.in_pytorch}, trial)]


class _Peer:
    def __init__(self, name: str, device: str, threads: int) -> None:
        self.name, self.device, self.threads = name, device, threads
        self.model = HubModel(name)

    def graphs(self, folder: Path) -> dict[str, dict[str, Path]]:
        """By precision and form."""
        plain = trace(self.model, folder / "plain")
        forms = {
            "plain": plain,
            "fused": fuse(plain, folder / "fused", skip_norm=True),
            "partly fused": fuse(plain, folder / "partly fused"),
        }
        if self.device != "cpu":
            return {"fp32": forms}
        int8 = {form: quantize(graph, folder / f"{form} int8") for form, graph in forms.items()}
        return {"fp32": forms, "int8": int8}

    def in_pytorch(self, threads: int) -> Network:
        def run(arrays: Sequence[NDArray[Any]]) -> list[NDArray[np.float32]]:
            torch.set_num_threads(threads)
            logits = self.model.infer(arrays)
            torch.set_num_threads(1)  # what the other rows run with
            return logits

        return run

    def fastest(self, runtime: str, forms: Forms, trial: Sequence[Record]) -> Contestant:
        """Tries each form of the graph, use of the threads and size of batch."""
        log.info(f"Finding the best settings for {self.name} in {runtime}")

        def first_rate(contestant: Contestant) -> float:
            contestant.run(trial[:2])  # to warm up
            return contestant.run(trial[::2])[0]

        # One short trial is noisy, so the best few race again.
        finalists = nlargest(_FINALISTS, self._candidates(runtime, forms), key=first_rate)
        rates = [[finalist.run(trial)[0] for finalist in finalists] for _ in range(2)]
        return finalists[int(np.mean(rates, 0).argmax())]

    def _candidates(self, runtime: str, forms: Forms) -> Iterator[Contestant]:
        for form, load in forms.items():
            for workers in {self.threads, 1}:
                network = load(self.threads // workers)
                for budget in _BUDGETS[self.device]:
                    batch = f"{budget:,} tokens" if budget > 1 else "one window"
                    settings = (
                        f"{form}, {workers} x {self.threads // workers} threads, {batch} a call"
                    )
                    load_answerer = partial(self._answerer, network, budget, workers)
                    yield Contestant(
                        self.name, runtime, settings, _DECODING.threshold, load_answerer
                    )

    def _answerer(self, network: Network, budget: int, workers: int) -> Answerer:
        model = self.model
        transformer = Transformer(network, model.tokenizer, model.framing, budget)
        return answerer(alone(SubwordFamily(transformer, model.lengths), _DECODING), workers)

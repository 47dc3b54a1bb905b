"""A row of a benchmark, with the means of timing it."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median, quantiles

from qafast.engine.folder import WEIGHTS_FILE, ModelFolder
from qafast.engine.members import Loader
from qafast.scoring.scores import Sweep
from qafast_bench.contestant import Contestant
from qafast_bench.memory import peak_megabytes
from qafast_bench.results import Row
from qafast_bench.workload import Workload


@dataclass
class Entry:
    row: Row
    contestant: Contestant
    folders: Sequence[ModelFolder] = ()  # a peer has none, and an ensemble several
    ensemble: str = "average"
    in_pytorch: Contestant | None = None
    training: dict[str, Callable[[float], float]] = field(default_factory=dict)
    may_fuse: bool = False  # whether `train` would, by default
    _latencies: list[float] = field(default_factory=list)

    @classmethod
    def of_peer(cls, peer: Contestant) -> "Entry":
        return cls(Row(peer.model, peer.runtime, peer.settings), peer)

    @classmethod
    def of_folders(
        cls,
        name: str,
        folders: Sequence[ModelFolder],
        device: str,
        threads: int,
        ensemble: str = "average",
    ) -> "Entry":
        loader = Loader(folders, device, threads)
        networks = loader.sessions()
        contestant = Contestant.of_networks(name, "qafast", networks, loader, threads, ensemble)
        row = Row(name, contestant.runtime, contestant.settings)
        row.dev_f1 = folders[0].manifest.dev.get("f1") if len(folders) == 1 else None
        row.trained = all(folder.manifest.training.get("steps") != 0 for folder in folders)
        row.parameters = sum(map(_count_weights, folders))
        return cls(row, contestant, folders, ensemble)

    def score(self, workload: Workload) -> None:
        if workload.labelled and self.row.trained:
            results = zip(workload.shared, self.contestant.run(workload.shared)[1], strict=True)
            scores, row = Sweep(results).scores(self.contestant.threshold), self.row
            row.exact, row.f1 = scores["exact"], scores["f1"]
            row.HasAns_f1, row.span_f1 = scores.get("HasAns_f1"), scores.get("span_f1")

    def weigh(self, workload: Workload, device: str, threads: int) -> None:
        if self.folders:
            pairs = [(record.question, record.context) for record in workload.shared]
            paths = [folder.path for folder in self.folders]
            self.row.peak_memory_mb = peak_megabytes(paths, self.ensemble, pairs, device, threads)

    def time(self, workload: Workload, seconds: float) -> None:
        """One round of each timing, of at least about `seconds`."""
        row, stretch = self.row, workload.built_in
        row.rounds.append(self.contestant.rate(workload.shared, seconds, stretch))
        row.questions_per_s = median(row.rounds)
        row.distinct_rounds.append(self.contestant.rate(workload.distinct, seconds, stretch))
        row.distinct_questions_per_s = median(row.distinct_rounds)

        latencies = self.contestant.latencies(workload.shared, seconds / 2)
        self._latencies += latencies
        row.p50_rounds.append(median(latencies))
        row.p99_rounds.append(_p99(latencies))
        row.p50_ms, row.p99_ms = median(self._latencies), _p99(self._latencies)

        if self.in_pytorch:
            row.torch_rounds.append(self.in_pytorch.rate(workload.shared, seconds, stretch))
            row.torch_questions_per_s = median(row.torch_rounds)
        if "eager" in self.training:
            row.train_eager_rounds.append(self.training["eager"](seconds))
            row.train_eager_examples_per_s = median(row.train_eager_rounds)
        if "fused" in self.training:
            row.train_fused_rounds.append(self.training["fused"](seconds))
            row.train_fused_examples_per_s = median(row.train_fused_rounds)
        fused = row.train_fused_examples_per_s if self.may_fuse else None
        rates = filter(None, (row.train_eager_examples_per_s, fused))
        row.train_examples_per_s = max(rates, default=None)


def _p99(values: list[float]) -> float:
    return quantiles(values, n=100, method="inclusive")[98]


def _count_weights(folder: ModelFolder) -> int:
    if WEIGHTS_FILE not in folder.manifest.sha256:
        return folder.framing().parameters
    with (folder.path / WEIGHTS_FILE).open("rb") as file:  # the base install has no safetensors
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    header.pop("calibration", None)  # fitted after training, and no weight
    return sum(math.prod(tensor["shape"]) for tensor in header.values() if "shape" in tensor)

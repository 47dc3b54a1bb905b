"""Inference speed and accuracy: the same questions and cores for all, in interleaved rounds."""

import logging
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from statistics import median

from msgspec import Struct

from qafast.machine import cpu_name, thread_count
from qafast.prediction import Prediction
from qafast.reader import Reader
from qafast.scoring.scores import Sweep
from qafast_bench.contestant import Contestant
from qafast_bench.workload import SAMPLE, Workload, load_workload

log = logging.getLogger("qafast")
_ROUND_SECONDS = 2.0
_PACKAGES = "qafast", "onnxruntime", "onnxruntime-gpu", "spacy", "torch", "transformers"


class Row(Struct):
    """A rate is the median of its rounds. A speedup is over the fastest row of any peer."""

    model: str
    runtime: str
    settings: str
    questions_per_s: float
    rounds: list[float]
    distinct_questions_per_s: float
    distinct_rounds: list[float]
    exact: float | None = None
    f1: float | None = None
    HasAns_f1: float | None = None
    span_f1: float | None = None
    speedup: float | None = None
    distinct_speedup: float | None = None


class Result(Struct):
    machine: dict[str, str | int]
    input: str
    questions: int
    distinct_questions: int
    rows: list[Row]


def bench(
    models: Sequence[str],
    peers: Sequence[str] = (),
    source: Path | None = None,
    questions: int | None = None,
    rounds: int = 3,
    device: str = "cpu",
    threads: int | None = None,
) -> Result:
    threads = thread_count(threads)
    workload = load_workload(source or SAMPLE, questions or (200 if peers else 10_000))
    contestants = [_own(model, device, threads) for model in models]
    if peers:
        from qafast_bench.peers import peer_contestants  # needs torch and transformers

        for peer in peers:
            contestants += peer_contestants(peer, workload.distinct, device, threads)

    rows = _race(contestants, workload, rounds)
    if rivals := rows[len(models) :]:
        for row in rows:
            row.speedup = row.questions_per_s / max(r.questions_per_s for r in rivals)
            fastest = max(r.distinct_questions_per_s for r in rivals)
            row.distinct_speedup = row.distinct_questions_per_s / fastest
    name = source.name if source else "the built-in sample"
    return Result(
        _machine(device, threads), name, len(workload.shared), len(workload.distinct), rows
    )


def _own(model: str, device: str, threads: int) -> Contestant:
    def reader() -> Reader:
        return Reader(model, device=device, threads=threads)

    settings = f"{threads} x 1 threads"
    return Contestant(model, "qafast", settings, reader().threshold, lambda: reader().predict)


def _race(contestants: Sequence[Contestant], workload: Workload, rounds: int) -> list[Row]:
    rows = [Row(c.model, c.runtime, c.settings, 0, [], 0, []) for c in contestants]
    for number in range(rounds):
        log.info(f"Round {number + 1} of {rounds}")
        for contestant, row in zip(contestants, rows, strict=True):
            rate, predictions = contestant.run(workload.shared, _ROUND_SECONDS)
            row.rounds.append(rate)
            row.distinct_rounds.append(contestant.run(workload.distinct, _ROUND_SECONDS)[0])
            if workload.labelled and number == 0:
                _score(row, workload, predictions, contestant.threshold)
    for row in rows:
        row.questions_per_s = median(row.rounds)
        row.distinct_questions_per_s = median(row.distinct_rounds)
    return rows


def _score(row: Row, workload: Workload, predictions: list[Prediction], threshold: float) -> None:
    scores = Sweep(zip(workload.shared, predictions, strict=True)).scores(threshold)
    row.exact, row.f1 = scores["exact"], scores["f1"]
    row.HasAns_f1, row.span_f1 = scores.get("HasAns_f1"), scores.get("span_f1")


def _machine(device: str, threads: int) -> dict[str, str | int]:
    machine: dict[str, str | int] = {"cpu": cpu_name(), "device": device, "threads": threads}
    machine["python"] = platform.python_version()
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            machine[package] = metadata.version(package)
    return machine

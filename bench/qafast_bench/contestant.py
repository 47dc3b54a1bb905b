"""Something that answers questions, and how it is timed."""

import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from statistics import harmonic_mean

from qafast.engine import stream
from qafast.engine.ensemble import mean_threshold, planner
from qafast.engine.family import Job
from qafast.engine.members import Loader, Network
from qafast.engine.plan import Planner
from qafast.formats.records import Record
from qafast.limits import check_context, check_question
from qafast.prediction import Prediction
from qafast_bench.workload import stretched

Answerer = Callable[[Iterable[tuple[str, str]]], Iterable[Prediction]]
_FEWEST_LATENCIES = 34  # three rounds then have a 99th percentile


@dataclass(frozen=True)
class Contestant:
    model: str
    runtime: str
    settings: str
    threshold: float
    load: Callable[[], Answerer]  # not timed; what it gives remembers no earlier text

    @classmethod
    def of_networks(
        cls,
        name: str,
        runtime: str,
        networks: Sequence[Network],
        loader: Loader,
        threads: int,
        ensemble: str = "average",
    ) -> "Contestant":
        """What a `Reader` does, with a new tokenizer for each pass."""
        threshold = mean_threshold(folder.manifest for folder in loader.folders)

        def load() -> Answerer:
            return answerer(planner(loader.members(networks), ensemble, threshold), threads)

        return cls(name, runtime, f"{threads} x 1 threads", threshold, load)

    def run(self, records: Sequence[Record]) -> tuple[float, list[Prediction]]:
        """Questions a second, text in and answers out, and the answers."""
        pairs, answer = [(record.question, record.context) for record in records], self.load()
        started = time.perf_counter()
        predictions = list(answer(pairs))
        return len(pairs) / (time.perf_counter() - started), predictions

    def rate(self, records: Sequence[Record], at_least: float, stretch: bool) -> float:
        """A pass too short to time is repeated. With `stretch` it is made longer instead."""
        began, rates = time.perf_counter(), [self.run(records)[0]]
        if stretch:
            copies = round(rates[0] * at_least / len(records))
            return self.run(stretched(records, copies))[0] if copies > 1 else rates[0]
        while time.perf_counter() - began < at_least:
            rates.append(self.run(records)[0])
        return harmonic_mean(rates)

    def latencies(self, records: Sequence[Record], at_least: float) -> list[float]:
        """Milliseconds for each question, asked on its own."""
        found: list[float] = []
        began, answer = time.perf_counter(), self.load()
        list(answer([("Is it warm?", "It is warm.")]))
        questions = cycle(random.Random(0).sample(records, len(records)))
        while len(found) < _FEWEST_LATENCIES or time.perf_counter() - began < at_least:
            record, started = next(questions), time.perf_counter()
            list(answer([(record.question, record.context)]))
            found.append(1000 * (time.perf_counter() - started))
        return found


def answerer(plan: Planner, threads: int) -> Answerer:
    def answer(pairs: Iterable[tuple[str, str]]) -> Iterable[Prediction]:
        jobs = (Job(check_question(question), [check_context(text)]) for question, text in pairs)
        return stream.answer(plan, jobs, threads)

    return answer

"""Something that answers questions, and how it is timed."""

import gc
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from qafast.formats.records import Record
from qafast.prediction import Prediction

Answerer = Callable[[Iterable[tuple[str, str]]], Iterable[Prediction]]


@dataclass(frozen=True)
class Contestant:
    model: str
    runtime: str
    settings: str
    threshold: float
    load: Callable[[], Answerer]  # not timed; what it gives remembers no earlier text

    def run(self, records: Sequence[Record], at_least: float = 0) -> tuple[float, list[Prediction]]:
        """Questions a second, text in and answers out, and the answers.

        A pass that is too short to time is repeated, each time from a fresh load, until
        `at_least` seconds have gone by.
        """
        pairs = [(record.question, record.context) for record in records]
        began, passes = time.perf_counter(), []
        while True:
            answer = self.load()
            gc.collect()
            started = time.perf_counter()
            predictions = list(answer(pairs))
            passes.append(time.perf_counter() - started)
            if time.perf_counter() - began >= at_least:
                return len(pairs) / fmean(passes), predictions

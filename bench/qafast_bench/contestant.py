"""Something that answers questions, and how it is timed."""

import gc
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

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

    def run(self, records: Sequence[Record]) -> tuple[float, list[Prediction]]:
        """Questions a second, text in and answers out, and the answers."""
        answer = self.load()
        pairs = [(record.question, record.context) for record in records]
        gc.collect()
        started = time.perf_counter()
        predictions = list(answer(pairs))
        return len(pairs) / (time.perf_counter() - started), predictions

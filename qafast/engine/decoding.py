"""Start and end probabilities -> spans -> a prediction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from qafast.engine.family import Job, WindowScores
from qafast.engine.pooling import Reading, readings
from qafast.engine.separation import Span, separate_spans
from qafast.errors import OptionError
from qafast.prediction import Answer, Prediction


def check_threshold(threshold: object) -> float:
    if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise OptionError(f"threshold must be between 0 and 1, not {threshold!r}")
    return float(threshold)


@dataclass(frozen=True)
class Decoding:
    threshold: float
    top_k: int
    max_answer_tokens: int
    no_overlap: bool = False

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        for name in ("top_k", "max_answer_tokens"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < 1:
                raise OptionError(f"{name} must be a whole number, 1 or more, not {value!r}")

    @property
    def separates(self) -> bool:
        return self.no_overlap and self.top_k > 1


class Found(NamedTuple):
    """The best that one window offers to one job."""

    job: int
    no_answer: float
    spans: list[Span]
    reading: Reading | None  # to search again, where spans may not overlap


def best_spans(scores: WindowScores, decoding: Decoding) -> list[Found]:
    rows, _, length = scores.pointers.shape
    width = min(decoding.max_answer_tokens, length)
    sizes = np.array([len(window.offsets) for window in scores.windows])
    # A span that ends past its window gets a score below zero: its start is kept above zero.
    starts = scores.pointers[:, 0] + np.float32(1e-30)
    ends = np.full((rows, length + width - 1), -1, np.float32)
    np.copyto(ends[:, :length], scores.pointers[:, 1], where=np.arange(length) < sizes[:, None])
    shifted = np.ndarray((rows, width, length), np.float32, ends, 0, (ends.strides[0], 4, 4))
    products = (starts[:, None] * shifted).reshape(rows, -1)  # (rows, extra tokens * first token)

    if decoding.top_k == 1 or decoding.separates:
        chosen = products.argmax(1)[:, None].tolist()
    else:
        place = max(products.shape[1] - decoding.top_k, 0)
        floors = np.maximum(np.partition(products, place, axis=1)[:, place], 0)
        chosen = []
        for row, floor in zip(products, floors, strict=True):
            good = np.flatnonzero(row >= floor)  # ties are settled as argmax settles them
            chosen.append(good[np.argsort(-row[good], kind="stable")[: decoding.top_k]].tolist())

    found = []
    kept = list(readings(scores)) if decoding.separates else [None] * rows
    for number, (job, document, offsets) in enumerate(scores.windows):
        no_answer, spans = scores.no_answer.item(number), []
        for index in chosen[number]:
            extra, first = divmod(index, length)
            score = (1 - no_answer) * products.item(number, index)
            spans.append((-score, document, offsets.item(first, 0), offsets.item(first + extra, 1)))
        found.append(Found(job, no_answer, spans, kept[number]))
    return found


def predict(job: Job, windows: Sequence[Found], decoding: Decoding) -> Prediction:
    spans: Iterable[Span]
    if decoding.separates:
        read = [(window.spans[0], window.reading) for window in windows if window.reading]
        spans = separate_spans(read, decoding.max_answer_tokens)
    else:
        spans = windows[0].spans if len(windows) == 1 else _merge(windows)
    candidates: dict[tuple[int, int, int], Answer] = {}
    for cost, document, start, end in spans:
        if (document, start, end) not in candidates:  # overlapping windows find a span twice
            text = job.contexts[document][start:end]
            candidates[document, start, end] = Answer(text, start, end, -cost, document)
            if len(candidates) == decoding.top_k:
                break
    best = list(candidates.values())
    no_answer = min([window.no_answer for window in windows], default=1.0)
    return Prediction(
        best[0] if best and no_answer <= decoding.threshold else None, best, no_answer
    )


def _merge(windows: Sequence[Found]) -> list[Span]:
    """Best first. Equal scores go by rank in their window, so the order is the same for any k."""
    ranked = [(span[0], rank, span) for w in windows for rank, span in enumerate(w.spans)]
    return [span for _, _, span in sorted(ranked)]

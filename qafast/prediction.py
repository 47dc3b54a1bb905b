"""What a `Reader` returns."""

from dataclasses import dataclass

from qafast.errors import QAFastError


@dataclass(frozen=True, slots=True)
class Answer:
    """`text` is `context[start:end]`, in the context whose index is `document`."""

    text: str
    start: int
    end: int
    score: float
    document: int = 0


@dataclass(frozen=True, slots=True)
class Prediction:
    answer: Answer | None
    candidates: list[Answer]  # the best spans, best first, also where there is no answer
    no_answer_score: float
    error: QAFastError | None = None

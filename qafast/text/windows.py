"""A long context -> overlapping windows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lengths:
    """In tokens."""

    window: int
    overlap: int
    question: int
    answer: int

    def __post_init__(self) -> None:
        if min(self.question, self.answer) < 1:
            raise ValueError("question and answer must be 1 or more")
        if not self.answer < self.overlap < self.window:
            raise ValueError("overlap must be more than answer, and less than window")


def windows(tokens: int, longest: int, overlap: int) -> list[tuple[int, int]]:
    """The start and stop of the fewest windows that cover every token, all of one length."""
    if tokens <= longest:
        return [(0, tokens)] if tokens else []
    count = -(-(tokens - overlap) // (longest - overlap))
    length = -(-(tokens + (count - 1) * overlap) // count)
    starts = ((tokens - length) * number // (count - 1) for number in range(count))
    return [(start, start + length) for start in starts]

"""A long context -> overlapping windows."""


def windows(tokens: int, longest: int, overlap: int) -> list[tuple[int, int]]:
    """The start and stop of the fewest windows that cover every token, all of one length."""
    if tokens <= longest:
        return [(0, tokens)] if tokens else []
    count = -(-(tokens - overlap) // (longest - overlap))
    length = -(-(tokens + (count - 1) * overlap) // count)
    starts = ((tokens - length) * number // (count - 1) for number in range(count))
    return [(start, start + length) for start in starts]

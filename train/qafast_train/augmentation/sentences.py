"""A passage's sentences, and the passage without some of them."""

import re
from collections.abc import Sequence
from itertools import pairwise

# After a full stop that does not end an initial or a title, or at a line that starts afresh.
_BREAK = re.compile(
    r"""(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bNo\.)(?:(?<=[.!?;])|(?<=[.!?]["”)]))"""
    r"""\s+(?=["“(]?[A-Z\d])|(?<=[.!?])(?<!\.\w\.)\s+(?=[a-z]{2})|\n(?=[^a-z\s])"""
)


def sentences(context: str) -> list[str]:
    """Joined, they are the context."""
    starts = [0, *(found.end() for found in _BREAK.finditer(context)), len(context)]
    return [context[start:stop] for start, stop in pairwise(starts)]


def without_sentences_of(context: str, answers: Sequence[str]) -> str | None:
    """None where nothing is left, or an answer that crosses a break would stay in part."""
    whole = re.compile("|".join(rf"(?<!\w){re.escape(answer)}(?!\w)" for answer in answers), re.I)
    parts = sentences(context)
    kept = [part for part in parts if not whole.search(part)]
    return ("".join(kept).strip() or None) if len(kept) < len(parts) else None

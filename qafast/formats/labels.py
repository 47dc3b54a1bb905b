"""Where a gold answer stands in its context."""

import re

from qafast.formats.records import Label

_INSIDE_WORD = re.compile(r"\w\w")


def locate(context: str, label: Label) -> int | None:
    """Where the label's text starts: at its stated offset, or else at the nearest occurrence.

    An occurrence inside a longer word, as of "12" in "1812", is the last resort.
    """
    text, near = label.text.strip(), max(label.start or 0, 0)
    if label.start is not None and context.startswith(text, near):
        return near

    def cost(match: re.Match[str]) -> tuple[bool, int]:
        start, end = match.span()
        cut = any(at and _INSIDE_WORD.match(context, at - 1) for at in (start, end))
        return cut, abs(start - near)

    best = min(re.finditer(re.escape(text), context), key=cost, default=None)
    return best.start() if best else None

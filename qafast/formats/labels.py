"""Where a gold answer stands in its context."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from qafast.formats.records import Label

_JOINED = re.compile(r"(?<=\w)\w")
_INSIDE_WORD = re.compile(r"(?<=[^\W\d_])[^\W\d_]|(?<=\d)[.,]?\d|(?<=\d[.,])\d")
_APART = re.compile(r"\d\s+(?=\d)")  # "1 5" is not 15
_SOLID = re.compile(r"[^\s\u200b\u2060\ufeff]")
_TYPED = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------")
_WORD = re.compile(r"\w{3,}")
_AROUND, _COMPARED = 60, 100  # characters, and occurrences

_Span = tuple[int, int]


class Place(NamedTuple):
    start: int
    end: int
    ambiguous: bool = False  # it is one of several, and the label has no offset to choose by


def locate(context: str, label: Label, question: str = "") -> Place | None:
    """At the label's offset, or else at the nearest occurrence of its text.

    With no offset, it is the occurrence that has most of the question's words around it. Only an
    offset can vouch for one inside a longer word, as "12" is in "1812".
    """
    text, near = label.text.strip(), max(label.start or 0, 0)
    if label.start is not None and context.startswith(text, near):
        return Place(near, near + len(text))
    found = _occurrences(context, text)
    if label.start is not None:
        found = found or list(_exact(context, text))
        return Place(*min(found, key=lambda span: abs(span[0] - near))) if found else None
    asked = set(_WORD.findall(question.lower()))

    def shared(span: _Span) -> int:
        around = context[max(span[0] - _AROUND, 0) : span[1] + _AROUND]
        return len(asked.intersection(_WORD.findall(around.lower())))

    return Place(*max(islice(found, _COMPARED), key=shared), len(found) > 1) if found else None


def _occurrences(context: str, text: str) -> list[_Span]:
    for search in _exact, _as_typed, _zero_padded:
        if whole := [s for s in search(context, text) if not _cuts(_INSIDE_WORD, context, s)]:
            return [span for span in whole if not _cuts(_JOINED, context, span)] or whole
    return []


def _cuts(rule: re.Pattern[str], context: str, span: _Span) -> bool:
    return any(rule.match(context, at) for at in span)


def _exact(context: str, text: str) -> Iterator[_Span]:
    return (match.span() for match in re.finditer(re.escape(text), context))


def _as_typed(context: str, text: str) -> Iterator[_Span]:
    """Whatever the case, the spaces, and the style of quotes and dashes."""
    (letters, places), (wanted, _) = _squeezed(context), _squeezed(text)
    for start, end in _exact(letters, wanted) if wanted else ():
        span = places[start], places[end - 1] + 1
        if len(_APART.findall(context, *span)) == len(_APART.findall(text)):
            yield span


def _zero_padded(context: str, text: str) -> Iterator[_Span]:
    """A spreadsheet turns 00123 into 123 and 12.50 into 12.5, and pandas 7 into 7.0."""
    if re.fullmatch(r"\d+(\.\d+)?", text):
        text = re.sub(r"\.0+$", "", text)
        pattern = r"(?<!\d)0*" + re.escape(text) + ("0*" if "." in text else r"(\.0+)?")
        yield from (match.span() for match in re.finditer(pattern, context))


@lru_cache(2)  # a context, from one of its labels to the next
def _squeezed(text: str) -> tuple[str, list[int]]:
    """Its folded characters without the white space, and the place of each."""
    places = [m.start() for m in _SOLID.finditer(text) for _ in m[0].casefold()]
    return "".join(_SOLID.findall(text)).casefold().translate(_TYPED), places

"""An error's context, cut into pieces that say which answers cover them."""

from itertools import pairwise
from typing import NamedTuple

from qafast.formats.labels import locate
from qafast.formats.records import Given, Label, Record
from qafast.scoring.metrics import grade

_AROUND = 600  # characters that are kept at each end of a long piece


class Piece(NamedTuple):
    text: str
    gold: bool
    predicted: bool


def excerpt(record: Record, given: Given | None) -> list[Piece]:
    """Marks the gold answer that is nearest to the prediction, and leaves out far-off text."""
    context, text = record.context, given.text if given else ""
    label = max(record.labels or (), key=lambda label: grade(text, [label.text])[1], default=None)
    gold, predicted = _place(context, label) if label else range(0), range(0)
    if given and text.strip():
        start = given.start if given.start is not None else gold.start
        predicted = _place(context, Label(text, start))
    cuts = sorted({0, gold.start, gold.stop, predicted.start, predicted.stop, len(context)})
    return [
        Piece(_shortened(context, start, stop), start in gold, start in predicted)
        for start, stop in pairwise(cuts)
    ]


def _place(context: str, label: Label) -> range:
    place = locate(context, label)
    return range(place.start, place.end) if place else range(0)


def _shortened(context: str, start: int, stop: int) -> str:
    if stop - start <= 3 * _AROUND:
        return context[start:stop]
    return f"{context[start : start + _AROUND]} […] {context[stop - _AROUND : stop]}"

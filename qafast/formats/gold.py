"""A labelled file, with each answer found in its text."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qafast.errors import InputError
from qafast.formats.inputs import Questions
from qafast.formats.labels import locate
from qafast.formats.records import BadRecord, Label, Record
from qafast.formats.streams import name_of

log = logging.getLogger("qafast")
_NAMED = {"unreadable": 10, "not_in_text": 5, "ambiguous": 5}
_FAULTS = {"not_in_text": "is not in the text", "ambiguous": "is in the text more than once"}


class Gold:
    """The readable records. The others are logged, counted and left out.

    A label with no offset gets one, and the text's own spelling. With `optional`, a record may
    have no labels at all, which is not the same as having no answer.
    """

    def __init__(self, path: Path, optional: bool = False) -> None:
        self._name = name_of(path)
        self._questions = Questions(path, labelled="optional" if optional else True)
        self.counts = Counter(dict.fromkeys(_NAMED, 0))

    @property
    def unreadable(self) -> int:
        return self.counts["unreadable"]

    def __iter__(self) -> Iterator[Record]:
        readable = False
        for record in self._questions:
            if isinstance(record, BadRecord):
                self._count("unreadable", f"{record.place}: {record.cause}")
            else:
                readable = True
                yield self._located(record) if record.labels else record
        if not readable:
            raise InputError(f"{self._name}: holds no labelled question that can be read")
        if self.unreadable > _NAMED["unreadable"]:
            log.warning(f"{self._name}: rows that cannot be read: {self.unreadable:,}")
        for kind, fault in _FAULTS.items():
            if self.counts[kind]:
                log.warning(f"{self._name}: rows whose answer {fault}: {self.counts[kind]:,}")

    def _located(self, record: Record) -> Record:
        context, given = record.context, record.labels or ()
        places = [locate(context, label, record.question) for label in given]
        first = next(filter(None, places), None)
        if not first or first.ambiguous:
            kind = "ambiguous" if first else "not_in_text"
            self._count(kind, f"{record.place}: the answer {given[0].text!r:.60} {_FAULTS[kind]}")
        labels = tuple(
            Label(context[at.start : at.end], at.start) if at and label.start is None else label
            for label, at in zip(given, places, strict=True)
        )
        return record if labels == given else replace(record, labels=labels)

    def _count(self, kind: str, message: str) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= _NAMED[kind]:
            log.warning(message)

"""Huang's method: take the answer out of a passage, or append another passage to it."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from qafast.errors import InputError, OptionError
from qafast.formats.records import Record
from qafast.formats.squad import write_labelled
from qafast.formats.streams import name_of
from qafast.limits import MAX_CONTEXT_CHARACTERS
from qafast_train.augmentation.examples import Examples, create_output
from qafast_train.augmentation.removal import without_answers

_REMOVED, _APPENDED = "-mix-removed", "-mix-appended"
_DRAWS = 20  # to find a passage to append


@dataclass(frozen=True)
class Shares:
    unanswerable: float = 0.5  # of the questions; the others get a passage appended
    drop: float = 0.1  # of the other words of a passage that loses its answer

    def __post_init__(self) -> None:
        if not (0 <= self.unanswerable <= 1 and 0 <= self.drop < 1):
            raise OptionError("a share is from 0 to 1, and that of dropped words is under 1")


@dataclass(frozen=True)
class Mixed:
    removed: int
    appended: int
    skipped: int
    unreadable: int


def mix_file(
    source: Path,
    output: Path,
    shares: Shares | None = None,
    seed: int = 0,
    questions: int | None = None,
) -> Mixed:
    """Writes one new example for each answerable question, or for a sample of them."""
    with create_output(output, source) as file:
        examples, counts = Examples.read(source), Counter[str]()
        mixer = Mixer(examples.records, shares or Shares(), seed)
        answerable = replace(examples, records=[r for r in examples.records if r.labels])
        if not answerable.records:
            raise InputError(f"{name_of(source)}: holds no question with an answer")

        def made() -> Iterator[Record]:
            for new in map(mixer, answerable.sample(questions, seed)):
                counts["skipped" if not new else "appended" if new.labels else "removed"] += 1
                if new:
                    yield new

        write_labelled(file, made())
        if counts["skipped"] == counts.total():
            raise InputError(f"{name_of(source)}: its passages are too few or too short to mix")
    skipped = counts["skipped"] + examples.unusable
    return Mixed(counts["removed"], counts["appended"], skipped, examples.unreadable)


def is_mixed(record: Record) -> bool:
    return any(mark in str(record.id) for mark in (_REMOVED, _APPENDED))


class Mixer:
    def __init__(self, records: list[Record], shares: Shares, seed: int) -> None:
        self._shares, self._rng = shares, random.Random(f"mix {seed}")
        self._passages = list(dict.fromkeys(record.context for record in records))
        self._span_only = all(record.labels or record.span_only for record in records)

    def __call__(self, record: Record) -> Record | None:
        answers = [label.text for label in record.labels or ()]
        if self._rng.random() < self._shares.unanswerable:
            context = without_answers(record.context, answers, self._shares.drop, self._rng)
            record = replace(record, id=f"{record.id}{_REMOVED}", labels=())
        else:
            context = self._appended(record.context, answers)
            record = replace(record, id=f"{record.id}{_APPENDED}")
        return replace(record, context=context, span_only=self._span_only) if context else None

    def _appended(self, context: str, answers: list[str]) -> str | None:
        """A passage that held the answer would be a right answer that is labelled wrong."""
        folded = [answer.casefold() for answer in answers]
        for _ in range(_DRAWS):
            other = self._rng.choice(self._passages)
            fits = len(context) + len(other) < MAX_CONTEXT_CHARACTERS
            if fits and not any(answer in other.casefold() for answer in folded):
                return f"{context} {other}"
        return None

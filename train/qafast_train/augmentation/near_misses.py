"""Questions that look as if their passage answered them. They have no labels: a teacher judges."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from qafast.errors import InputError
from qafast.formats.records import Record
from qafast.formats.squad import write_labelled
from qafast.formats.streams import name_of
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_train.augmentation.edits import Edits
from qafast_train.augmentation.examples import Examples, create_output
from qafast_train.augmentation.sentences import without_sentences_of

_MARK = "-near-"  # in an id, between the original's and the kind
# Each kind's odds of being tried first. One that fits few questions has more.
_ODDS = {
    **{"name": 5, "number": 8, "opposite": 12, "negation": 2.5, "word": 4, "splice": 3},
    **{"passage": 1, "sentence": 0.7},
}
_NEIGHBOURS = 30  # questions of a passage, or passages of an article, to choose among


@dataclass(frozen=True)
class NearMisses:
    kinds: Counter[str]
    skipped: int
    unreadable: int


def near_miss_file(
    source: Path, output: Path, seed: int = 0, questions: int | None = None
) -> NearMisses:
    """Writes one for each answerable question, or for a sample of them."""
    with create_output(output, source) as file:
        examples, kinds = Examples.read(source), Counter[str]()
        answerable = replace(examples, records=[r for r in examples.records if r.labels])
        maker = Maker(answerable.records, Vocabulary.load(BUNDLED_TABLE), seed)
        chosen = answerable.sample(questions, seed)

        def made() -> Iterator[Record]:
            for new in filter(None, map(maker, chosen)):
                kinds[str(new.id).rpartition(_MARK)[2]] += 1
                yield new

        write_labelled(file, made())
        if not kinds:
            raise InputError(f"{name_of(source)}: holds no answerable question that can be changed")
    return NearMisses(kinds, len(chosen) - kinds.total() + examples.unusable, examples.unreadable)


def original_of(id: str) -> str | None:
    """The id of the question that a near miss was made from. None for any other question."""
    original, mark, kind = id.rpartition(_MARK)
    return original if mark and kind in _ODDS else None


class Maker:
    def __init__(self, records: Sequence[Record], vocabulary: Vocabulary, seed: int) -> None:
        self._rng = random.Random(f"near {seed}")
        self._edits = Edits(vocabulary, (record.question for record in records), self._rng)
        self._asked: dict[str, list[str]] = defaultdict(list)
        self._articles: dict[str, list[str]] = defaultdict(list)
        for record in records:
            if record.title and record.context not in self._asked:
                self._articles[record.title].append(record.context)
            self._asked[record.context].append(record.question)

    def __call__(self, record: Record) -> Record | None:
        for kind in sorted(_ODDS, key=lambda kind: self._rng.expovariate(_ODDS[kind])):
            question, context = self._changed(kind, record)
            if question and context and (question, context) != (record.question, record.context):
                id = f"{record.id}{_MARK}{kind}"
                return Record(id, record.place, question, context, None, record.title)
        return None

    def _changed(self, kind: str, record: Record) -> tuple[str | None, str | None]:
        question, context = record.question, record.context
        answers = [label.text for label in record.labels or ()]
        if kind == "sentence":
            return question, without_sentences_of(context, answers)
        if kind == "passage":
            others = [p for p in self._some(self._articles[record.title]) if answers[0] not in p]
            asked = _words(question)
            return question, max(others, key=lambda p: len(asked & _words(p)), default=None)
        if kind == "splice":
            return self._edits.splice(question, self._some(self._asked[context])), context
        return getattr(self._edits, kind)(question, context), context

    def _some(self, texts: list[str]) -> list[str]:
        return self._rng.sample(texts, min(len(texts), _NEIGHBOURS))


@lru_cache(256)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w{4,}", text.lower()))

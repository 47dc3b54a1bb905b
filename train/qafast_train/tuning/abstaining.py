"""Examples that keep a model able to abstain, made without the data that it first learned from.

Trained on answers alone, a model learns that this kind of text always has one. So it is shown the
user's questions on texts that lack the answer, and general questions that it must go on answering
as it did before.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from qafast.formats.gold import Gold
from qafast.formats.records import Label, Record
from qafast.reader import Reader
from qafast.text.vocabulary import Vocabulary
from qafast_train.augmentation.near_misses import Maker
from qafast_train.augmentation.sentences import sentences, without_sentences_of
from qafast_train.teaching.verdicts import SPANS, Verdict, key_of

REHEARSAL = Path(__file__).with_name("rehearsal.json")
_ENOUGH = 0.15  # a share of unanswerable questions that needs no more
_REMOVED, _SHORTENED, _ELSEWHERE = 0.5, 0.25, 0.15  # for each question
_NEAR_MISSES = 4  # for each general question


def counterexamples(records: Sequence[Record], seed: int) -> Iterator[Record]:
    """A text without the answer's sentence, or without another, so that brevity is no clue."""
    labelled, rng = [r for r in records if r.labels is not None], random.Random(f"lack {seed}")
    if sum(not record.labels for record in labelled) >= _ENOUGH * len(labelled):
        return
    general = [record.context for record in Gold(REHEARSAL)]
    for record in labelled:
        answers, draw = [label.text for label in record.labels or ()], rng.random()
        if not answers or answers[0] not in record.context:
            continue
        if draw < _REMOVED and (lacking := without_sentences_of(record.context, answers)):
            yield replace(record, context=lacking, labels=())
        elif draw >= 1 - _SHORTENED and (shorter := _shortened(record, rng)):
            yield shorter
        if rng.random() < _ELSEWHERE:
            yield replace(record, context=rng.choice(general), labels=None)


def general_questions(vocabulary: Vocabulary, seed: int) -> list[Record]:
    records = list(Gold(REHEARSAL))
    near_miss = Maker(records, vocabulary, seed)
    return [*records, *filter(None, map(near_miss, records * _NEAR_MISSES))]


def own_verdicts(model: str, records: Sequence[Record], threads: int) -> dict[bytes, Verdict]:
    pairs = ((record.question, record.context) for record in records)
    said = Reader(model, threads=threads).predict(pairs, top_k=SPANS, errors="yield")
    return {key_of(r): Verdict.of(p, p.no_answer_score) for r, p in zip(records, said, strict=True)}


def _shortened(record: Record, rng: random.Random) -> Record | None:
    label, parts = (record.labels or ())[0], sentences(record.context)
    gone = rng.randrange(len(parts))
    start, stop = len("".join(parts[:gone])), len("".join(parts[: gone + 1]))
    if label.start is None or (start < label.start + len(label.text) and label.start < stop):
        return None
    moved = Label(label.text, label.start - (stop - start) * (start <= label.start))
    return replace(record, context=record.context[:start] + record.context[stop:], labels=(moved,))

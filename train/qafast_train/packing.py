"""Labelled files -> a pack."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from qafast.errors import InputError
from qafast.files import sha256
from qafast.formats.labels import locate
from qafast.formats.records import Label, Record
from qafast.formats.streams import STANDARD
from qafast.limits import MAX_QUESTION_CHARACTERS, check_context, check_question
from qafast.scoring.evaluation import Gold
from qafast.text import words
from qafast.text.tokenizer import Tokenizer, Tokens
from qafast.text.words import Words
from qafast_train.augmentation.mix import is_mixed
from qafast_train.pack import Pack, Source

log = logging.getLogger("qafast")


def build_pack(paths: Sequence[Path]) -> Pack:
    if STANDARD in paths:
        raise InputError("training data must be a file, not standard input")
    packer, sources = _Packer(), []
    for origin, path in enumerate(paths):
        gold = Gold(path)
        counts = packer.add(gold, origin)
        counts["skipped"] += gold.unreadable
        source = _source(path.name, sha256(path), counts)
        log.info(
            f"{path}: {source.questions:,} questions, {source.unanswerable:,} unanswerable; "
            f"{source.repaired:,} offsets repaired, {source.skipped:,} questions skipped"
        )
        sources.append(source)
    return packer.pack(sources)


def pack_records(records: Iterable[Record]) -> Pack:
    packer = _Packer()
    return packer.pack([_source("the questions", "", packer.add(records, 0))])


class _Packer:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer()
        self._passages: dict[str, tuple[int, Tokens]] = {}
        self._titles: dict[str, int] = {}
        self._topics: list[int] = []
        self._questions: list[Words] = []
        self._mixed: list[bool] = []
        self._rows: list[tuple[int, int, int, int]] = []

    def add(self, records: Iterable[Record], origin: int) -> Counter[str]:
        counts: Counter[str] = Counter()
        passages, titles = self._passages, self._titles
        for record in records:
            try:
                question = check_question(record.question)
                context = check_context(record.context)
            except InputError:
                counts["skipped"] += 1
                continue
            if context not in passages:
                passages[context] = len(passages), self._tokenizer(context)
                self._topics.append(titles.setdefault(record.title or context, len(titles)))
            passage, tokens = passages[context]
            span, moved = _first_span(context, tokens, record.labels or ())
            if not len(tokens) or (record.labels and span[0] < 0):
                counts["skipped"] += 1
                continue
            counts.update(questions=1, unanswerable=not record.labels, repaired=moved)
            counts["span_only"] += record.span_only
            self._questions.append(self._tokenizer.question(question, MAX_QUESTION_CHARACTERS))
            self._mixed.append(is_mixed(record))
            self._rows.append((passage, *span, origin))
        return counts

    def pack(self, sources: list[Source]) -> Pack:
        texts = [*(tokens.words for _, tokens in self._passages.values()), *self._questions]
        everything = np.concatenate(texts)
        shapes = words.as_bytes(everything)[:, words.SHAPE]
        _, first, indexes = np.unique(
            everything[:, words.KEY] ^ shapes, return_index=True, return_inverse=True
        )
        table = np.array(self._rows, np.int32)
        return Pack(
            sources=sources,
            words=everything[first],
            tokens=indexes.astype(np.int32),
            bounds=np.cumsum([0, *map(len, texts)]),
            topics=np.array(self._topics, np.int32),
            passages=table[:, 0],
            spans=table[:, 1:3],
            origins=table[:, 3],
            generic=np.array(self._generic()),
        )

    def _generic(self) -> list[bool]:
        """What `mix` made is counted apart: it asks each question again, of a changed passage."""
        wordings = [question[:, words.KEY].tobytes() for question in self._questions]
        asked = list(zip(wordings, self._mixed, self._rows, strict=True))
        uses = {(wording, mixed, passage) for wording, mixed, (passage, *_) in asked}
        places = Counter((wording, mixed) for wording, mixed, _ in uses)
        return [
            places[wording, mixed] > 1 or (mixed and first < 0)
            for wording, mixed, (_, first, *_) in asked
        ]


def _first_span(
    context: str, tokens: Tokens, labels: Sequence[Label]
) -> tuple[tuple[int, int], bool]:
    """The tokens that cover the first label that can be found, and whether it had to be moved."""
    for label in labels:
        start = locate(context, label)
        if start is not None:
            first = int(tokens.offsets[:, 1].searchsorted(start, "right"))
            last = int(tokens.offsets[:, 0].searchsorted(start + len(label.text.strip()))) - 1
            if first <= last:
                return (first, last), label.start not in (None, start)
    return (-1, -1), False


def _source(name: str, digest: str, counts: Counter[str]) -> Source:
    if not counts["questions"]:
        raise InputError(f"{name}: no question to train on ({counts['skipped']:,} skipped)")
    kinds = "questions", "unanswerable", "repaired", "skipped"
    questions, unanswerable, repaired, skipped = (int(counts[kind]) for kind in kinds)
    span_only = counts["span_only"] == questions
    return Source(name, digest, questions, unanswerable, repaired, skipped, span_only)

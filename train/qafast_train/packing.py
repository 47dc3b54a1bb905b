"""Labelled files -> a pack."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qafast.errors import InputError
from qafast.files import sha256
from qafast.formats.gold import Gold
from qafast.formats.labels import locate
from qafast.formats.records import Label, Record
from qafast.formats.streams import STANDARD
from qafast.limits import MAX_QUESTION_CHARACTERS, check_context, check_question
from qafast.text import words
from qafast.text.tokenizer import Tokenizer, Tokens
from qafast.text.words import Words
from qafast_train.augmentation.mix import is_mixed
from qafast_train.augmentation.near_misses import original_of
from qafast_train.pack import Pack, Source
from qafast_train.teaching.lessons import Lesson, Lessons, lesson_of
from qafast_train.teaching.teacher import Teacher
from qafast_train.teaching.verdicts import Verdict, key_of

log = logging.getLogger("qafast")
Verdicts = Mapping[bytes, Verdict]


class Material(NamedTuple):
    """One source of a pack."""

    name: str
    sha256: str
    records: Iterable[Record]


def build_pack(paths: Sequence[Path], teacher: Teacher | None = None) -> Pack:
    if STANDARD in paths:
        raise InputError("training data must be a file, not standard input")
    files = [Gold(path, optional=bool(teacher)) for path in paths]
    records: list[Iterable[Record]] = [list(file) if teacher else file for file in files]
    packer, sources = _Packer(teacher.verdicts(chain(*records)) if teacher else None), []
    for origin, path in enumerate(paths):
        if teacher and (bare := sum(record.labels is None for record in records[origin])):
            log.info(
                f'{path}: {bare:,} questions have no "answer" field, so the teacher labels them'
            )
        counts = packer.add(records[origin], origin)
        counts["skipped"] += files[origin].unreadable
        source = _source(path.name, sha256(path), counts)
        log.info(
            f"{path}: {source.questions:,} questions, {source.unanswerable:,} unanswerable; "
            f"{source.repaired:,} offsets repaired, {source.skipped:,} questions skipped"
        )
        sources.append(source)
    return packer.pack(sources)


def pack_records(records: Iterable[Record]) -> Pack:
    return pack_materials([Material("the questions", "", records)])


def pack_materials(materials: Sequence[Material], verdicts: Verdicts | None = None) -> Pack:
    packer = _Packer(verdicts)
    return packer.pack(
        [
            _source(name, digest, packer.add(records, origin))
            for origin, (name, digest, records) in enumerate(materials)
        ]
    )


class _Entry(NamedTuple):
    id: str
    question: Words
    passage: int
    span: tuple[int, int]
    origin: int
    mixed: bool
    labelled: bool
    lesson: Lesson | None

    @property
    def near(self) -> str | None:
        return original_of(self.id)


class _Packer:
    def __init__(self, verdicts: Verdicts | None) -> None:
        self._tokenizer, self._verdicts = Tokenizer(), verdicts
        self._passages: dict[str, tuple[int, Tokens]] = {}
        self._titles: dict[str, int] = {}
        self._topics: list[int] = []
        self._entries: list[_Entry] = []

    def add(self, records: Iterable[Record], origin: int) -> Counter[str]:
        counts: Counter[str] = Counter()
        for record in records:
            counts.update(self._add(record, origin) or {"skipped": 1})
        return counts

    def _add(self, record: Record, origin: int) -> dict[str, int] | None:
        verdict = self._verdicts.get(key_of(record)) if self._verdicts else None
        labelled = record.labels is not None or self._verdicts is None
        try:
            question, context = check_question(record.question), check_context(record.context)
        except InputError:
            return None
        if not (labelled or verdict):
            return None
        passages, titles = self._passages, self._titles
        if context not in passages:
            passages[context] = len(passages), self._tokenizer(context)
            self._topics.append(titles.setdefault(record.title or context, len(titles)))
        passage, tokens = passages[context]
        span, moved = _first_span(context, tokens, record.labels or ())
        lesson = lesson_of(verdict, tokens.offsets) if verdict else None
        if not len(tokens) or (record.labels and span[0] < 0) or not (labelled or lesson):
            return None
        span = lesson.span if lesson and not labelled else span
        asked = self._tokenizer.question(question, MAX_QUESTION_CHARACTERS)
        self._entries.append(
            _Entry(str(record.id), asked, passage, span, origin, is_mixed(record), labelled, lesson)
        )
        kinds = {"unanswerable": span[0] < 0, "repaired": moved, "span_only": record.span_only}
        return {"questions": 1, "taught": bool(lesson), **kinds}

    def pack(self, sources: list[Source]) -> Pack:
        entries, passages = self._entries, self._passages.values()
        texts = [*(tokens.words for _, tokens in passages), *(entry.question for entry in entries)]
        everything = np.concatenate(texts)
        shapes = words.as_bytes(everything)[:, words.SHAPE]
        _, first, indexes = np.unique(
            everything[:, words.KEY] ^ shapes, return_index=True, return_inverse=True
        )
        table = np.array(
            [(entry.passage, *entry.span, entry.origin) for entry in entries], np.int32
        )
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
            lessons=self._lessons(),
        )

    def _generic(self) -> list[bool]:
        """What `augment` made is counted apart: it asks each question again, of another passage."""
        entries = self._entries
        asked = [
            (e.question[:, words.KEY].tobytes(), e.mixed or e.near is not None) for e in entries
        ]
        uses = {(wording, entry.passage) for wording, entry in zip(asked, entries, strict=True)}
        places = Counter(wording for wording, _ in uses)
        return [
            places[wording] > 1 or (entry.mixed and entry.span[0] < 0)
            for wording, entry in zip(asked, entries, strict=True)
        ]

    def _lessons(self) -> Lessons | None:
        entries = self._entries
        if not any(entry.lesson for entry in entries):
            return None
        missed = {(entry.near, entry.passage) for entry in entries if entry.span[0] < 0}

        def standing(entry: _Entry) -> int:
            if entry.near is not None and not entry.labelled and entry.span[0] >= 0:
                return -1  # the teacher may just have overlooked the change
            return int((entry.id, entry.passage) in missed)  # the pair shows what matters

        return Lessons.of(
            [entry.lesson for entry in entries],
            [entry.labelled for entry in entries],
            list(map(standing, entries)),
        )


def _first_span(
    context: str, tokens: Tokens, labels: Sequence[Label]
) -> tuple[tuple[int, int], bool]:
    """The tokens that cover the first label that can be found, and whether it had to be moved."""
    for label in labels:
        if place := locate(context, label):
            start, end, _ = place
            first = int(tokens.offsets[:, 1].searchsorted(start, "right"))
            last = int(tokens.offsets[:, 0].searchsorted(end)) - 1
            if first <= last:
                return (first, last), label.start not in (None, start)
    return (-1, -1), False


def _source(name: str, digest: str, counts: Counter[str]) -> Source:
    if not counts["questions"]:
        raise InputError(f"{name}: no question to train on ({counts['skipped']:,} skipped)")
    kinds = "questions", "unanswerable", "repaired", "skipped"
    questions, unanswerable, repaired, skipped = (int(counts[kind]) for kind in kinds)
    span_only = counts["span_only"] == questions
    return Source(
        name, digest, questions, unanswerable, repaired, skipped, span_only, counts["taught"]
    )

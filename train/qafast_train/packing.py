"""Labelled files -> a pack."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from qafast.errors import InputError
from qafast.files import sha256
from qafast.formats.records import Label, Record
from qafast.formats.streams import STANDARD
from qafast.limits import MAX_QUESTION_CHARACTERS, check_context, check_question
from qafast.scoring.evaluation import Gold
from qafast.text import words
from qafast.text.tokenizer import Tokenizer, Tokens
from qafast.text.words import Words
from qafast_train.pack import Pack, Source

log = logging.getLogger("qafast")
_INSIDE_WORD = re.compile(r"\w\w")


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
            self._questions.append(self._tokenizer.question(question, MAX_QUESTION_CHARACTERS))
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
        wordings = [question[:, words.KEY].tobytes() for question in self._questions]
        places = Counter(
            wording for wording, _ in set(zip(wordings, table[:, 0].tolist(), strict=True))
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
            generic=np.array([places[wording] > 1 for wording in wordings]),
        )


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
    return Source(name, digest, *(int(counts[kind]) for kind in kinds))

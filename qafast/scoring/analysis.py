"""Where a system does well and badly, and what kinds of error it makes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from qafast.formats.records import Given, Record
from qafast.scoring.metrics import normalize
from qafast.scoring.scores import Mark, Scores, mark, summarize

MISSING = "no prediction"
CLASSES = {
    "too much": "The answer holds a gold one, and more.",
    "not enough": "The answer is part of a gold one.",
    "wrong": "Any other answer to a question that has one.",
    "missed": "No answer, where there is one.",
    "invented": "An answer, where there is none.",
    MISSING: "The question failed, or is not in the file of predictions.",
}
KEPT_ERRORS = 10_000
_WORDS = "what", "who", "how", "when", "where", "which", "why", "other"
_QUESTION_WORD = re.compile(r"\b(?:(what|how|when|where|which|why)|(who)(?:m|se)?)\b")
_LENGTHS = {"1": 1, "2": 2, "3": 3, "4-5": 5, "6-9": 9}  # the most words in each
_LONG, _NONE = "10+", "no answer"


class Error(NamedTuple):
    record: Record
    given: Given | None
    kind: str
    f1: float


class Analysis:
    """Holds no text, unless it is to keep errors."""

    def __init__(self, keep_errors: bool = False) -> None:
        self.marks: list[Mark] = []
        self.classes: Counter[str] = Counter()
        self.errors: list[Error] = []
        self.answer_scores: list[tuple[float, bool]] = []  # and whether the answer was exact
        self.no_answer_scores: list[tuple[float, bool]] = []  # and whether there was none
        self._room = KEPT_ERRORS * keep_errors
        self._words: dict[str, list[Mark]] = defaultdict(list)
        self._lengths: dict[str, list[Mark]] = defaultdict(list)
        self._articles: dict[str, list[Mark]] = defaultdict(list)

    def add(self, record: Record, given: Given | None) -> None:
        marked = mark(record, given.text if given else None)
        golds = [label.text for label in record.labels or ()]
        self.marks.append(marked)
        self._words[question_word(record.question)].append(marked)
        self._lengths[_length(golds)].append(marked)
        self._articles[record.title].append(marked)
        if given and given.text and given.score is not None:
            self.answer_scores.append((given.score, bool(marked.exact)))
        if given and given.no_answer_score is not None:
            self.no_answer_scores.append((given.no_answer_score, not golds))
        if not marked.exact:
            kind = error_class(given.text, golds) if given else MISSING
            self.classes[kind] += 1
            if len(self.errors) < self._room:
                self.errors.append(Error(record, given, kind, marked.f1))

    def overall(self) -> dict[str, Scores]:
        groups = defaultdict(list, all=self.marks)
        for marked in self.marks:
            groups["answerable" if marked.answerable else "unanswerable"].append(marked)
        return _table(groups, ["all", "answerable", "unanswerable"])

    def by_question_word(self) -> dict[str, Scores]:
        return _table(self._words, _WORDS)

    def by_answer_length(self) -> dict[str, Scores]:
        return _table(self._lengths, [*_LENGTHS, _LONG, _NONE])

    def by_article(self) -> dict[str, Scores]:
        """Worst first."""
        table = _table(self._articles, self._articles)
        return dict(sorted(table.items(), key=lambda row: row[1]["f1"]))

    def by_class(self) -> dict[str, int]:
        listed = (kind for kind in CLASSES if kind != MISSING or self.classes[kind])
        return {kind: self.classes[kind] for kind in listed}


def question_word(question: str) -> str:
    """The first in the question. "Whom" and "whose" count as "who"."""
    found = _QUESTION_WORD.search(question.lower())
    return (found[1] or found[2]) if found else "other"


def error_class(answer: str, golds: Sequence[str]) -> str:
    """For an answer that is not exact. Words are compared as the scores compare them."""
    given, wanted = _spaced(answer), [gold for gold in map(_spaced, golds) if gold.strip()]
    if not wanted:
        return "invented"
    if not answer:
        return "missed"
    if any(gold in given for gold in wanted):
        return "too much"
    return "not enough" if any(given in gold for gold in wanted) else "wrong"


def _spaced(text: str) -> str:
    return f" {' '.join(normalize(text))} "


def _length(golds: Sequence[str]) -> str:
    if not golds:
        return _NONE
    words = len(golds[0].split())
    return next((name for name, most in _LENGTHS.items() if words <= most), _LONG)


def _table(groups: Mapping[str, list[Mark]], order: Iterable[str]) -> dict[str, Scores]:
    return {name: summarize(groups[name]) for name in order if name in groups}

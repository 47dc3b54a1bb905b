"""A baseline that learns nothing: the words that stand closest among the question's own."""

import re
from collections import Counter
from collections.abc import Iterable
from math import log
from statistics import fmean

from qafast.formats.records import Record
from qafast.scoring.scores import mark

_WORD = re.compile(r"\w+(?:[-.,]\w+)*|\S")
_REACH, _LONGEST = 12, 4  # words
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been but by for from had has have he her his in is it its not of "
        "on or s she that the their they this to was were which who with",
    )
)


def overlap_answer(question: str, context: str) -> str:
    """A short run of words that the question lacks, scored by the question's words near it.

    A word counts for more the nearer it is, and the less often the context has it.
    """
    found = list(_WORD.finditer(context))
    words, asked = [match[0].lower() for match in found], set(_WORD.findall(question.lower()))
    counts = Counter(words)
    content = {word for word in words if word[0].isalnum()} - _FILLERS
    shared, others = content & asked, content - asked
    weights = [log(1 + 1 / counts[word]) if word in shared else 0 for word in words]
    fresh = [word in others for word in words] + [False]
    best = 0.0, ""
    for first in range(len(words)):
        if fresh[first] and not fresh[first - 1]:
            stop = min(fresh.index(False, first), first + _LONGEST)
            sides = weights[max(first - _REACH, 0) : first][::-1], weights[stop : stop + _REACH]
            score = sum(w * (1 - gap / _REACH) for side in sides for gap, w in enumerate(side))
            if score > best[0]:
                best = score, context[found[first].start() : found[stop - 1].end()]
    return best[1]


def overlap_span_f1(records: Iterable[Record]) -> float:
    answerable = (record for record in records if record.labels)
    return 100 * fmean(mark(r, overlap_answer(r.question, r.context)).f1 for r in answerable)

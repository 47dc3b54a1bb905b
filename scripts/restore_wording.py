"""Moves the wording of translated, unanswerable questions back towards their originals'.

A round trip through another language replaces words that a question shared with its passage. So a
model learns that a question which shares many is answerable. Where both wordings of the answerable
questions are known, they show which replacements the translator makes, and so how to undo them.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import typer

from qafast.cli import run_app
from qafast.files import check_not_input
from qafast.formats.gold import Gold
from qafast.formats.records import Record
from qafast.formats.squad import write_labelled
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_train.augmentation.examples import create_output

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_WORD = re.compile(r"\w{4,}")
_FUNCTION_WORDS = frozenset(Vocabulary.load(BUNDLED_TABLE).words[:200])


class Pair(NamedTuple):
    translated: list[str]
    original: list[str]
    context: str


class Swap(NamedTuple):
    """It is only ever to a word of the passage, from one that the passage lacks."""

    old: str
    new: str


def pairs(originals: Sequence[Record], translated: Sequence[Record]) -> Iterator[Pair]:
    """The ids differ, so a question is known by its passage, its answer and its words."""
    asked = defaultdict(list)
    for record in originals:
        if record.labels:
            asked[record.context, record.labels[0].text].append(_words(record.question))
    for record in translated:
        if record.labels and (options := asked.get((record.context, record.labels[0].text))):
            ours = _words(record.question)
            original = max(options, key=lambda theirs: len({*ours} & {*theirs}))
            yield Pair(ours, original, record.context)


def chances(known: Sequence[Pair]) -> dict[str, dict[str, float]]:
    """How often each swap was right, where it could be made."""
    right, possible = Counter[Swap](), Counter[Swap]()
    for ours, theirs, context in known:
        for change, i, j, k, m in SequenceMatcher(None, ours, theirs).get_opcodes():
            if change == "replace" and j - i == m - k:
                swaps = map(Swap, ours[i:j], theirs[k:m])
                right.update(s for s in swaps if s.old not in theirs and _fits(s, ours, context))
    by_old = defaultdict(list)
    for swap in right:
        by_old[swap.old].append(swap)
    for ours, _, context in known:
        possible.update(s for old in {*ours} for s in by_old[old] if _fits(s, ours, context))
    return {
        old: {swap.new: right[swap] / (possible[swap] + 0.5) for swap in swaps}
        for old, swaps in by_old.items()
    }


def restored(record: Record, table: dict[str, dict[str, float]], rng: random.Random) -> Record:
    asked = _words(record.question)

    def word(found: re.Match[str]) -> str:
        old = found[0].lower()
        odds = {
            new: chance
            for new, chance in table.get(old, {}).items()
            if _fits(Swap(old, new), asked, record.context)
        }
        # Only swaps of one word for one were counted, and those are about half.
        if rng.random() < 2 * sum(odds.values()):
            return rng.choices(list(odds), list(odds.values()))[0]
        return found[0]

    return replace(record, id=f"{record.id}-restored", question=_WORD.sub(word, record.question))


def _fits(swap: Swap, question: list[str], context: str) -> bool:
    passage = _vocabulary(context)
    wanted = swap.new in passage and swap.old not in passage and swap.new not in question
    return wanted and _FUNCTION_WORDS.isdisjoint(swap)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@lru_cache(1)
def _vocabulary(context: str) -> frozenset[str]:
    return frozenset(_words(context))


@app.command(help=__doc__)
def main(originals: Path, translated: Path, output: Path) -> None:
    check_not_input(output, [originals])
    with create_output(output, translated) as file:
        records, rng = list(Gold(translated)), random.Random(0)
        table = chances(list(pairs(list(Gold(originals)), records)))
        write_labelled(file, (restored(r, table, rng) for r in records if not r.labels))


if __name__ == "__main__":
    run_app(app, "python scripts/restore_wording.py")

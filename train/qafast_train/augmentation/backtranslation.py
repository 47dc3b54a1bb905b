"""McAvity, Zhao and Zur's method: each question goes to another language and back."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from sacrebleu.metrics.bleu import BLEU

from qafast.errors import InputError, OptionError
from qafast.formats.records import Record
from qafast.formats.squad import write_labelled
from qafast.limits import MAX_QUESTION_CHARACTERS
from qafast_train.augmentation.examples import Examples, create_output
from qafast_train.augmentation.journal import Journal, journal_beside
from qafast_train.augmentation.routes import Route
from qafast_train.augmentation.translator import Translator
from qafast_train.compute import Compute

log = logging.getLogger("qafast")
Watcher = Callable[[float, str], None]  # takes the share that is done, and a status line
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Language:
    code: str
    kept: int
    unchanged: int
    empty: int
    bleu: float  # from 0 to 100: the mean over all round trips, the dropped ones included


@dataclass(frozen=True)
class Backtranslated:
    languages: list[Language]
    skipped: int
    unreadable: int


def backtranslate_file(
    source: Path,
    output: Path,
    routes: Sequence[Route],
    seed: int = 0,
    questions: int | None = None,
    batch_size: int = 32,
    compute: Compute | None = None,
    watcher: Watcher = lambda done, status: None,
) -> Backtranslated:
    """Every language gets the same questions. Call it again to resume."""
    compute = compute or Compute.choose()
    if not routes or batch_size < 1:
        raise OptionError("give one language or more, and a batch size of 1 or more")
    with journal_beside(output) as journal, create_output(output, source) as file:
        examples = Examples.read(source)
        records = examples.sample(questions, seed)
        asked = [_tidy(record.question) for record in records]
        results = []
        for number, route in enumerate(routes):
            for done in _translate(asked, route, journal, batch_size, compute):
                watcher((number + done) / len(routes), route.language)
            results.append(list(map(journal.trips(route).__getitem__, asked)))
        languages = [
            _summary(r.language, asked, new) for r, new in zip(routes, results, strict=True)
        ]
        if not any(language.kept for language in languages):
            raise InputError("every question came back empty or unchanged; check the prefixes")

        def made() -> Iterator[Record]:
            for record, *trips in zip(records, *results, strict=True):
                for route, new in zip(routes, trips, strict=True):
                    if _fate(record.question, new) == "kept":
                        yield replace(record, id=f"{record.id}-bt-{route.language}", question=new)

        write_labelled(file, made())
    return Backtranslated(languages, examples.unusable, examples.unreadable)


def _translate(
    asked: Sequence[str], route: Route, journal: Journal, batch_size: int, compute: Compute
) -> Iterator[float]:
    """Puts the round trips in the journal, and yields the share that is done."""
    distinct, known = sorted(dict.fromkeys(asked), key=len), journal.trips(route)
    left = [question for question in distinct if question not in known]
    log.info(
        f"{route.language}: {len(left):,} of {len(distinct):,} questions are left to translate"
    )
    if not left:
        return
    forward, backward = (Translator(*leg, compute) for leg in (route.forward, route.backward))
    for first in range(0, len(left), batch_size):
        batch = left[first : first + batch_size]
        results = backward(forward(batch, route.beams), route.beams)
        journal.add(route, zip(batch, results, strict=True))
        yield 1 - (len(left) - first - len(batch)) / len(distinct)


def _tidy(question: str) -> str:
    """On one line, and with no lone surrogate, which tokenizers refuse."""
    return " ".join(question.encode(errors="replace").decode().split())


def _fate(old: str, new: str) -> str:
    """A change of case, spacing or punctuation alone gives a model nothing new."""
    words = _WORD.findall(new.casefold())
    if not words or len(new) > MAX_QUESTION_CHARACTERS:
        return "empty"
    return "unchanged" if words == _WORD.findall(old.casefold()) else "kept"


def _summary(code: str, asked: Sequence[str], results: Sequence[str]) -> Language:
    metric, fates = BLEU(effective_order=True), list(map(_fate, asked, results))
    pairs = zip(asked, results, strict=True)
    bleu = fmean(metric.sentence_score(new, [old]).score for old, new in pairs)
    return Language(code, fates.count("kept"), fates.count("unchanged"), fates.count("empty"), bleu)

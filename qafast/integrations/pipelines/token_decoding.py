"""The old pipeline's choice of answers from a transformer's logits, which `Reader`'s is not.

It counts lengths in subwords, adds up the scores of candidates with the same text, and takes the
null token into each softmax.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from qafast.engine.family import Chunk, Job
from qafast.engine.plan import Plan, Planner
from qafast.engine.subword_family import SubwordFamily
from qafast.engine.transformer import Logits, Reach
from qafast.errors import OptionError
from qafast.integrations.pipelines.parameters import Parameters
from qafast.prediction import Answer, Prediction


class _Found(NamedTuple):
    document: int
    start: int  # of the window
    null: float
    spans: list[tuple[int, int, float]]


def token_planner(
    family: SubwordFamily, parameters: Parameters, threshold: float, tidy: bool
) -> Planner:
    reach = _reach(family, parameters, tidy)

    def plan(chunk: Chunk) -> Plan:
        jobs = chunk.jobs
        found: list[list[_Found]] = [[] for _ in jobs]

        def run(task: Callable[[], Sequence[Logits]]) -> None:
            for logits in task():
                found[logits.row.job].append(_best(logits, parameters))

        return Plan(
            [partial(run, task) for task in family.transformer.plan(chunk, reach)],
            lambda job: _predict(jobs[job], found[job], parameters.top_k, threshold),
        )

    return plan


def _reach(family: SubwordFamily, parameters: Parameters, tidy: bool) -> Reach:
    window = parameters.max_seq_len or family.lengths.window
    overlap = min(window // 2, 128) if parameters.doc_stride is None else parameters.doc_stride
    if overlap > window:
        raise OptionError(f"doc_stride ({overlap}) is more than max_seq_len ({window})")
    return Reach(
        min(window, family.transformer.framing.longest), overlap, parameters.max_question_len, tidy
    )


def _best(logits: Logits, parameters: Parameters) -> _Found:
    window, every = logits.row.window, np.column_stack([logits.null, logits.tokens])
    weights = np.exp(every - every.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    null, (starts, ends) = weights[:, 0].prod().item(), weights[:, 1:]

    first, extra = np.indices((len(window), min(parameters.max_answer_len, len(window))))
    inside = first + extra < len(window)
    first, last = first[inside], (first + extra)[inside]
    scores = starts[first] * ends[last]
    # Several spans of subwords become one of words, so more are kept than were asked for.
    kept = 2 * parameters.top_k + 10 if parameters.align_to_words else parameters.top_k
    chosen = np.argsort(-scores, kind="stable")[:kept]
    first, last = first[chosen], last[chosen]
    if parameters.align_to_words:
        first = window.words.searchsorted(window.words[first])
        last = window.words.searchsorted(window.words[last], "right") - 1
    columns = window.offsets[first, 0], window.offsets[last, 1], scores[chosen]
    spans = list(zip(*(column.tolist() for column in columns), strict=True))
    return _Found(logits.row.document, window.offsets.item(0), null, spans)


def _predict(job: Job, windows: Sequence[_Found], top_k: int, threshold: float) -> Prediction:
    answers: dict[tuple[int, str], Answer] = {}
    for document, _, _, spans in sorted(windows):
        for start, end, score in spans:
            if text := job.contexts[document][start:end]:
                same = answers.get((document, text.lower()), Answer(text, start, end, 0, document))
                answers[document, text.lower()] = replace(same, score=same.score + score)
    best = sorted(answers.values(), key=lambda answer: -answer.score)[:top_k]
    best = [replace(answer, score=min(answer.score, 1.0)) for answer in best]
    null = min([window.null for window in windows], default=1.0)
    # At the usual threshold, 0.5, the higher of the two scores wins.
    answered = best and null * (1 - threshold) <= best[0].score * threshold
    return Prediction(best[0] if answered else None, best, null)

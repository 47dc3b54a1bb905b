"""Models that read words. A window is tokenized and encoded once for all its questions."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.engine.batching import batches
from qafast.engine.family import Chunk, Task, Window, WindowScores
from qafast.text.batch import Batch, collate
from qafast.text.tokenizer import Tokenizer, Tokens
from qafast.text.vocabulary import Vocabulary
from qafast.text.windows import Lengths, windows
from qafast.text.words import Words

Network = Callable[[Batch[NDArray[Any]]], Sequence[NDArray[np.float32]]]
_Askers = list[tuple[int, int]]  # job and document

_SHARING = 4  # a window's questions stay together up to this many budgets


class _Shared(NamedTuple):
    words: Words
    offsets: NDArray[np.int32]
    askers: _Askers
    cut_before: bool
    cut_after: bool


class _Group(NamedTuple):
    """The windows of one batch. Its arrays are made once for each vocabulary that reads it."""

    shared: list[_Shared]
    questions: list[Words]  # of every job
    arrays: dict[Vocabulary, Batch[NDArray[Any]]]


@dataclass(frozen=True)
class WordFamily:
    network: Network
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    lengths: Lengths
    batch_tokens: int

    def plan(self, chunk: Chunk) -> list[Task]:
        groups = chunk.once(_groups, self.tokenizer, self.lengths, self.batch_tokens)
        return [partial(self._score, group) for group in groups]

    def _score(self, group: _Group) -> WindowScores:
        shared, questions, arrays = group
        owners = [owner for owner, part in enumerate(shared) for _ in part.askers]
        rows = [Window(*asker, part.offsets) for part in shared for asker in part.askers]
        if self.vocabulary not in arrays:
            read, asked = [part.words for part in shared], [questions[row.job] for row in rows]
            arrays[self.vocabulary] = collate(self.vocabulary, read, asked, owners)
        pointers, no_answer = self.network(arrays[self.vocabulary])
        for row, owner in enumerate(owners):
            # A span that touches a cut may be half an answer. The next window holds it whole.
            part = shared[owner]
            if part.cut_before:
                pointers[row, 0, 0] = 0
            if part.cut_after:
                pointers[row, 1, len(part.words) - 1] = 0
        return WindowScores(rows, pointers, no_answer)


def _groups(chunk: Chunk, tokenizer: Tokenizer, lengths: Lengths, budget: int) -> list[_Group]:
    questions = chunk.once(_questions, tokenizer, lengths.question)
    contexts = chunk.once(_contexts, tokenizer)
    shared = [part for context in contexts for part in _windows(*context, lengths, budget)]
    sizes, rows = [len(s.words) for s in shared], [len(s.askers) for s in shared]
    return [
        _Group([shared[index] for index in batch], questions, {})
        for batch in batches(sizes, rows, budget)
    ]


def _questions(chunk: Chunk, tokenizer: Tokenizer, limit: int) -> list[Words]:
    return [tokenizer.question(job.question, limit) for job in chunk.jobs]


def _contexts(chunk: Chunk, tokenizer: Tokenizer) -> list[tuple[Tokens, _Askers]]:
    askers = defaultdict(list)
    for number, job in enumerate(chunk.jobs):
        for document, context in enumerate(job.contexts):
            askers[context].append((number, document))
    return [(tokenizer(context), asked_by) for context, asked_by in askers.items()]


def _windows(tokens: Tokens, askers: _Askers, lengths: Lengths, budget: int) -> Iterator[_Shared]:
    for start, stop in windows(len(tokens), lengths.window, lengths.overlap):
        words, offsets = tokens.words[start:stop], tokens.offsets[start:stop]
        most = max(1, _SHARING * budget // max(stop - start, lengths.question))
        for first in range(0, len(askers), most):
            some = askers[first : first + most]
            yield _Shared(words, offsets, some, start > 0, stop < len(tokens))

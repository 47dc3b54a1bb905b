"""Models that read words. A window is tokenized and encoded once for all its questions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qafast.engine.batching import batches
from qafast.engine.family import Job, Task, Window, WindowScores
from qafast.text.batch import Batch, collate
from qafast.text.tokenizer import Tokenizer
from qafast.text.vocabulary import Vocabulary
from qafast.text.windows import Lengths, windows
from qafast.text.words import Words

Network = Callable[[Batch[NDArray[Any]]], Sequence[NDArray[np.float32]]]

_SHARING = 4  # a window's questions stay together up to this many budgets


class _Shared(NamedTuple):
    words: Words
    offsets: NDArray[np.int32]
    askers: list[tuple[int, int]]  # job and document
    cut_before: bool
    cut_after: bool


@dataclass(frozen=True)
class WordFamily:
    network: Network
    tokenizer: Tokenizer
    vocabulary: Vocabulary
    lengths: Lengths
    batch_tokens: int

    def plan(self, jobs: Sequence[Job]) -> list[Task]:
        askers = defaultdict(list)
        for number, job in enumerate(jobs):
            for document, context in enumerate(job.contexts):
                askers[context].append((number, document))
        questions = [self.tokenizer.question(job.question, self.lengths.question) for job in jobs]
        shared = [part for item in askers.items() for part in self._windows(*item)]
        lengths, rows = [len(s.words) for s in shared], [len(s.askers) for s in shared]
        return [
            partial(self._score, [shared[index] for index in batch], questions)
            for batch in batches(lengths, rows, self.batch_tokens)
        ]

    def _windows(self, context: str, askers: list[tuple[int, int]]) -> list[_Shared]:
        tokens, found = self.tokenizer(context), []
        for start, stop in windows(len(tokens), self.lengths.window, self.lengths.overlap):
            words, offsets = tokens.words[start:stop], tokens.offsets[start:stop]
            most = max(1, _SHARING * self.batch_tokens // max(stop - start, self.lengths.question))
            for first in range(0, len(askers), most):
                some = askers[first : first + most]
                found.append(_Shared(words, offsets, some, start > 0, stop < len(tokens)))
        return found

    def _score(self, shared: list[_Shared], questions: list[Words]) -> WindowScores:
        owners = [owner for owner, part in enumerate(shared) for _ in part.askers]
        rows = [Window(*asker, part.offsets) for part in shared for asker in part.askers]
        asked = [questions[row.job] for row in rows]
        batch = collate(self.vocabulary, [part.words for part in shared], asked, owners)
        pointers, no_answer = self.network(batch)
        for row, owner in enumerate(owners):
            # A span that touches a cut may be half an answer. The next window holds it whole.
            part = shared[owner]
            if part.cut_before:
                pointers[row, 0, 0] = 0
            if part.cut_after:
                pointers[row, 1, len(part.words) - 1] = 0
        return WindowScores(rows, pointers, no_answer)

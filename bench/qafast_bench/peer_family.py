"""A subword transformer behind the same seam, so that it gets qafast's batching and decoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qafast.engine.batching import batches
from qafast.engine.family import Chunk, Task, Window, WindowScores

Network = Callable[[Sequence[NDArray[Any]]], Sequence[NDArray[Any]]]
INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
WINDOW, OVERLAP, QUESTION = 384, 128, 64  # the defaults of transformers' own examples


@dataclass(frozen=True)
class PeerFamily:
    network: Network
    inputs: Sequence[str]
    tokenizer: Any  # from the tokenizers library
    padding: int
    batch_tokens: int

    def plan(self, chunk: Chunk) -> list[Task]:
        encode = partial(self.tokenizer.encode, add_special_tokens=False)
        marks = self.tokenizer.num_special_tokens_to_add(True)
        parts = []
        for number, job in enumerate(chunk.jobs):
            question = encode(job.question)
            question.truncate(QUESTION)
            for document, text in enumerate(job.contexts):
                context = encode(text)
                context.truncate(WINDOW - marks - len(question), OVERLAP)
                for part in filter(len, [context, *context.overflowing]):
                    window = Window(number, document, np.array(part.offsets, np.int32))
                    parts.append((window, self.tokenizer.post_process(question, part)))
        lengths = [len(encoding) for _, encoding in parts]
        return [
            partial(self._score, [parts[index] for index in batch])
            for batch in batches(lengths, [1] * len(parts), self.batch_tokens)
        ]

    def _score(self, parts: list[tuple[Window, Any]]) -> WindowScores:
        windows, encodings = zip(*parts, strict=True)
        length = max(map(len, encodings))
        for encoding in encodings:
            encoding.pad(length, pad_id=self.padding)
        feed = [np.array([getattr(e, INPUTS[name]) for e in encodings]) for name in self.inputs]
        logits = np.stack(self.network(feed), 1)  # (rows, 2, length)
        spans = np.full_like(logits, -np.inf)
        for row, (window, encoding) in enumerate(parts):
            first, size = encoding.sequence_ids.index(1), len(window.offsets)
            spans[row, :, :size] = logits[row, :, first : first + size]
        best = spans.max(2, keepdims=True)
        pointers = np.exp(spans - best)
        pointers /= pointers.sum(2, keepdims=True)
        # Such models point at the first token to say that there is no answer.
        margin = (logits[:, :, 0] - best[:, :, 0]).sum(1)
        return WindowScores(windows, pointers, (1 + np.tanh(margin / 2)) / 2)

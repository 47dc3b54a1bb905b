"""A Hugging Face model: a question and a window of subwords in, start and end logits out."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from qafast.engine.batching import batches
from qafast.engine.family import Chunk
from qafast.text.subwords import Subwords, SubwordTokenizer

INPUTS = "input_ids", "attention_mask", "token_type_ids"
Network = Callable[[Sequence[NDArray[Any]]], Sequence[NDArray[np.float32]]]


class Slot(Struct, frozen=True):
    token: int | Literal["question", "context"]
    type: int


class Framing(Struct, frozen=True):
    """How a model wants its input. It is stored beside the graph."""

    slots: tuple[Slot, ...]
    null: int | None  # the slot that the model points at to say that there is no answer
    inputs: tuple[str, ...]  # the graph's: the first two or three of `INPUTS`
    padding: int
    longest: int  # tokens, the question's and the special ones included
    int8: bool
    parameters: int


class Reach(NamedTuple):
    """What a model reads at once, in tokens. The window counts the question too."""

    window: int
    overlap: int
    question: int
    tidy: bool = True


class Row(NamedTuple):
    job: int
    document: int
    question: NDArray[np.int64]
    window: Subwords
    cut_before: bool
    cut_after: bool


class Logits(NamedTuple):
    row: Row
    tokens: NDArray[np.float32]  # (2, the window's tokens): of the start and the end
    null: NDArray[np.float32]  # (2,); minus infinity where a model has no null slot


@dataclass(frozen=True)
class Transformer:
    network: Network
    tokenizer: SubwordTokenizer
    framing: Framing
    batch_tokens: int

    def plan(self, chunk: Chunk, reach: Reach) -> list[Callable[[], list[Logits]]]:
        marks = len(self.framing.slots) - 2
        rows = chunk.once(_rows, self.tokenizer, reach, marks)
        lengths = [marks + len(row.question) + len(row.window) for row in rows]
        # Int8 scales a whole call's activations together, so there a window runs alone.
        budget = 1 if self.framing.int8 else self.batch_tokens
        return [
            partial(self._run, [rows[index] for index in batch], lengths[batch[0]])
            for batch in batches(lengths, [1] * len(rows), budget)
        ]

    def _run(self, rows: Sequence[Row], length: int) -> list[Logits]:
        framing, places = self.framing, []
        ids, mask, types = arrays = np.zeros((3, len(rows), length), np.int64)
        ids[:] = framing.padding
        for number, row in enumerate(rows):
            texts, start, starts = {"question": row.question, "context": row.window.ids}, 0, []
            for slot in framing.slots:
                part = texts[slot.token] if isinstance(slot.token, str) else [slot.token]
                ids[number, start : start + len(part)] = part
                types[number, start : start + len(part)] = slot.type
                starts.append(start)
                start += len(part)
            mask[number, :start] = 1
            places.append(starts)
        output = np.stack(self.network(list(arrays[: len(framing.inputs)])), 1)  # (rows, 2, length)

        context = [slot.token for slot in framing.slots].index("context")
        never = np.full(2, -np.inf, np.float32)
        return [
            Logits(
                row,
                logits[:, starts[context] : starts[context] + len(row.window)],
                never if framing.null is None else logits[:, starts[framing.null]],
            )
            for row, logits, starts in zip(rows, output, places, strict=True)
        ]


def _rows(chunk: Chunk, tokenizer: SubwordTokenizer, reach: Reach, marks: int) -> list[Row]:
    askers, questions, rows = defaultdict(list), [], []
    longest = min(reach.question, (reach.window - marks) // 2)
    for number, job in enumerate(chunk.jobs):
        questions.append(tokenizer.question(job.question, reach.tidy)[:longest])
        for document, context in enumerate(job.contexts):
            askers[context].append((number, document))
    for context, asked_by in askers.items():
        tokens = tokenizer.context(context, reach.tidy)
        for job_number, document in asked_by:
            question = questions[job_number]
            room = reach.window - marks - len(question)
            rows += [
                Row(
                    job_number,
                    document,
                    question,
                    tokens[start:stop],
                    start > 0,
                    stop < len(tokens),
                )
                for start, stop in _windows(len(tokens), room, reach.overlap)
            ]
    return rows


def _windows(tokens: int, room: int, overlap: int) -> Iterator[tuple[int, int]]:
    """Full windows and then the rest, as in such models' training."""
    overlap = min(overlap, 3 * room // 4)
    for start in range(0, max(tokens - overlap, min(tokens, 1)), room - overlap):
        yield start, start + room

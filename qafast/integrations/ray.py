"""A stage for Ray Data's `map_batches`."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import ray
from ray.data.block import BlockAccessor

from qafast.errors import InputError
from qafast.prediction import Prediction
from qafast.reader import Model, Reader

# Stated types, or a batch with no answer in it would have another schema than the rest.
_COLUMNS = {
    "answer": pa.string(),
    "start": pa.int64(),
    "end": pa.int64(),
    "score": pa.float64(),
    "no_answer_score": pa.float64(),
    "error": pa.string(),
    "document": pa.int64(),  # only where the contexts are lists
}


class ReaderStage:
    """Adds each row's answer to its columns. A bad row gets an `error`, and costs no other row.

    The options are those of `Reader`. `threads` defaults to the CPUs that Ray gave the actor.
    `prefix` goes before the new columns' names.
    """

    def __init__(
        self,
        model: Model | Sequence[Model] = "qanet",
        *,
        question_column: str = "question",
        context_column: str = "context",
        prefix: str = "",
        ensemble: str = "average",
        device: str = "cpu",
        threads: int | None = None,
        threshold: float | None = None,
    ) -> None:
        self._inputs, self._prefix = (question_column, context_column), prefix
        threads = _actor_cpus() if threads is None else threads
        self.reader = Reader(
            model, ensemble=ensemble, device=device, threads=threads, threshold=threshold
        )

    def __call__(self, batch: Any) -> pa.Table:
        """Takes any `batch_format`. Only "pyarrow" is sure to keep the other columns' types."""
        table = BlockAccessor.for_block(BlockAccessor.batch_to_block(batch)).to_arrow()
        for name in self._inputs:
            if name not in table.column_names:
                raise InputError(f'no "{name}" column (found: {", ".join(table.column_names)})')
        several = pa.types.is_nested(table[self._inputs[1]].type)
        columns = list(_COLUMNS.items())[: None if several else -1]
        for name, _ in columns:
            if self._prefix + name in table.column_names:
                raise InputError(f'"{self._prefix}{name}" is a column already; give a prefix')
        pairs = zip(*(table[name].to_pylist() for name in self._inputs), strict=True)
        rows = list(map(_cells, self.reader.predict(pairs, errors="yield")))
        for number, (name, kind) in enumerate(columns):
            cells = pa.array([row[number] for row in rows], kind)
            table = table.append_column(self._prefix + name, cells)
        return table


def _actor_cpus() -> int | None:
    context: Any = ray.get_runtime_context() if ray.is_initialized() else None
    if context is None or context.get_actor_id() is None:
        return None
    return max(1, int(context.get_assigned_resources().get("CPU", 1)))


def _cells(prediction: Prediction) -> tuple[object, ...]:
    if prediction.error:
        return None, None, None, None, None, str(prediction.error), None
    answer = prediction.answer
    span = (answer.text, answer.start, answer.end, answer.score) if answer else (None,) * 4
    return *span, prediction.no_answer_score, None, answer and answer.document

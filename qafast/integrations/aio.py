"""A reader for asyncio, which batches the questions of concurrent callers."""

import asyncio
from typing import NamedTuple

from qafast.engine.plan import Planner
from qafast.errors import QAFastError
from qafast.integrations.batcher import Batcher
from qafast.prediction import Prediction
from qafast.reader import Context, Reader, as_item, given_or_default


class _Options(NamedTuple):
    top_k: int
    threshold: float | None
    max_answer_tokens: int | None
    no_overlap: bool


class AsyncReader:
    """It needs no opening or closing, and serves any number of event loops.

    With `max_queue`, a question that finds so many waiting raises `BusyError`.
    """

    def __init__(self, reader: Reader | None = None, *, max_queue: int | None = None) -> None:
        self.reader = given_or_default(reader)
        self._batcher = Batcher(self._plan, self.reader.threads, max_queue)

    async def ask(
        self,
        question: str,
        context: Context,
        *,
        top_k: int = 1,
        threshold: float | None = None,
        max_answer_tokens: int | None = None,
        no_overlap: bool = False,
    ) -> Prediction:
        """As `Reader.ask`, without blocking the event loop."""
        job = as_item((question, context))
        if isinstance(job, QAFastError):
            raise job
        options = _Options(top_k, threshold, max_answer_tokens, bool(no_overlap))
        self._plan(options)  # a bad option raises here, not in a batch
        return await asyncio.wrap_future(self._batcher.submit(job, options))

    def _plan(self, options: _Options) -> Planner:
        return self.reader.planner(*options)

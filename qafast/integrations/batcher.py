"""Questions from many callers -> batches. Its threads last only while there is work."""

import os
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future
from functools import partial
from itertools import islice
from threading import Lock, Thread
from typing import Generic, NamedTuple, TypeVar

from qafast.engine import stream
from qafast.engine.family import Chunk, Job
from qafast.engine.plan import Plan, Planner
from qafast.errors import BusyError, OptionError
from qafast.prediction import Prediction

Options = TypeVar("Options", bound=Hashable)
_RUNNERS = 2  # one tokenizes while the other computes, and a long document holds up only one
_BATCH_JOBS, _BATCH_CHARACTERS, _LOOK_AHEAD = 32, 50_000, 128


class _Waiting(NamedTuple, Generic[Options]):
    job: Job
    options: Options


_Jobs = dict[Future[Prediction], _Waiting[Options]]


class Batcher(Generic[Options]):
    """A batch is what came, with equal options, while the last one ran. None waits to fill."""

    def __init__(
        self,
        plan: Callable[[Options], Planner],
        threads: int,
        max_queue: int | None = None,
        watcher: Callable[[int], None] = lambda size: None,
    ) -> None:
        if max_queue is not None and (not isinstance(max_queue, int) or max_queue < 1):
            raise OptionError(f"max_queue must be a whole number, 1 or more, not {max_queue!r}")
        self._plan, self._threads, self._max_queue, self._watcher = (
            plan,
            threads,
            max_queue,
            watcher,
        )
        self._reset()

    @property
    def waiting(self) -> int:
        return len(self._queue)

    def submit(self, job: Job, options: Options) -> Future[Prediction]:
        """A future that is cancelled gives up its place, also in the middle of its work."""
        if self._process != os.getpid():
            self._reset()
        future: Future[Prediction] = Future()
        future.add_done_callback(self._forget)
        with self._lock:
            if self._max_queue is not None and len(self._queue) >= self._max_queue:
                raise BusyError(f"{len(self._queue)} questions are waiting; try again soon")
            if self._runners < _RUNNERS:
                Thread(target=self._run, name="qafast-batcher").start()
                self._runners += 1
            self._queue[future] = _Waiting(job, options)
        return future

    def _reset(self) -> None:
        self._process, self._lock, self._runners = os.getpid(), Lock(), 0
        self._queue: OrderedDict[Future[Prediction], _Waiting[Options]] = OrderedDict()

    def _forget(self, future: Future[Prediction]) -> None:
        if future.cancelled():
            with self._lock:
                self._queue.pop(future, None)

    def _run(self) -> None:
        while batch := self._take():
            self._watcher(len(batch))
            self._answer(batch)

    def _take(self) -> _Jobs[Options]:
        """The oldest, and those like it among the next few."""
        batch: _Jobs[Options] = {}
        characters = 0
        with self._lock:
            for future, waiting in islice(self._queue.items(), _LOOK_AHEAD):
                size = _size(waiting.job)
                if not batch:
                    options = waiting.options
                elif waiting.options != options or characters + size > _BATCH_CHARACTERS:
                    continue
                batch[future], characters = waiting, characters + size
                if len(batch) == _BATCH_JOBS:
                    break
            for future in batch:
                del self._queue[future]
            self._runners -= not batch
        return batch

    def _answer(self, batch: _Jobs[Options]) -> None:
        """The futures stay pending until they are settled, so they can be cancelled meanwhile."""
        jobs, options = zip(*batch.values(), strict=True)

        def run(task: Callable[[], None]) -> None:
            if all(future.cancelled() for future in batch):
                raise CancelledError
            task()

        def plan(chunk: Chunk) -> Plan:
            tasks, predict = self._plan(options[0])(chunk)
            return Plan([partial(run, task) for task in tasks], predict)

        # Runners share the cores, but a long document will outlast the other's batch.
        sharers = 1 if _size(jobs[0]) > _BATCH_CHARACTERS else max(1, self._runners)
        try:
            predictions = list(stream.answer(plan, jobs, -(-self._threads // sharers)))
        except BaseException as error:  # a panic in the tokenizer is no Exception
            for future, waiting in batch.items():
                if len(batch) > 1 and not future.cancelled():
                    self._answer({future: waiting})  # so that one's failure is not the others'
                elif future.set_running_or_notify_cancel():
                    future.set_exception(error)
        else:
            for future, prediction in zip(batch, predictions, strict=True):
                if future.set_running_or_notify_cancel():
                    future.set_result(prediction)


def _size(job: Job) -> int:
    return sum(map(len, job.contexts))

"""A lazy stream of jobs -> their predictions, in order, with every core at work.

The stream is read in chunks. While the workers run one chunk, the caller's thread tokenizes the
next and hands out the one before. Workers end with their chunk, so none outlives its work.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import count
from threading import Thread

from qafast.engine.family import Chunk, Job
from qafast.engine.plan import Planner
from qafast.errors import QAFastError
from qafast.prediction import Prediction

_FIRST_CHUNK, _LARGEST_CHUNK = 32, 512  # jobs; the first is small, so that answers come soon
_SPARE = 32  # more jobs that a full chunk takes, while they ask about the same text
_CHUNK_CHARACTERS = 1_000_000
_REPEAT_DISCOUNT = 16  # a context that is already in the chunk takes little more memory

Item = Job | QAFastError  # an error takes the place of a job, and of its prediction


def answer(
    planner: Planner, items: Iterable[Item], threads: int, skip: int = 0
) -> Generator[Prediction, None, None]:
    """The items after the first `skip` keep their batches, and so their scores to the last bit."""
    source = _Source(items)
    running: _Work | None = None
    try:
        for chunk in source.chunks():
            if skip >= len(chunk):
                skip -= len(chunk)
                continue
            coming, skip = _Work(planner, chunk, skip), 0
            finished = running
            if finished:
                finished.wait()
            running = coming
            running.start(threads)
            if finished:
                yield from finished.predictions()
        if running:
            running.wait()
            yield from running.predictions()
    finally:
        if running:
            running.cancel()
    if source.failure:
        raise source.failure


class _Source:
    """Holds back a failure of the caller's iterable until the items before it are answered."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items
        self.failure: Exception | None = None

    def chunks(self) -> Iterator[list[Item]]:
        chunk: list[Item] = []
        seen: set[str] = set()
        size, characters = _FIRST_CHUNK, 0
        try:
            for item in self._items:
                full = len(chunk) >= size or characters >= _CHUNK_CHARACTERS
                if full and not (len(chunk) < size + _SPARE and _same_text(chunk[-1], item)):
                    yield chunk
                    chunk, seen, size, characters = [], set(), min(2 * size, _LARGEST_CHUNK), 0
                chunk.append(item)
                for context in item.contexts if isinstance(item, Job) else ():
                    characters += len(context) // (_REPEAT_DISCOUNT if context in seen else 1)
                    seen.add(context)
        except Exception as error:
            self.failure = error
        if chunk:
            yield chunk


def _same_text(one: Item, other: Item) -> bool:
    """Two questions about it are kept together, unless it is as long as a whole chunk."""
    if not isinstance(one, Job) or not isinstance(other, Job):
        return False
    return one.contexts == other.contexts and sum(map(len, one.contexts)) < _CHUNK_CHARACTERS


class _Work:
    """Its workers are plain threads: an executor refuses work once the main thread has ended."""

    def __init__(self, planner: Planner, items: list[Item], skip: int) -> None:
        self._items, self._skip = items, skip
        tasks, self._predict = planner(Chunk([item for item in items if isinstance(item, Job)]))
        self._tasks = deque(tasks)
        self._workers: list[Thread] = []
        self._failure: Exception | None = None

    def start(self, threads: int) -> None:
        wanted = min(threads, len(self._tasks))
        for _ in range(wanted if wanted > 1 else 0):
            worker = Thread(target=self._work, name="qafast")
            worker.start()
            self._workers.append(worker)

    def wait(self) -> None:
        for worker in self._workers:
            worker.join()
        self._work()  # all of it, where there are no workers
        if self._failure:
            raise self._failure

    def cancel(self) -> None:
        self._tasks.clear()
        for worker in self._workers:
            worker.join()

    def predictions(self) -> Iterator[Prediction]:
        jobs = count(sum(isinstance(item, Job) for item in self._items[: self._skip]))
        for item in self._items[self._skip :]:
            if isinstance(item, Job):
                yield self._predict(next(jobs))
            else:
                yield Prediction(None, [], 1.0, item)

    def _work(self) -> None:
        while not self._failure:
            try:
                task = self._tasks.popleft()
            except IndexError:
                return
            try:
                task()
            except Exception as error:
                self._failure = error

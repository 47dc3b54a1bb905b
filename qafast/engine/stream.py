"""A lazy stream of jobs -> their predictions, in order, with every core at work.

The stream is read in chunks. While the workers run one chunk, the caller's thread tokenizes the
next and hands out the one before. Workers end with their chunk, so none outlives its work.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain

from qafast.engine import decoding
from qafast.engine.decoding import Decoding, Found
from qafast.engine.family import Family, Job, Task
from qafast.errors import QAFastError
from qafast.prediction import Prediction

_FIRST_CHUNK, _LARGEST_CHUNK = 32, 512  # jobs; the first is small, so that answers come soon
_CHUNK_CHARACTERS = 1_000_000
_REPEAT_DISCOUNT = 16  # a context that is already in the chunk takes little more memory

Item = Job | QAFastError  # an error takes the place of a job, and of its prediction


def answer(
    family: Family, items: Iterable[Item], settings: Decoding, threads: int
) -> Generator[Prediction, None, None]:
    source = _Source(items)
    running: _Chunk | None = None
    try:
        for chunk in source.chunks():
            coming = _Chunk(family, chunk, settings)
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
                chunk.append(item)
                for context in item.contexts if isinstance(item, Job) else ():
                    characters += len(context) // (_REPEAT_DISCOUNT if context in seen else 1)
                    seen.add(context)
                if len(chunk) >= size or characters >= _CHUNK_CHARACTERS:
                    yield chunk
                    chunk, seen, size, characters = [], set(), min(2 * size, _LARGEST_CHUNK), 0
        except Exception as error:
            self.failure = error
        if chunk:
            yield chunk


class _Chunk:
    def __init__(self, family: Family, items: list[Item], settings: Decoding) -> None:
        self._items, self._settings = items, settings
        self._jobs = [item for item in items if isinstance(item, Job)]
        self._tasks = family.plan(self._jobs)
        self._pool: ThreadPoolExecutor | None = None
        self._results: list[Callable[[], list[Found]]] = []
        self._found: list[list[Found]] = [[] for _ in self._jobs]

    def start(self, threads: int) -> None:
        if threads == 1 or len(self._tasks) < 2:
            self._results = [partial(self._run, task) for task in self._tasks]
            return
        self._pool = ThreadPoolExecutor(threads, "qafast")
        futures: list[Future[list[Found]]] = [self._pool.submit(self._run, t) for t in self._tasks]
        self._pool.shutdown(wait=False)
        self._results = [future.result for future in futures]

    def wait(self) -> None:
        if self._pool:
            self._pool.shutdown()
        for found in chain.from_iterable(result() for result in self._results):
            self._found[found.job].append(found)
        self._tasks, self._results = [], []

    def cancel(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def predictions(self) -> Iterator[Prediction]:
        found = iter(self._found)
        for item in self._items:
            if isinstance(item, Job):
                yield decoding.predict(item, next(found), self._settings)
            else:
                yield Prediction(None, [], 1.0, item)

    def _run(self, task: Task) -> list[Found]:
        return decoding.best_spans(task(), self._settings)

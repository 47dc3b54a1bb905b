"""Long jobs side by side, each in a process that ends when its parent does."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from multiprocessing import active_children, get_context, parent_process
from threading import Thread
from typing import TypeVar

from qafast.errors import QAFastError

Done = TypeVar("Done")


def in_processes(job: Callable[[str], Done], names: Sequence[str], cores: int) -> Iterator[Done]:
    """Yields results as they come, and raises at the end if any job failed."""
    failures = []
    with ProcessPoolExecutor(cores, get_context("spawn"), max_tasks_per_child=1) as pool:
        try:
            futures = {pool.submit(_run, job, name): name for name in names}
            for future in as_completed(futures):
                try:
                    yield future.result()
                except (QAFastError, OSError, BrokenExecutor) as error:
                    failures.append(f"{futures[future]} failed: {error}")
        except BaseException:
            for child in active_children():
                child.kill()
            raise
    if failures:
        raise QAFastError("\n".join(failures))


def _run(job: Callable[[str], Done], name: str) -> Done:
    Thread(target=_follow_parent, daemon=True).start()
    logging.basicConfig(format=name.replace("%", "%%") + ": %(message)s")
    logging.getLogger("qafast").setLevel(logging.INFO)
    return job(name)


def _follow_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)

"""Long jobs side by side, each in a process that ends when its parent does."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import active_children, get_context, parent_process
from threading import Thread
from typing import TypeVar

Done = TypeVar("Done")


def in_processes(job: Callable[[str], Done], names: Sequence[str], cores: int) -> Iterator[Done]:
    """Yields results as they come. A job's log lines start with its name."""
    with ProcessPoolExecutor(cores, get_context("spawn"), max_tasks_per_child=1) as pool:
        try:
            for future in as_completed([pool.submit(_run, job, name) for name in names]):
                yield future.result()
        except BaseException:
            for child in active_children():
                child.kill()
            raise


def _run(job: Callable[[str], Done], name: str) -> Done:
    Thread(target=_follow_parent, daemon=True).start()
    logging.basicConfig(format=name.replace("%", "%%") + ": %(message)s")
    logging.getLogger("qafast").setLevel(logging.INFO)
    return job(name)


def _follow_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)

"""The seam between a family of models, which owns its tokens and windows, and the rest."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar, TypeVarTuple

import numpy as np
from numpy.typing import NDArray

Made = TypeVar("Made")
Settings = TypeVarTuple("Settings")


class Job(NamedTuple):
    question: str
    contexts: Sequence[str]


class Chunk:
    """Some jobs, and the work on them that the members of an ensemble can share."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        self._made: dict[Hashable, Any] = {}

    def once(self, work: Callable[["Chunk", *Settings], Made], *settings: *Settings) -> Made:
        if (work, settings) not in self._made:
            self._made[work, settings] = work(self, *settings)
        made: Made = self._made[work, settings]
        return made


class Window(NamedTuple):
    job: int
    document: int
    offsets: NDArray[np.int32]  # (tokens, 2), in characters of the context


class WindowScores(NamedTuple):
    """A row is one question on one window. What lies past the window's tokens is ignored."""

    windows: Sequence[Window]
    pointers: NDArray[np.float32]  # (rows, 2, length): probabilities of the start and the end
    no_answer: NDArray[np.float32]  # (rows,)


Task = Callable[[], WindowScores]


class Family(Protocol):
    def plan(self, chunk: Chunk) -> list[Task]:
        """Tokenizes the jobs and splits their work into tasks, which any thread may run."""

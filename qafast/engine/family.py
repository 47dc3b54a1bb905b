"""The seam between a family of models, which owns its tokens and windows, and the rest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Job(NamedTuple):
    question: str
    contexts: Sequence[str]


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
    def plan(self, jobs: Sequence[Job]) -> list[Task]:
        """Tokenizes the jobs and splits their work into tasks, which any thread may run."""

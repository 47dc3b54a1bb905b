"""The work on a chunk of jobs, and how one model plans it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from qafast.engine import decoding
from qafast.engine.decoding import Decoding, Found
from qafast.engine.family import Chunk, Family, Task
from qafast.prediction import Prediction


class Plan(NamedTuple):
    tasks: list[Callable[[], None]]  # for any thread, in any order
    predict: Callable[[int], Prediction]  # for a job's index, once every task has run


Planner = Callable[[Chunk], Plan]


def alone(family: Family, settings: Decoding) -> Planner:
    def plan(chunk: Chunk) -> Plan:
        jobs = chunk.jobs  # to keep the chunk would keep every batch that has been run
        found: list[list[Found]] = [[] for _ in jobs]

        def run(task: Task) -> None:
            for window in decoding.best_spans(task(), settings):
                found[window.job].append(window)

        return Plan(
            [partial(run, task) for task in family.plan(chunk)],
            lambda job: decoding.predict(jobs[job], found[job], settings),
        )

    return plan

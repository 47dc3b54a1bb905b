"""The order of the steps, and which of them run side by side."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product

from qafast_bench.experiments.design import System
from qafast_bench.experiments.lab import Lab
from qafast_bench.processes import in_processes

log = logging.getLogger("qafast")
Steps = Mapping[str, Callable[[], object]]


def carry_out(lab: Lab, compared: Sequence[System], seeds: range, cores: int, on_cpu: bool) -> None:
    arms = list(dict.fromkeys(arm for system in compared for arm in system.members))
    arms.sort(key=lambda arm: -arm.turns)  # the longest first, so that all cores end together
    runs = [run for run in product(arms, seeds) if not lab.is_trained(*run)]
    languages = {code for arm, _ in runs for code in arm.languages}
    at_once = cores if on_cpu else 1
    _run({code: partial(lab.translate, code) for code in sorted(languages)}, at_once)
    _run({arm.name: partial(lab.pack, arm) for arm, _ in runs}, cores)
    _run({f"{a.name}, seed {seed}": partial(lab.train, a, seed) for a, seed in runs}, at_once)
    ensembles = product((system for system in compared if system.rule), seeds)
    _run({f"{s.name}, seed {seed}": partial(lab.score, s, seed) for s, seed in ensembles}, cores)


def _run(steps: Steps, at_once: int) -> None:
    if at_once == 1:
        for name, step in steps.items():
            log.info(f"Starting {name}")
            step()
    else:
        list(in_processes(partial(_step, steps), list(steps), at_once))


def _step(steps: Steps, name: str) -> None:
    steps[name]()

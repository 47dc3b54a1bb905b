"""The training loop."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import torch
from filelock import FileLock, Timeout

from qafast.errors import ModelError, OptionError
from qafast_train.compute import Compute
from qafast_train.feeding import Feeder, Shard, prefetched
from qafast_train.journal import Journal
from qafast_train.learner import Learner
from qafast_train.opening import open_run
from qafast_train.pack import Pack
from qafast_train.request import Request
from qafast_train.run import LOCK_FILE, Checkpoint, Progress, Run
from qafast_train.sampling import Sampler
from qafast_train.selection import Selection

if TYPE_CHECKING:
    from qafast_train.dev import DevSet

log = logging.getLogger("qafast")
CHECKPOINT_SECONDS = 30
_REPORTS = 10  # in a run
_SCORING_SHARE = 0.1  # of the training time; past it, a report before the last has no dev scores

Watcher = Callable[[float, str], None]  # takes the share that is done, and a status line


@dataclass(frozen=True)
class Budget:
    """Training stops at the first limit it reaches, counted across resumes."""

    minutes: float | None = None
    steps: int | None = None
    epochs: float | None = None
    cpu_minutes: float | None = None

    def __post_init__(self) -> None:
        if any(limit is not None and not limit > 0 for limit in vars(self).values()):
            raise OptionError("a limit on minutes, steps or epochs must be more than 0")

    def used(self, progress: Progress, batches: int) -> float:
        epochs = progress.epoch + progress.position / batches
        spent = progress.seconds / 60, progress.step, epochs, progress.cpu_seconds / 60
        limits = self.minutes, self.steps, self.epochs, self.cpu_minutes
        return max(part / limit for part, limit in zip(spent, limits, strict=True) if limit)


class _Step(NamedTuple):
    epoch: int
    position: int
    batches: int  # in the epoch
    shards: list[Shard]


def train(
    request: Request,
    budget: Budget | None = None,
    dev: "DevSet | None" = None,
    compute: Compute | None = None,
    watcher: Watcher = lambda done, status: None,
) -> Progress:
    """Trains into `request.output`, or goes on from the checkpoint there."""
    with locked(request.output):
        return fit(*open_run(request), budget, dev, compute or Compute.choose(), watcher)


def fit(
    run: Run,
    pack: Pack,
    budget: Budget | None,
    dev: "DevSet | None",
    compute: Compute,
    watcher: Watcher,
) -> Progress:
    recipe = run.setup.recipe
    if budget is None or budget == Budget():
        budget = Budget(epochs=recipe.training.epochs)
    with compute.workers() as pool:
        learner = Learner(run.new_model(), recipe.training, compute, pool)
        log.info(f"Training on {compute.hardware}, with {learner.kernels} kernels")
        trainer = Trainer(run, learner, Feeder(pack, run.vocabulary, recipe, compute))
        with closing(trainer.journal):
            trainer.fit(budget, dev, watcher)
        return trainer.progress


class Trainer:
    def __init__(self, run: Run, learner: Learner, feeder: Feeder) -> None:
        self.run, self.learner, self.feeder = run, learner, feeder
        self.progress = Progress()
        if checkpoint := run.load():
            self.progress = checkpoint.progress
            learner.model.load_state_dict(checkpoint.model)
            learner.average.load_state_dict(checkpoint.average)
        if checkpoint and checkpoint.optimizers:  # which the weights of an --init model lack
            for optimizer, state in zip(learner.optimizers, checkpoint.optimizers, strict=True):
                optimizer.load_state_dict(state)
            log.info(f"Resuming {run.folder} at step {self.progress.step:,}")
        self.journal = Journal(run.folder, self.progress.step)
        best = checkpoint.best if checkpoint else None
        self.selection = Selection(self.progress, best) if run.setup.fine_tunes else None

    def fit(self, budget: Budget, dev: "DevSet | None", watcher: Watcher) -> None:
        progress, losses = self.progress, []
        began = saved = progress.seconds
        reported, self._scoring = None, 0.0
        self._clocks = time.monotonic(), time.process_time()
        selection = self.selection
        if selection and not progress.before:
            self._report(dev)
        upcoming = self._steps(progress.epoch, progress.position, progress.step)
        with closing(prefetched(upcoming)) as steps:
            for step in steps:
                progress.epoch, progress.position = step.epoch, step.position
                done = budget.used(progress, step.batches)
                if done >= 1:
                    break
                if reported is not None and int(done * _REPORTS) > reported:
                    cheap = selection or self._scoring <= _SCORING_SHARE * (
                        progress.seconds - began
                    )
                    self._report(dev if dev and cheap and not dev.last_only else None)
                if selection and selection.exhausted:
                    break
                reported = int(done * _REPORTS)
                losses.append(self.learner.step(step.shards, progress.step, done))
                self._count(step)
                if progress.seconds - saved >= CHECKPOINT_SECONDS:
                    self._save(losses)
                    saved, losses = progress.seconds, []
                rate = progress.examples / progress.seconds
                watcher(done, f"step {progress.step:,}, {rate:,.0f} examples/s")
        self._save(losses)
        if not selection or progress.dev_step != progress.step:
            if dev and dev.calibrates and not selection:
                dev.calibrate(self.learner.average, self.run, self.feeder.compute.threads)
            self._report(dev)
        self._save([])

    def _steps(self, first_epoch: int, position: int, number: int) -> Iterator[_Step]:
        setup = self.run.setup
        sampler = Sampler(self.feeder.pack, setup.recipe, setup.weights, setup.seed)
        for epoch in count(first_epoch):
            batches = sampler.epoch(epoch)
            if not batches:
                raise OptionError("an epoch holds no question; raise the --weight of an input")
            for place in range(position, len(batches)):
                shards = self.feeder.shards(batches[place], [setup.seed, number])
                yield _Step(epoch, place, len(batches), shards)
                number += 1
            position = 0

    def _count(self, step: _Step) -> None:
        progress, compute = self.progress, self.feeder.compute
        (wall, cpu), self._clocks = self._clocks, (time.monotonic(), time.process_time())
        progress.seconds += self._clocks[0] - wall
        progress.core_seconds += (self._clocks[0] - wall) * compute.threads
        progress.cpu_seconds += self._clocks[1] - cpu
        progress.step += 1
        progress.position += 1
        progress.examples += sum(shard.rows for shard in step.shards)
        if compute.hardware not in progress.hardware:
            progress.hardware.append(compute.hardware)

    def _save(self, losses: list[torch.Tensor]) -> None:
        learner = self.learner
        if not all(parameter.isfinite().all() for parameter in learner.model.parameters()):
            raise ModelError("training diverged; lower the recipe's learning_rate")
        optimizers = [optimizer.state_dict() for optimizer in learner.optimizers]
        weights = learner.model.state_dict(), learner.average.state_dict()
        best = self.selection.weights if self.selection else None
        self.run.save(Checkpoint(self.progress, *weights, optimizers, best))
        if losses:
            span, no_answer = torch.stack(losses).mean(0).tolist()
            figures = {"span_loss": span, "no_answer_loss": no_answer}
            self.journal.write(self.progress, "train", figures)

    def _report(self, dev: "DevSet | None") -> None:
        """Off the training clock, or a model that is slow to score would train for less."""
        progress, wall, cpu = self.progress, time.monotonic(), time.process_time()
        minutes = progress.seconds / 60
        line = f"{minutes:.1f} min, step {progress.step:,}, {progress.examples:,} examples"
        if dev:
            model, threads = self.learner.average, self.feeder.compute.threads
            if self.selection and (start := self.run.setup.start) and not progress.before:
                progress.before = dev.score(model, self.run, threads, start.threshold)
            progress.dev = dev.score(model, self.run, threads)
            progress.dev_step = progress.step
            if self.selection:
                self.selection.consider(model, progress.dev)
            self.journal.write(progress, "dev", progress.dev)
            line += ": " + ", ".join(f"{name} {value:.2f}" for name, value in progress.dev.items())
        log.info(line)
        wall, cpu = time.monotonic() - wall, time.process_time() - cpu
        self._clocks = self._clocks[0] + wall, self._clocks[1] + cpu
        self._scoring += wall


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK_FILE, timeout=0):
            yield
    except Timeout:
        raise OptionError(f"{folder}: another process is training this run") from None

"""The training loop."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from qafast.errors import DeviceError, ModelError, OptionError
from qafast.machine import cpu_info, cpu_name, thread_count
from qafast_train.dev import DevSet
from qafast_train.gradients import Gradients
from qafast_train.optimizer import learning_rate, make_optimizers, update_average
from qafast_train.pack import Pack
from qafast_train.request import LOCK_FILE, Request, open_run
from qafast_train.run import Checkpoint, Progress, Run
from qafast_train.sampling import Group, Sampler

log = logging.getLogger("qafast")
CHECKPOINT_SECONDS = 30
_REPORTS = 10  # in a run, each with dev scores

Watcher = Callable[[float, str], None]  # takes the share that is done, and a status line


@dataclass(frozen=True)
class Budget:
    """Training stops at the first limit it reaches, counted across resumes."""

    minutes: float | None = None
    steps: int | None = None
    epochs: float | None = None

    def __post_init__(self) -> None:
        if any(limit is not None and not limit > 0 for limit in vars(self).values()):
            raise OptionError("a limit on minutes, steps or epochs must be more than 0")

    def used(self, progress: Progress, batches: int) -> float:
        spent = progress.seconds / 60, progress.step, progress.epoch + progress.position / batches
        limits = self.minutes, self.steps, self.epochs
        return max(part / limit for part, limit in zip(spent, limits, strict=True) if limit)


def train(
    request: Request,
    budget: Budget | None = None,
    dev: Path | None = None,
    threads: int | None = None,
    device: str = "cpu",
    watcher: Watcher = lambda done, status: None,
) -> Progress:
    """Trains into `request.output`, or goes on from the checkpoint there."""
    threads = thread_count(threads)
    if device not in ("cpu", "cuda"):
        raise OptionError(f'device must be "cpu" or "cuda", not {device!r}')
    if device == "cuda" and not torch.cuda.is_available():
        raise DeviceError(f"torch {torch.__version__} finds no CUDA device")
    dev_set = DevSet(dev) if dev else None
    with _locked(request.output), _workers(threads) as pool:
        run, pack = open_run(request)
        if budget is None or budget == Budget():
            budget = Budget(epochs=run.setup.recipe.training.epochs)
        trainer = Trainer(run, pack, pool, threads, torch.device(device))
        trainer.fit(budget, dev_set, watcher)
        return trainer.progress


class Trainer:
    def __init__(
        self, run: Run, pack: Pack, pool: ThreadPoolExecutor, threads: int, device: torch.device
    ) -> None:
        setup = run.setup
        self.run, self.threads, self.training = run, threads, setup.recipe.training
        self.sampler = Sampler(pack, setup.recipe, setup.weights, setup.seed)
        self.model = run.new_model().to(device)
        self.average = deepcopy(self.model).eval()
        on_cpu = device.type == "cpu"
        bf16 = on_cpu and "avx512_bf16" in cpu_info().get("flags", "")
        self.optimizers = make_optimizers(self.model, self.training, bf16)
        self.gradients = Gradients(
            self.model, pack, run.vocabulary, setup.recipe, pool, threads if on_cpu else 1, bf16
        )
        self.progress = Progress()
        if checkpoint := run.load():
            self.progress = checkpoint.progress
            self.model.load_state_dict(checkpoint.model)
            self.average.load_state_dict(checkpoint.average)
            for optimizer, state in zip(self.optimizers, checkpoint.optimizers, strict=True):
                optimizer.load_state_dict(state)
            log.info(f"Resuming {run.folder} at step {self.progress.step:,}")
        name = cpu_name() if on_cpu else torch.cuda.get_device_name(device)
        hardware = f"{name}, {'bf16' if bf16 else 'fp32'}"
        if hardware not in self.progress.hardware:
            self.progress.hardware.append(hardware)

    def fit(self, budget: Budget, dev: DevSet | None, watcher: Watcher) -> None:
        progress, losses = self.progress, []
        saved, reported = progress.seconds, None
        self._clocks = time.monotonic(), time.process_time()
        for groups, done in self._batches(budget):
            if reported is not None and int(done * _REPORTS) > reported:
                self._report(dev)
            reported = int(done * _REPORTS)
            losses.append(self._step(groups, done))
            if progress.seconds - saved >= CHECKPOINT_SECONDS:
                self._save(losses)
                saved, losses = progress.seconds, []
            rate = progress.examples / progress.seconds
            watcher(done, f"step {progress.step:,}, {rate:,.0f} examples/s")
        self._save(losses)
        self._report(dev)
        self._save([])

    def _batches(self, budget: Budget) -> Iterator[tuple[list[Group], float]]:
        progress = self.progress
        while True:
            batches = self.sampler.epoch(progress.epoch)
            while progress.position < len(batches):
                done = budget.used(progress, len(batches))
                if done >= 1:
                    return
                yield batches[progress.position], done
            progress.epoch, progress.position = progress.epoch + 1, 0

    def _step(self, groups: list[Group], done: float) -> torch.Tensor:
        progress = self.progress
        loss = self.gradients(groups, [self.run.setup.seed, progress.step])
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.training.clip, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(self.training, done)
            optimizer.step()
        update_average(self.average, self.model, self.training.ema, progress.step)

        (wall, cpu), self._clocks = self._clocks, (time.monotonic(), time.process_time())
        progress.seconds += self._clocks[0] - wall
        progress.core_seconds += (self._clocks[0] - wall) * self.threads
        progress.cpu_seconds += self._clocks[1] - cpu
        progress.step += 1
        progress.position += 1
        progress.examples += sum(len(group.rows) for group in groups)
        return loss

    def _save(self, losses: list[torch.Tensor]) -> None:
        if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
            raise ModelError("training diverged; lower the recipe's learning_rate")
        optimizers = [optimizer.state_dict() for optimizer in self.optimizers]
        weights = self.model.state_dict(), self.average.state_dict()
        self.run.save(Checkpoint(self.progress, *weights, optimizers))
        if losses:
            span, no_answer = torch.stack(losses).mean(0).tolist()
            self._log({"span_loss": span, "no_answer_loss": no_answer})

    def _report(self, dev: DevSet | None) -> None:
        progress = self.progress
        minutes = progress.seconds / 60
        line = f"{minutes:.1f} min, step {progress.step:,}, {progress.examples:,} examples"
        if dev:
            progress.dev = dev.score(self.average, self.run, self.threads)
            progress.dev_step = progress.step
            self._log(progress.dev)
            line += ": " + ", ".join(f"{name} {value:.2f}" for name, value in progress.dev.items())
        log.info(line)

    def _log(self, figures: dict[str, float]) -> None:
        at = self.progress
        self.run.log({"step": at.step, "examples": at.examples, "seconds": at.seconds, **figures})


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK_FILE, timeout=0):
            yield
    except Timeout:
        raise OptionError(f"{folder}: another process is training this run") from None


@contextmanager
def _workers(threads: int) -> Iterator[ThreadPoolExecutor]:
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "8192")  # room for the kernels of every padded shape
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield pool
    finally:
        torch.set_num_threads(before)

"""The whole benchmark: the same questions and cores for all, in interleaved rounds."""

import gc
import logging
import math
import platform
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from qafast.engine.ensemble import check_rule
from qafast.engine.folder import MANIFEST_FILE, ModelFolder, bundled_models
from qafast.engine.session import check_device
from qafast.errors import ModelError, OptionError
from qafast.machine import cpu_name, thread_count
from qafast_bench import PAPER_PAIR, RIVAL
from qafast_bench.entry import Entry
from qafast_bench.results import BUILT_IN, Result, Row
from qafast_bench.workload import SAMPLE, Workload, load_workload
from qafast_train.recipe import built_in_recipes

log = logging.getLogger("qafast")
ROUND_SECONDS = 0.6
_ROUNDS = 3
_DEFAULT_RUN_SECONDS = 150  # with no options, a round that would end later is not begun
_PACKAGES = "qafast", "onnxruntime", "onnxruntime-gpu", "spacy", "torch", "transformers"
_NO_TORCH = (
    "Training speed, PyTorch's speed and untrained recipes need torch. For the "
    '"bench" extra, run pip install ".[bench]" in a clone of qafast.'
)


def bench(
    models: Sequence[str] = ("qanet",),
    peers: Sequence[str] = (),
    source: Path | None = None,
    questions: int | None = None,
    rounds: int | None = None,
    device: str = "cpu",
    threads: int | None = None,
    kernels: str = "auto",
    ensemble: str | None = None,
) -> Result:
    """The rows are `models`, their `ensemble`, the peers', and those added for comparison."""
    if ensemble is not None and check_rule(ensemble) and len(models) < 2:
        raise OptionError("an --ensemble needs two or more of --model")
    hurried = not (rounds or peers or source)
    deadline = time.monotonic() + _DEFAULT_RUN_SECONDS if hurried else math.inf
    threads = thread_count(threads)
    check_device(device)
    timed = load_workload(source or SAMPLE, questions or (200 if peers else 300))
    scored = timed if questions or peers else load_workload(source or SAMPLE, 10_000)
    has_torch = all(map(find_spec, ("torch", "onnx", "safetensors")))
    plain = not (peers or ensemble) and {*models} <= {"qanet", RIVAL}
    added = [
        RIVAL,
        *(PAPER_PAIR if has_torch and plain else ()),
    ]
    names, machine = list(dict.fromkeys([*models, *added])), _machine(device, threads)

    with ExitStack() as stack:
        drafts = Path(stack.enter_context(TemporaryDirectory()))
        folders = {name: _folder(name, drafts / str(number)) for number, name in enumerate(names)}
        own = {name: Entry.of_folders(name, [folders[name]], device, threads) for name in names}
        rivals = _peers(peers, timed, device, threads)
        asked = len({*models})
        entries = [*list(own.values())[:asked], *rivals, *list(own.values())[asked:]]
        if ensemble:
            title, members = f"{ensemble} of {', '.join(models)}", [folders[m] for m in models]
            entries.insert(asked, Entry.of_folders(title, members, device, threads, ensemble))
        # Memory does not depend on what else runs, so it is measured while the kernels compile.
        aside = stack.enter_context(ThreadPoolExecutor(1))
        weighed = aside.map(lambda entry: entry.weigh(timed, device, threads), entries)
        if has_torch:
            from qafast_bench.torch_side import equipped
            from qafast_train.compute import Compute

            labelled = (timed if timed.labelled else load_workload(SAMPLE, 10_000)).shared
            compute = Compute.choose(device, threads, kernels)
            log.info("Setting up training")
            machine["training"] = stack.enter_context(equipped(entries, labelled, compute))
        log.info("Scoring")
        for entry in entries:
            entry.score(scored)
        list(weighed)
        gc.collect()
        gc.freeze()  # or a timing would pay for a sweep of all that torch has loaded
        stack.callback(gc.unfreeze)
        _race(entries, timed, rounds or _ROUNDS, deadline)

    rows = [entry.row for entry in entries]
    _compare(rows, own[RIVAL].row, [entry.row for entry in rivals])
    counts = len(timed.shared), len(timed.distinct), len(scored.shared) * scored.labelled
    name = source.name if source else BUILT_IN
    return Result(machine, name, *counts, rows, [] if has_torch else [_NO_TORCH])


def _folder(name: str, draft: Path) -> ModelFolder:
    """A model's own, or one with random weights for a recipe."""
    path, recipes = Path(name).expanduser(), built_in_recipes()
    if name in bundled_models() or (path / MANIFEST_FILE).exists():
        return ModelFolder.open(name)
    if name not in recipes and not path.is_file():
        if path.is_dir():
            return ModelFolder.open(name)  # which says what it is instead
        raise ModelError(
            f"{name}: not a model folder, a TOML recipe or one of {', '.join(recipes)}"
        )
    from qafast_bench.torch_side import export_untrained

    log.info(f"Exporting {name} with random weights")
    return export_untrained(name, draft)


def _peers(names: Sequence[str], workload: Workload, device: str, threads: int) -> list[Entry]:
    if not names:
        return []
    from qafast_bench.peers import peer_contestants  # needs torch and transformers

    found = (peer_contestants(name, workload.distinct, device, threads) for name in names)
    return [Entry.of_peer(contestant) for contestants in found for contestant in contestants]


def _race(entries: Sequence[Entry], workload: Workload, rounds: int, deadline: float) -> None:
    for number in range(1, rounds + 1):
        log.info(f"Round {number} of {rounds}")
        started = time.monotonic()
        for entry in entries:
            entry.time(workload, ROUND_SECONDS)
        if number < rounds and 2 * time.monotonic() - started > deadline:
            log.info("No time for another round. --rounds sets their number.")
            return


def _compare(rows: Sequence[Row], rival: Row, peers: Sequence[Row]) -> None:
    for row in rows:
        row.ratio_to_bidaf = row.questions_per_s / rival.questions_per_s
        if row.train_examples_per_s and rival.train_examples_per_s:
            row.train_ratio_to_bidaf = row.train_examples_per_s / rival.train_examples_per_s
        if peers:
            row.speedup = row.questions_per_s / max(peer.questions_per_s for peer in peers)
            fastest = max(peer.distinct_questions_per_s for peer in peers)
            row.distinct_speedup = row.distinct_questions_per_s / fastest


def _machine(device: str, threads: int) -> dict[str, str | int]:
    machine: dict[str, str | int] = {"cpu": cpu_name(), "device": device, "threads": threads}
    machine["python"] = platform.python_version()
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            machine[package] = metadata.version(package)
    return machine

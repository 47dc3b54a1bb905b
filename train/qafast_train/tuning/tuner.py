"""A starting model and labelled files -> a run that keeps its best weights."""

import logging
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from qafast.errors import InputError, OptionError
from qafast.files import sha256
from qafast.formats.gold import Gold
from qafast.formats.records import Record
from qafast.formats.streams import STANDARD
from qafast_train.compute import Compute
from qafast_train.dev import DevSet
from qafast_train.opening import cached_pack, check_same, is_run
from qafast_train.pack import Pack, is_pack
from qafast_train.packing import Material, pack_materials
from qafast_train.recipe import Mix, Recipe, Teaching, Training
from qafast_train.request import Request
from qafast_train.run import FORMAT, PACK_FILE, Run, Setup, Start
from qafast_train.start import StartingModel
from qafast_train.trainer import Budget, Watcher, fit, locked
from qafast_train.tuning import abstaining
from qafast_train.tuning.holdout import held_out

log = logging.getLogger("qafast")
_TRAINING = Training(
    batch_size=32, epochs=6, learning_rate=6e-4, warmup=0.05, weight_decay=0, clip=2, ema=0.95
)
_MIX = Mix(questions_per_window=6, unrelated=0.15, shortened=0.08, unknown_words=0.08)
_TEACHING = Teaching(share=1, temperature=1, no_answer_temperature=1, plausible=0.3)
_GENERAL_SHARE, _GENERAL_WEIGHTS = 0.5, (0.3, 3)  # of the user's number; its least and most weight
_FOR_A_THRESHOLD = 25  # scored questions of each kind


class Tuned(NamedTuple):
    before: float  # F1 on the dev file, or else on the held-out texts
    after: float
    unchanged: bool  # nothing beat the starting weights
    unreadable: int  # rows of the inputs


def fine_tune(
    request: Request,
    budget: Budget | None = None,
    dev: Path | None = None,
    compute: Compute | None = None,
    watcher: Watcher = lambda done, status: None,
) -> Tuned:
    """Trains `request.init` into `request.output`, or goes on there."""
    if not request.init or request.recipe or request.vectors or request.teacher:
        raise OptionError(
            "fine-tuning keeps the recipe and vectors of its --init model, and takes no --teacher. "
            "For those, also give a --recipe"
        )
    if any(path == STANDARD or is_pack(path) for path in [*request.inputs, *filter(None, [dev])]):
        raise InputError("fine-tuning reads labelled files, not a pack or standard input")
    compute, golds = compute or Compute.choose(), list(map(Gold, request.inputs))
    files = list(map(list, golds))
    if dev:
        judge = DevSet(Gold(dev), least_of_a_kind=_FOR_A_THRESHOLD)
    else:
        every = [record for records in files for record in records]
        apart = held_out(every, request.seed)
        files = [[record for record in records if record.context not in apart] for records in files]
        held = [record for record in every if record.context in apart]
        judge = _judge(held, len(every), request.seed)
    model = StartingModel.open(request.init)
    with locked(request.output):
        run, pack = _open(request, model, files, dev, compute.threads)
        progress = fit(run, pack, budget, judge, compute, watcher)
    kept = progress.before["f1"], progress.best["f1"], not progress.best_step
    return Tuned(*kept, unreadable=sum(gold.unreadable for gold in golds))


def _judge(held: list[Record], among: int, seed: int) -> DevSet:
    """On answers alone, the weights that abstain least would win. Made-up rows set no threshold."""
    made = [record for record in abstaining.counterexamples(held, seed) if record.labels == ()]
    more = f", with {len(made):,} made from them that have no answer" if made else ""
    log.info(f"Holding out {len(held):,} of {among:,} questions to score on{more}")
    return DevSet([*held, *made], least_of_a_kind=sys.maxsize if made else _FOR_A_THRESHOLD)


def _open(
    request: Request,
    model: StartingModel,
    files: Sequence[list[Record]],
    dev: Path | None,
    threads: int,
) -> tuple[Run, Pack]:
    folder, weights = request.output, request.weights_for(len(files))
    run = Run(folder) if is_run(folder) else None
    if run and not run.setup.fine_tunes:
        raise OptionError(f"{folder}: holds a run with a --recipe; choose another --output")
    pack = cached_pack(folder / PACK_FILE, request.inputs) if run else None
    pack = pack or _pack(request, model, files, threads)
    *own, general = (source.questions for source in pack.sources)
    weight = _GENERAL_SHARE * math.fsum(map(math.prod, zip(own, weights, strict=True))) / general
    weights.append(min(max(weight, _GENERAL_WEIGHTS[0]), _GENERAL_WEIGHTS[1]))
    recipe = request.sized(run.setup.recipe if run else _recipe(model.recipe))
    start = Start(model.name, model.threshold, judge=sha256(dev) if dev else "held out")
    setup = Setup(FORMAT, recipe, pack.sources, weights, "inherited", request.seed, start)
    if run:
        check_same(run, setup)
        return run, pack
    pack.save(folder / PACK_FILE)
    return Run.create(folder, setup, model.vocabulary, model.weights), pack


def _recipe(own: Recipe) -> Recipe:
    return replace(own, mix=_MIX, teaching=_TEACHING, training=_TRAINING)


def _pack(
    request: Request, model: StartingModel, files: Sequence[list[Record]], threads: int
) -> Pack:
    general, materials = abstaining.general_questions(model.vocabulary, request.seed), []
    for path, records in zip(request.inputs, files, strict=True):
        made = abstaining.counterexamples(records, request.seed)
        materials.append(Material(path.name, sha256(path), [*records, *made]))
    unlabelled = [r for material in materials for r in material.records if r.labels is None]
    verdicts = abstaining.own_verdicts(model.name, [*general, *unlabelled], threads)
    pack = pack_materials([*materials, Material("general questions", "", general)], verdicts)
    for path, source in zip(request.inputs, pack.sources, strict=False):
        if source.skipped:
            log.warning(
                f"{path}: rows that cannot be trained on, and are skipped: {source.skipped:,}"
            )
    return pack

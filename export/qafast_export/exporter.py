"""A run -> a model folder."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch

from qafast.engine import folder
from qafast.engine.folder import Manifest
from qafast.engine.session import Session
from qafast.errors import ModelError
from qafast.text.batch import Batch
from qafast.text.vocabulary import Vocabulary
from qafast.text.windows import Lengths
from qafast_export.graph import build_graph, store_as_half
from qafast_export.output import check_output, checksums, drafting, publish
from qafast_export.verification import Probe, compare
from qafast_train.models.base import Model
from qafast_train.recipe import Recipe
from qafast_train.run import Progress, Run

log = logging.getLogger("qafast")


@dataclass(frozen=True)
class Card:
    """What a manifest says of a model."""

    recipe: Recipe
    threshold: float
    dev: dict[str, float]
    training: Mapping[str, Any]


def export_run(source: Path, output: Path, half: bool = False) -> float:
    """Writes the run's averaged weights, or its best. Returns how far the graph is from PyTorch."""
    run = Run(source)
    checkpoint = run.load()
    if checkpoint is None:
        raise ModelError(f"{source}: has no checkpoint yet")
    model = run.new_model()
    model.load_state_dict(checkpoint.best or checkpoint.average)
    return export_model(model, run.vocabulary, run_card(run, checkpoint.progress), output, half)


def export_model(
    model: Model, vocabulary: Vocabulary, card: Card, output: Path, half: bool = False
) -> float:
    check_output(output)
    weights = model.eval().state_dict()
    if half:
        weights = {name: weight.half() for name, weight in weights.items()}
        model.load_state_dict(weights)
    probe = Probe(vocabulary, card.recipe.text)
    graph = build_graph(model, probe.batch(probe.cases[0]))

    with drafting(output) as draft:
        (draft / folder.GRAPH_FILE).write_bytes(store_as_half(graph) if half else graph)
        difference = compare(Session(draft / folder.GRAPH_FILE), model.infer, probe)
        (draft / folder.WEIGHTS_FILE).write_bytes(safetensors.torch.save(weights))
        vocabulary.save(draft)
        publish(draft, output, _manifest(card, draft))
    return difference


def run_card(run: Run, progress: Progress) -> Card:
    setup, dev = run.setup, dict(progress.best or progress.dev)
    threshold = dev.pop("threshold", setup.untuned_threshold())
    if not progress.best and progress.dev_step != progress.step:
        dev = {}  # scores of earlier weights
        log.info(f"These weights have no dev scores. Their threshold is {threshold:.2f}.")
    training = {
        "sources": setup.sources,
        "weights": setup.weights,
        "vectors": setup.vectors,
        "seed": setup.seed,
        **({"init": Path(setup.start.model).name} if setup.start else {}),
        **({"teacher": Path(setup.teacher).name} if setup.teacher else {}),
        "steps": progress.best_step if progress.best else progress.step,
        "examples": progress.examples,
        "core_hours": round(progress.core_seconds / 3600, 3),
        "cpu_hours": round(progress.cpu_seconds / 3600, 3),
        "hardware": progress.hardware,
    }
    return Card(setup.recipe, threshold, dev, training)


def _manifest(card: Card, files: Path) -> Manifest:
    text = card.recipe.text
    return Manifest(
        format=folder.FORMATS["words"],
        family="words",
        features=list(Batch._fields),
        lengths=Lengths(text.window, text.overlap, text.question, text.answer),
        threshold=card.threshold,
        dev=card.dev,
        training={"recipe": card.recipe, **card.training},
        sha256=checksums(files, "words"),
    )

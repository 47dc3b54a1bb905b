"""A run -> a model folder."""

import logging
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import safetensors.torch

from qafast.engine import folder
from qafast.engine.folder import Lengths, Manifest
from qafast.engine.session import Session
from qafast.errors import ModelError, OptionError
from qafast.files import sha256
from qafast.text.batch import Batch
from qafast_export.graph import build_graph
from qafast_export.verification import Probe, compare
from qafast_train.dev import infer
from qafast_train.run import Progress, Run

log = logging.getLogger("qafast")


def export_run(source: Path, output: Path) -> float:
    """Writes the run's averaged weights, and returns how far the graph is from PyTorch."""
    run = Run(source)
    checkpoint = run.load()
    if checkpoint is None:
        raise ModelError(f"{source}: has no checkpoint yet")
    if output.exists() and any(output.iterdir()) and not (output / folder.MANIFEST_FILE).exists():
        raise OptionError(f"{output}: not empty, and not a model folder; choose another --output")
    model = run.new_model().eval()
    model.load_state_dict(checkpoint.average)
    probe = Probe(run.vocabulary, run.setup.recipe.text)
    graph = build_graph(model, probe.batch(probe.cases[0]))

    output = output.resolve()
    nearby = next(parent for parent in output.parents if parent.exists())
    with TemporaryDirectory(prefix=".qafast-", dir=output if output.exists() else nearby) as name:
        draft = Path(name)
        (draft / folder.GRAPH_FILE).write_bytes(graph)
        difference = compare(Session(draft / folder.GRAPH_FILE), partial(infer, model), probe)
        (draft / folder.WEIGHTS_FILE).write_bytes(safetensors.torch.save(model.state_dict()))
        run.vocabulary.save(draft)
        manifest = msgspec.json.encode(_manifest(run, checkpoint.progress, draft))
        (draft / folder.MANIFEST_FILE).write_bytes(msgspec.json.format(manifest) + b"\n")
        # File by file, so that whatever else the user keeps in the folder stays.
        output.mkdir(parents=True, exist_ok=True)
        for file in (folder.MANIFEST_FILE, *folder.DATA_FILES):
            (draft / file).replace(output / file)
    return difference


def _manifest(run: Run, progress: Progress, files: Path) -> Manifest:
    setup, text = run.setup, run.setup.recipe.text
    dev = dict(progress.dev)
    threshold = dev.pop("threshold", setup.untuned_threshold())
    if progress.dev_step != progress.step:
        dev = {}  # scores of earlier weights
        log.info(f"These weights have no dev scores. Their threshold is {threshold:.2f}.")
    return Manifest(
        format=folder.FORMAT,
        family="words",
        features=list(Batch._fields),
        lengths=Lengths(text.window, text.overlap, text.question, text.answer),
        threshold=threshold,
        dev=dev,
        training={
            "recipe": setup.recipe,
            "sources": setup.sources,
            "weights": setup.weights,
            "vectors": setup.vectors,
            "seed": setup.seed,
            "steps": progress.step,
            "examples": progress.examples,
            "core_hours": round(progress.core_seconds / 3600, 3),
            "cpu_hours": round(progress.cpu_seconds / 3600, 3),
            "hardware": progress.hardware,
        },
        sha256={name: sha256(files / name) for name in folder.DATA_FILES},
    )

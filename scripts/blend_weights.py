"""Exports a run's weights averaged with those of the model that it started from.

A long run on from a trained model gains on what is new in its data, and overfits what is not.
A point between the two keeps the gain (Wortsman et al. 2022), and costs nothing when answering.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from safetensors.torch import load_file
from typer import Option

from qafast.cli import run_app
from qafast.engine.folder import WEIGHTS_FILE, ModelFolder
from qafast.errors import ModelError
from qafast.formats.gold import Gold
from qafast.machine import thread_count
from qafast_export.exporter import export_model, run_card
from qafast_train.dev import DevSet
from qafast_train.run import Run

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def blend(
    source: Path,
    start: Annotated[str, Option(help="The model that the run had as --init.")],
    share: Annotated[float, Option(min=0, max=1, help="Of the starting weights.")],
    dev: Annotated[Path, Option(help="The labelled file to calibrate and score on.")],
    output: Annotated[Path, Option(help="The model folder to write, in 16 bits.")],
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Default: the best on --dev.")
    ] = None,
) -> None:
    run = Run(source)
    checkpoint, first = run.load(), load_file(ModelFolder.open(start).path / WEIGHTS_FILE)
    if checkpoint is None:
        raise ModelError(f"{source}: has no checkpoint yet")
    weights = dict(checkpoint.best or checkpoint.average)
    first.pop("calibration", None)
    for name, weight in first.items():
        if name not in weights or weights[name].shape != weight.shape:
            raise ModelError(f"{start}: has other layers than {source}")
        weights[name] = weights[name].lerp(weight.float(), share).half().float()
    model = run.new_model().eval()
    model.load_state_dict(weights)

    held_out, threads = DevSet(Gold(dev)), thread_count(None)
    held_out.calibrate(model, run, threads)
    scores = held_out.score(model, run, threads, threshold)
    print(json.dumps(scores))
    card = run_card(run, checkpoint.progress)
    training = {**card.training, "share_of_init": share}
    card = replace(card, threshold=scores.pop("threshold"), dev=scores, training=training)
    export_model(model, run.vocabulary, card, output, half=True)


if __name__ == "__main__":
    run_app(app, "python scripts/blend_weights.py")

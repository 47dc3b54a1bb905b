import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from qafast.cli.options import (
    SOME_ROWS_FAILED,
    Device,
    Json,
    Models,
    Threads,
    Threshold,
    open_reader,
)
from qafast.cli.progress import progress_bar
from qafast.errors import OptionError


def evaluate(
    source: Annotated[
        Path, Option("--input", help="A labelled SQuAD JSON, JSON Lines or CSV file.")
    ],
    predictions: Annotated[
        Path | None, Option(help="What predict wrote, in any form. Without it, the model answers.")
    ] = None,
    as_json: Json = False,
    models: Models = None,
    device: Device = "cpu",
    threads: Threads = None,
    threshold: Threshold = None,
) -> None:
    """Score a model, or a file of predictions, with SQuAD 2.0's exact match and F1."""
    from qafast.scoring.evaluation import evaluate_model, evaluate_predictions

    if predictions:
        if models or threshold is not None:
            raise OptionError("--model and --threshold have no effect on a file of --predictions")
        scores = evaluate_predictions(source, predictions)
    else:
        reader = open_reader(models, device, threads, threshold)
        with progress_bar("Answering", total=None) as show:
            scores = evaluate_model(source, reader, lambda done: show(done, f"{done:,} questions"))

    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        for name, value in scores.items():
            print(f"{name:<15}{value:>10,{'.3f' if isinstance(value, float) else ''}}")
    missing, unreadable = scores["missing"], scores["unreadable"]
    if missing:
        print(f"Predictions missing, and counted as wrong: {missing:,}", file=sys.stderr)
    if unreadable:
        print(f"Rows unreadable, and left out: {unreadable:,}", file=sys.stderr)
    if unreadable or (missing and not predictions):
        raise Exit(SOME_ROWS_FAILED)

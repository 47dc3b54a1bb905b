import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from qafast.cli.options import (
    SOME_ROWS_FAILED,
    Device,
    Ensemble,
    Models,
    Threads,
    Threshold,
    TopK,
    open_reader,
)
from qafast.cli.progress import progress_bar


def predict(
    source: Annotated[
        Path,
        Option("--input", help="SQuAD JSON, JSON Lines or CSV, or .gz. - is JSON Lines on stdin."),
    ],
    output: Annotated[
        Path, Option(help="A name ending in .json, .jsonl or .csv picks that form. - is stdout.")
    ] = Path("-"),
    top_k: TopK = 1,
    models: Models = None,
    ensemble: Ensemble = None,
    device: Device = "cpu",
    threads: Threads = None,
    threshold: Threshold = None,
) -> None:
    """Answer every question in a file."""
    from qafast.bulk import predict_file

    reader = open_reader(models, ensemble, device, threads, threshold)
    started = time.perf_counter()
    rows_on_screen = output == Path("-") and sys.stdout.isatty()
    with progress_bar("Answering", total=None, wanted=not rows_on_screen) as show:
        tally = predict_file(
            reader, source, output, top_k, lambda now: show(now.rows, f"{now.rows:,} questions")
        )
    seconds = time.perf_counter() - started
    declined = tally.rows - tally.answered - tally.failed
    print(
        f"{tally.rows:,} questions in {seconds:.1f} s ({tally.rows / seconds:,.0f} a second): "
        f"{tally.answered:,} answered, {declined:,} with no answer"
        + (f", {tally.failed:,} failed" if tally.failed else ""),
        file=sys.stderr,
    )
    if tally.failed:
        raise Exit(SOME_ROWS_FAILED)

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from qafast.cli.options import (
    SOME_ROWS_FAILED,
    Device,
    Ensemble,
    Json,
    MaxAnswerTokens,
    Models,
    Threads,
    Threshold,
    open_reader,
)
from qafast.cli.progress import progress_bar
from qafast.errors import OptionError


def evaluate(
    source: Annotated[
        Path, Option("--input", help="A labelled SQuAD JSON, JSON Lines, CSV or Parquet file.")
    ],
    predictions: Annotated[
        Path | None, Option(help="What predict wrote, in any form. Without it, the model answers.")
    ] = None,
    as_json: Json = False,
    report: Annotated[
        Path | None, Option(help="Write an HTML page with breakdowns, plots and the errors.")
    ] = None,
    max_answer_tokens: MaxAnswerTokens = None,
    models: Models = None,
    ensemble: Ensemble = None,
    device: Device = "cpu",
    threads: Threads = None,
    threshold: Threshold = None,
) -> None:
    """Score a model, or a file of predictions, with SQuAD 2.0's exact match and F1."""
    from qafast.files import check_not_input
    from qafast.formats.streams import STANDARD, create_text, name_of
    from qafast.scoring.evaluation import evaluate_model, evaluate_predictions
    from qafast.scoring.report import write_report
    from qafast.scoring.terminal import show_evaluation

    if predictions and (models or ensemble or max_answer_tokens or threshold is not None):
        raise OptionError(
            "--model, --ensemble, --threshold and --max-answer-tokens have no effect on a file of "
            "--predictions"
        )
    if report == STANDARD:
        raise OptionError("--report needs a file, since the scores go to stdout")
    if report:
        check_not_input(report, filter(None, [source, predictions]))
    # The page is opened first, so that a bad place for it costs no work.
    with create_text(report) if report else nullcontext() as page:
        if predictions:
            system = predictions.name
            evaluation = evaluate_predictions(source, predictions, keep_errors=bool(page))
        else:
            reader = open_reader(models, ensemble, device, threads, threshold)
            names = models or ["qanet"]
            system = f"{reader.ensemble} of {', '.join(names)}" if len(names) > 1 else names[0]
            with progress_bar("Answering", total=None) as show:
                evaluation = evaluate_model(
                    source,
                    reader,
                    lambda done: show(done, f"{done:,} questions"),
                    bool(page),
                    max_answer_tokens,
                )
        if page:
            write_report(page, evaluation, f"{system} on {Path(name_of(source)).name}")

    scores = evaluation.scores
    if as_json:
        print(json.dumps(scores, indent=2))
    else:
        show_evaluation(evaluation)
    missing, unreadable = scores["missing"], scores["unreadable"]
    if missing:
        print(f"Predictions missing, and counted as wrong: {missing:,}", file=sys.stderr)
    if unreadable:
        print(f"Rows unreadable, and left out: {unreadable:,}", file=sys.stderr)
    if unreadable or (missing and not predictions):
        raise Exit(SOME_ROWS_FAILED)

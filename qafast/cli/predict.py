import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from qafast.cli.options import (
    SOME_ROWS_FAILED,
    Device,
    Ensemble,
    MaxAnswerTokens,
    Models,
    NoOverlap,
    Threads,
    Threshold,
    TopK,
    open_reader,
)
from qafast.cli.progress import row_bar
from qafast.errors import OptionError

if TYPE_CHECKING:
    from qafast.bulk.job import Tally


def predict(
    source: Annotated[
        Path,
        Option("--input", help="SQuAD JSON, JSON Lines, CSV or Parquet. - is JSON Lines on stdin."),
    ],
    output: Annotated[
        Path, Option(help="A name in .json, .jsonl, .csv or .parquet picks that form. - is stdout.")
    ] = Path("-"),
    questions: Annotated[
        list[str] | None,
        Option("--question", help='NAME="A question?" to ask of every row (repeatable).'),
    ] = None,
    context_column: Annotated[str, Option(help="The column that holds the text.")] = "context",
    id_column: Annotated[
        str | None, Option(help='Default: "id" if there is one, or else the row\'s number.')
    ] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Go on with a job that stopped. Refuses if anything has changed."),
    ] = False,
    top_k: TopK = 1,
    max_answer_tokens: MaxAnswerTokens = None,
    no_overlap: NoOverlap = False,
    models: Models = None,
    ensemble: Ensemble = None,
    device: Device = "cpu",
    threads: Threads = None,
    threshold: Threshold = None,
) -> None:
    """Answer every question in a file, or ask the same questions of every row of a table."""
    from qafast.bulk.job import predict_file

    named = _named(questions) if questions else None
    reader = open_reader(models, ensemble, device, threads, threshold)
    started = time.perf_counter()
    with row_bar(wanted=not (output == Path("-") and sys.stdout.isatty())) as watcher:
        tally = predict_file(
            reader,
            source,
            output,
            questions=named,
            context_column=context_column,
            id_column=id_column,
            top_k=top_k,
            max_answer_tokens=max_answer_tokens,
            no_overlap=no_overlap,
            resume=resume,
            watcher=watcher,
        )
    print(_summary(tally, len(named or ()), time.perf_counter() - started), file=sys.stderr)
    if tally.failed:
        raise Exit(SOME_ROWS_FAILED)


def _named(options: list[str]) -> dict[str, str]:
    named = {}
    for option in options:
        name, equals, question = (part.strip() for part in option.partition("="))
        if not equals or not name:
            raise OptionError(
                f'--question needs a name, as in order="Which order?", not {option!r}'
            )
        if name in named:
            raise OptionError(f'two questions are named "{name}"')
        named[name] = question
    return named


def _summary(tally: "Tally", each: int, seconds: float) -> str:
    rate = (tally.rows - tally.resumed) * (each or 1) / seconds
    done = f"{tally.rows * (each or 1):,} questions" + (f" of {tally.rows:,} rows" if each else "")
    failed = f", {tally.failed:,} {'rows ' if each else ''}failed" if tally.failed else ""
    return (
        f"{done} in {seconds:.1f} s ({rate:,.0f} a second): "
        f"{tally.answered:,} answered, {tally.declined:,} with no answer{failed}"
    )

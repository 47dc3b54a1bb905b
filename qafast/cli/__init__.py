"""The command line. A command imports what it needs when it runs, so that --help is instant."""

import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from qafast.cli import ask, augment, bench, evaluate, export, pack, predict, serve, train
from qafast.errors import QAFastError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    predict.predict,
    ask.ask,
    evaluate.evaluate,
    serve.serve,
    train.train,
    augment.augment,
    pack.pack,
    export.export,
    bench.bench,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("qafast"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    """Fast extractive question answering: the span that answers a question, or none."""


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # which a progress bar may have redirected


def main() -> None:
    run_app(app, "qafast")


def run_app(commands: typer.Typer, name: str) -> None:
    """With the log on stderr, and a user's mistake as one message."""
    log = logging.getLogger("qafast")
    log.handlers = [_Stderr()]
    log.setLevel(logging.INFO)
    log.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a console that is not Unicode
    # Unwind as on Ctrl-C, so that no draft of an output is left behind.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        commands(prog_name=name)
    except QAFastError as error:
        sys.exit(f"qafast: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"qafast: {place}{error.strerror or error}")

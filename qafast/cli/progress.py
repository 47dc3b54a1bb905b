"""A progress bar on stderr, where that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

    from qafast.bulk.job import Tally


@contextmanager
def progress_bar(title: str, total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the amount done and a status line."""
    if not sys.stderr.isatty():
        yield lambda done, status: None
        return
    with _bar() as bar:
        task = bar.add_task(title, total=total, status="")
        yield lambda done, status: bar.update(task, completed=done, status=status)


@contextmanager
def row_bar(wanted: bool) -> Iterator[Callable[["Tally"], None] | None]:
    """Gives a watcher for `predict_file`, if there is a bar to show."""
    if not wanted or not sys.stderr.isatty():
        yield None
        return
    with _bar() as bar:
        task = bar.add_task("Answering", total=None, status="")

        def show(now: "Tally") -> None:
            shown = bar.tasks[0]
            rate = (now.rows - now.resumed) / (shown.elapsed or 1)
            status = f"{now.rows:,} rows, {rate:,.0f} a second"
            bar.update(task, total=now.total, completed=now.rows, status=status)

        yield show


def _bar() -> "Progress":
    """Its last default column is the time left."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = *Progress.get_default_columns(), TextColumn("{task.fields[status]}")
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

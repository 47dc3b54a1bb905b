"""A benchmark's result as a table."""

from rich.table import Column, Table
from rich.text import Text

from qafast_bench.inference import Result


def table(result: Result) -> Table:
    machine = result.machine
    figures = "Questions/s", "One a passage", "F1", "Span F1"
    shown = Table(
        Column("Model", overflow="fold"),
        *(Column(name, justify="right", no_wrap=True) for name in figures),
        title=Text(f"{machine['cpu']}, {machine['threads']} threads, {machine['device']}"),
        caption=Text(
            f"{result.questions:,} questions from {result.input}; {result.distinct_questions:,} "
            "with one a passage. The median and range of the rounds, and the ratio to the fastest "
            "peer. Span F1 is on answerable questions, always answering."
        ),
        show_lines=True,
    )
    for row in result.rows:
        shown.add_row(
            Text(f"{row.model}\n{row.runtime}, {row.settings}"),
            _rate(row.questions_per_s, row.rounds, row.speedup),
            _rate(row.distinct_questions_per_s, row.distinct_rounds, row.distinct_speedup),
            *("-" if score is None else f"{score:.1f}" for score in (row.f1, row.span_f1)),
        )
    return shown


def _rate(rate: float, rounds: list[float], speedup: float | None) -> str:
    ratio = f"\n{speedup:.1f}x" if speedup else ""
    return f"{rate:,.1f}\n({min(rounds):,.0f}-{max(rounds):,.0f}){ratio}"

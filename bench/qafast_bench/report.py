"""A benchmark's result, for a terminal."""

from collections.abc import Iterator

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from qafast_bench import PAPER_PAIR, RIVAL
from qafast_bench.results import Result, Row


def report(result: Result) -> Group:
    machine = result.machine
    heading = f"{machine['cpu']}, {machine['threads']} threads, {machine['device']}"
    scored = f"F1 is on {result.scored_questions:,}. " if result.scored_questions else ""
    method = (
        f"Timed on {result.questions:,} questions from {result.input}, and on "
        f"{result.distinct_questions:,} with one a passage. {scored}Timings give the range of "
        f"{len(result.rows[0].rounds)} rounds. Span F1 is on answerable questions, always "
        "answering. Dev F1 is what the model scored on its own dev file."
    )
    lines = [*_verdicts(result.rows), method, *result.notes]
    return Group(Text(heading), _answering(result), _costs(result), *map(Text, lines))


def _answering(result: Result) -> Table:
    figures = "Questions/s", "One a passage", "In PyTorch", "F1"
    table = _table("Answering, from text to answers", *figures)
    for row in result.rows:
        scores = {"": row.f1, "span ": row.span_f1, "dev ": row.dev_f1}
        table.add_row(
            _name(row),
            _timing(row.questions_per_s, row.rounds)
            + _ratio(row.ratio_to_bidaf, RIVAL)
            + _ratio(row.speedup, "peer"),
            _timing(row.distinct_questions_per_s, row.distinct_rounds)
            + _ratio(row.distinct_speedup, "peer"),
            _timing(row.torch_questions_per_s, row.torch_rounds),
            "\n".join(f"{k}{score:.1f}" for k, score in scores.items() if score is not None) or "-",
        )
    return table


def _costs(result: Result) -> Table:
    figures = "Eager", "Fused", "p50 ms", "p99 ms", "Size"
    table = _table("Training examples a second, one question's latency, and size", *figures)
    for row in result.rows:
        sizes = [f"{row.parameters / 1e6:.2f}M params"] if row.parameters else []
        sizes += [f"{row.peak_memory_mb:,.0f} MB peak"] if row.peak_memory_mb else []
        eager, fused = (
            _timing(rate, rounds)
            + _ratio(row.train_ratio_to_bidaf if rate == row.train_examples_per_s else None, RIVAL)
            for rate, rounds in (
                (row.train_eager_examples_per_s, row.train_eager_rounds),
                (row.train_fused_examples_per_s, row.train_fused_rounds),
            )
        )
        latencies = _timing(row.p50_ms, row.p50_rounds), _timing(row.p99_ms, row.p99_rounds)
        table.add_row(_name(row), eager, fused, *latencies, "\n".join(sizes) or "-")
    return table


def _verdicts(rows: list[Row]) -> Iterator[str]:
    own = {row.model: row for row in rows if row.runtime == "qafast"}
    for names in ("qanet", RIVAL), PAPER_PAIR:
        if set(names) <= own.keys():
            ours, theirs = (own[name] for name in names)
            parts = [f"{ours.questions_per_s / theirs.questions_per_s:.2f}x in answering"]
            if ours.train_examples_per_s and theirs.train_examples_per_s:
                ratio = ours.train_examples_per_s / theirs.train_examples_per_s
                parts.insert(0, f"{ratio:.2f}x in training")
            if ours.dev_f1 and theirs.dev_f1:
                parts.append(f"dev F1 {ours.dev_f1:.1f} against {theirs.dev_f1:.1f}")
            yield f"{' against '.join(names)}: {', '.join(parts)}."


def _table(title: str, *figures: str) -> Table:
    columns = (Column(name, justify="right", overflow="fold") for name in figures)
    return Table(Column("Model", overflow="fold"), *columns, title=title, show_lines=True)


def _name(row: Row) -> Text:
    how = "" if row.runtime == "qafast" else f"\n{row.runtime}, {row.settings}"
    return Text(row.model + how + ("" if row.trained else "\n(random weights)"))


def _timing(value: float | None, rounds: list[float]) -> str:
    if value is None:
        return "-"
    form = ",.0f" if value >= 20 else ".1f"
    return f"{value:{form}}\n{min(rounds):{form}}-{max(rounds):{form}}"


def _ratio(ratio: float | None, to: str) -> str:
    return f"\n{ratio:.2f}x {to}" if ratio else ""

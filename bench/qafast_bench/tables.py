"""The command that times fixed questions over a table, and weighs it at two lengths."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Option

from qafast import Reader, predict_file
from qafast.cli import run_app
from qafast.formats.inputs import Questions
from qafast.formats.records import Record
from qafast.formats.rows import Columns
from qafast.machine import cpu_name

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Asked = Annotated[list[str], Option("--question", help="Repeatable.")]
Suffix = Annotated[str, Option(help="Of the output.")]
_PEAK = """
import json, re, sys
sys.modules["torch"] = None  # spaCy would load it for nothing
import qafast
*paths, options = json.loads(sys.argv[1])
rows = qafast.predict_file(qafast.Reader(), *paths, **options).rows
print(rows, *re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read()))
"""


@app.command()
def speed(
    table: Path,
    questions: Asked,
    context_column: str = "context",
    suffix: Suffix = ".csv",
    rounds: int = 5,
) -> None:
    """File to file, against the same pairs given to Reader.predict from memory."""
    rows = Questions(table, columns=Columns(context_column, question=False))
    pairs = [(q, row.context) for row in rows if isinstance(row, Record) for q in questions]
    reader, rates = Reader(), []
    list(reader.predict(pairs))
    with TemporaryDirectory() as folder:
        for _ in range(rounds):
            started = time.perf_counter()
            sum(1 for _ in reader.predict(pairs))
            between, output = time.perf_counter(), Path(folder, f"out{suffix}")
            predict_file(
                reader, table, output, questions=_named(questions), context_column=context_column
            )
            rates.append(
                [len(pairs) / s for s in (between - started, time.perf_counter() - between)]
            )
    ratio = median(ours / theirs for theirs, ours in rates)
    print(json.dumps({"cpu": cpu_name(), "pairs_and_table_per_s": rates, "ratio": ratio}))


@app.command()
def memory(
    tables: list[Path], questions: Asked, context_column: str = "context", suffix: Suffix = ".csv"
) -> None:
    """The peak of a process that answers each table. It needs Linux."""
    options = {"questions": _named(questions), "context_column": context_column}
    with TemporaryDirectory() as folder:
        for table in tables:
            job = json.dumps([str(table), f"{folder}/out{suffix}", options])
            rows, peak = map(
                int, subprocess.check_output([sys.executable, "-c", _PEAK, job]).split()
            )
            print(json.dumps({"table": table.name, "rows": rows, "peak_mb": peak * 1024 / 1e6}))


def _named(questions: list[str]) -> dict[str, str]:
    return {f"q{number}": question for number, question in enumerate(questions)}


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.tables")

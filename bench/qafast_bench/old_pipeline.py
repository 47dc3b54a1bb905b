"""The command that compares `qafast.pipeline` with the one of transformers 4, in another venv."""

import json
import random
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer
from typer import Argument, Option

from qafast import pipeline
from qafast.cli import run_app
from qafast.errors import ModelError
from qafast.formats.gold import Gold
from qafast.machine import cpu_name, thread_count
from qafast.scoring.scores import mark

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Ask = Callable[[list[dict[str, str]]], list[Any]]
_ROUNDS, _OLD = 5, "transformers"
_SCRIPT = """
import json, sys, torch, transformers
model, threads, options = json.loads(sys.argv[1])
torch.set_num_threads(threads)
ask = transformers.pipeline("question-answering", model=model, device=-1)
for line in sys.stdin:
    print(json.dumps([ask(**pair, **options) for pair in json.loads(line)]), flush=True)
"""


@app.command()
def compare(
    model: Annotated[str, Argument(help="A Hugging Face model.")],
    python: Annotated[Path, Option(help="Of a venv with torch and transformers 4.")],
    source: Annotated[Path, Option("--input", help="A labelled file.")],
    questions: Annotated[
        int, Option(min=_ROUNDS, help="How many, drawn with a fixed seed.")
    ] = 1000,
    abstain: Annotated[bool, Option(help="Set handle_impossible_answer.")] = False,
) -> None:
    """Print, as JSON, each pipeline's speed, its F1, and how often it gives the old one's span."""
    records, threads = list(Gold(source)), thread_count(None)
    records = random.Random(0).sample(records, min(questions, len(records)))
    pairs = [{"question": record.question, "context": record.context} for record in records]
    options: dict[str, Any] = {"handle_impossible_answer": abstain}
    fp32, int8 = (pipeline(model=model, int8=int8, **options) for int8 in (False, True))
    found, seconds = defaultdict[str, list[Any]](list), defaultdict[str, list[float]](list)
    with _old(python, model, threads, options) as old:
        rivals: dict[str, Ask] = {
            _OLD: old,
            "fp32": lambda some: list(fp32(iter(some))),
            "int8": lambda some: list(int8(iter(some))),
            "int8, one a call": lambda some: list(map(int8, some)),
        }
        for ask in rivals.values():
            ask(pairs[:4])
        for number in range(_ROUNDS):
            some = pairs[len(pairs) * number // _ROUNDS : len(pairs) * (number + 1) // _ROUNDS]
            for name, ask in rivals.items():
                started = time.perf_counter()
                found[name] += ask(some)
                seconds[name].append(time.perf_counter() - started)
    rows = {}
    for name, results in found.items():
        both = list(zip(records, results, found[_OLD], strict=True))
        others = [(r.id, ours, theirs) for r, ours, theirs in both if _span(ours) != _span(theirs)]
        rows[name] = {
            "questions_per_s": len(pairs) / sum(seconds[name]),
            "ratio": sum(seconds[_OLD]) / sum(seconds[name]),
            "round_ratios": [a / b for a, b in zip(seconds[_OLD], seconds[name], strict=True)],
            "f1": 100 * fmean(mark(record, ours["answer"]).f1 for record, ours, _ in both),
            "same_span": 1 - len(others) / len(pairs),
            "largest_score_difference": max(abs(a["score"] - b["score"]) for _, a, b in both),
            "first_differences": others[:10],
        }
    print(json.dumps({"cpu": cpu_name(), "threads": threads, "rows": rows}, indent=1))


@contextmanager
def _old(python: Path, model: str, threads: int, options: dict[str, Any]) -> Iterator[Ask]:
    command = [str(python), "-c", _SCRIPT, json.dumps([model, threads, options])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as old:

        def ask(pairs: list[dict[str, str]]) -> list[Any]:
            print(json.dumps(pairs), file=old.stdin, flush=True)
            if not (line := old.stdout and old.stdout.readline()):
                raise ModelError(f"{python}: could not run the old pipeline")
            return list(json.loads(line))

        yield ask


def _span(result: Any) -> tuple[int, int]:
    return result["start"], result["end"]


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.old_pipeline")

"""The command that trains every recipe for the same time, and writes one table and one plot."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Option

from qafast.cli import run_app
from qafast.cli.options import Threads
from qafast.errors import InputError, OptionError
from qafast.files import replacing, sha256
from qafast.formats.gold import Gold
from qafast.machine import thread_count
from qafast_bench.compare.comparison import CURVE_QUESTIONS, Comparison
from qafast_bench.compare.outcome import Outcome
from qafast_bench.compare.overlap import overlap_span_f1
from qafast_bench.plot import plot_learning
from qafast_bench.processes import in_processes
from qafast_bench.suite import bench
from qafast_bench.workload import load_workload
from qafast_train.opening import cached_pack, load_inputs
from qafast_train.recipe import built_in_recipes, load_recipe, recipe_file
from qafast_train.run import PACK_FILE

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
log = logging.getLogger("qafast")
_SCORES = "exact", "f1", "HasAns_f1", "avna", "span_f1"
_TIMED_QUESTIONS = 60
TIMED_ROUNDS = 7


@app.command()
def compare(
    inputs: Annotated[list[Path], Option("--input", help="A labelled file (repeatable).")],
    dev: Annotated[Path, Option(help="The labelled file to score on.")],
    output: Annotated[Path, Option(help="The folder for the runs.")],
    results: Annotated[
        Path | None, Option(help="For the scores, the table and the plot. Default: --output.")
    ] = None,
    recipes: Annotated[
        list[str] | None, Option("--recipe", help="Repeatable. Default: every built-in one.")
    ] = None,
    minutes: Annotated[float, Option(help="Of one core's time, for each recipe.")] = 30,
    threads: Threads = None,
    table: Annotated[bool, Option(help="End by timing the recipes, for the table.")] = True,
) -> None:
    """Train recipes for the same time each, and compare them. Repeat the command to resume."""
    names, cores = recipes or built_in_recipes(), thread_count(threads)
    for name in names:
        load_recipe(name)
    if len({Path(name).stem for name in names}) < len(names):
        raise OptionError("each recipe needs a name of its own")
    if not 0 < minutes < math.inf:
        raise OptionError("--minutes must be more than 0")
    sample = load_workload(dev, CURVE_QUESTIONS).shared
    if not any(record.labels for record in sample):
        raise InputError(f"{dev}: holds no question with an answer")
    pack = cached_pack(output / PACK_FILE, inputs) or load_inputs(inputs)
    pack.save(output / PACK_FILE)
    hashes = [*(source.sha256 for source in pack.sources), sha256(dev)]
    comparison = Comparison(output / PACK_FILE, hashes, dev, output, results or output, minutes)

    missing = [name for name in names if not comparison.stored(name)]
    log.info(f"{len(missing)} of {len(names)} recipes are left to train")
    for outcome in in_processes(comparison.train, missing, cores):
        log.info(f"{outcome.recipe}: F1 {outcome.scores['f1']:.1f} on the whole dev file")
    outcomes = [outcome for outcome in map(comparison.stored, names) if outcome]
    floors = {"f1": 100 * fmean(not r.labels for r in sample), "span_f1": overlap_span_f1(sample)}
    plot_learning(outcomes, floors, comparison.results / "learning.png")
    if table:
        text = _table(names, outcomes, dev, cores)
        with replacing(comparison.results / "table.md") as file:
            file.write(text.encode())
        print(text, end="")


def _table(names: Sequence[str], outcomes: Sequence[Outcome], dev: Path, threads: int) -> str:
    """Speed does not depend on the weights, so it is measured last, for all in one run."""
    files = [str(recipe_file(name)) for name in names]  # by name, a bundled model would be timed
    speeds = bench(
        files, source=dev, questions=_TIMED_QUESTIONS, rounds=TIMED_ROUNDS, threads=threads
    )
    titles = "EM", "F1", "HasAns F1", "AvNA", "Span F1", "Examples", "Training/s", "Questions/s"
    lines = [["Recipe", *titles, "Trained on"], ["---"] * (len(titles) + 2)]
    for outcome, row in zip(outcomes, speeds.rows, strict=False):
        counts = outcome.examples, row.train_examples_per_s, row.questions_per_s
        lines.append(
            [
                outcome.recipe.replace("|", r"\|"),
                *(f"{outcome.scores[score]:.1f}" for score in _SCORES),
                *(f"{number:,.0f}" for number in counts),
                "; ".join(outcome.hardware),
            ]
        )
    footer = (
        f"\nScores are at the best threshold for {dev.name}. "
        f"Word overlap has a span F1 of {overlap_span_f1(Gold(dev)):.1f}. "
        f"Speeds are from {speeds.machine['training']}, {threads} threads.\n"
    )
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + footer


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.compare")

"""The command that runs the experiments."""

import math
from itertools import product
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from qafast.cli import options, run_app
from qafast.errors import OptionError
from qafast.formats.gold import Gold
from qafast.machine import thread_count
from qafast_bench.experiments.design import EXPERIMENTS, systems
from qafast_bench.experiments.findings import table
from qafast_bench.experiments.lab import Lab, write_json
from qafast_bench.experiments.schedule import carry_out
from qafast_train.augmentation.routes import Routes
from qafast_train.compute import Compute

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def experiments(
    inputs: Annotated[
        list[Path],
        Option("--input", help="A labelled file (repeatable). The first is backtranslated."),
    ],
    dev: Annotated[Path, Option(help="The labelled file to score on.")],
    output: Annotated[Path, Option(help="The folder for the data, the runs and the results.")],
    names: Annotated[
        list[str] | None, Argument(help=f"Any of {', '.join(EXPERIMENTS)}. Default: all.")
    ] = None,
    recipe: Annotated[str, Option(help="A recipe's name, or a TOML file.")] = "qanet",
    vectors: Annotated[str | None, Option(help="As for qafast train.")] = None,
    minutes: Annotated[
        float | None, Option(help="Of one core's time, for each model. Default: 15.")
    ] = None,
    epochs: Annotated[float | None, Option(help="In place of --minutes.")] = None,
    seeds: Annotated[int, Option(min=1, help="How many times each model is trained.")] = 2,
    languages: options.Languages = None,
    questions: Annotated[int, Option(min=1, help="To backtranslate, for each language.")] = 3000,
    forward_model: options.ForwardModel = None,
    backward_model: options.BackwardModel = None,
    forward_prefix: options.ForwardPrefix = None,
    backward_prefix: options.BackwardPrefix = None,
    beams: options.Beams = None,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    threads: options.Threads = None,
) -> None:
    """Train with and without augmentation, and compare. Repeat the command to resume."""
    if minutes is None and epochs is None:
        minutes = 15.0
    if not all(0 < limit < math.inf for limit in (minutes, epochs) if limit is not None):
        raise OptionError("--minutes and --epochs must be more than 0")
    routes = Routes(forward_model, backward_model, forward_prefix, backward_prefix, beams)
    codes = sorted(route.language for route in routes.each(languages))
    chosen = {name: systems(name, codes) for name in names or EXPERIMENTS}
    next(iter(Gold(dev)))  # before hours are spent
    lab = Lab(output, inputs, dev, recipe, vectors, minutes, epochs, routes, questions, device)
    on_cpu = Compute.choose(device).device.type == "cpu"
    lab.open()

    compared = list(dict.fromkeys(system for rows in chosen.values() for system in rows))
    carry_out(lab, compared, range(seeds), thread_count(threads), on_cpu)
    scores = {system: [lab.score(system, seed) for seed in range(seeds)] for system in compared}
    arms = {arm for system in compared for arm in system.members}
    translations = {code: lab.translation(code) for arm in sorted(arms) for code in arm.languages}
    hardware = {name for run in product(arms, range(seeds)) for name in lab.hardware(*run)}
    results = {
        **{"settings": lab.settings(), "hardware": sorted(hardware), "translations": translations},
        "scores": {system.name: found for system, found in scores.items()},
    }
    write_json(output / "experiments.json", results)
    bleu = {code: made["bleu"] for code, made in translations.items()}
    for name, rows in chosen.items():
        print(f"## {name}\n\n{table({system: scores[system] for system in rows}, bleu)}")


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.experiments")

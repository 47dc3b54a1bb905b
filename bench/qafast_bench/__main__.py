"""Times models alone where only torch and numpy are installed. `qafast bench` does the rest."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import torch

from qafast.errors import OptionError, QAFastError
from qafast.text.vocabulary import BUNDLED_TABLE, Vocabulary
from qafast_bench import PAPER_PAIR, RIVAL
from qafast_bench.model_speed import ModelSpeed
from qafast_train.compute import Compute
from qafast_train.models.build import build_model
from qafast_train.pack import Pack
from qafast_train.recipe import load_recipe

_ROUND_SECONDS = 2.0


def time_recipes(
    names: Sequence[str], pack: Pack, compute: Compute, rounds: int
) -> list[dict[str, Any]]:
    """A row for each recipe and for BiDAF, all with random weights."""
    if rounds < 1:
        raise OptionError("rounds must be 1 or more")
    vocabulary = Vocabulary.load(BUNDLED_TABLE)
    recipes = {name: load_recipe(name) for name in (*names, RIVAL)}
    with compute.workers() as pool:
        speed, timers = ModelSpeed(pack, compute, pool), {}
        for name, recipe in recipes.items():
            parts = build_model(recipe, vocabulary.vectors.shape[1]), recipe, vocabulary
            timers[name] = {**speed.training(*parts), "forward": speed.forward(*parts)}
        rates: dict[str, dict[str, list[float]]] = {name: {} for name in recipes}
        for _ in range(rounds):
            for name, kinds in timers.items():
                for kind, timer in kinds.items():
                    rates[name].setdefault(kind, []).append(timer(_ROUND_SECONDS))
    kinds_used = {"eager", "fused"} if compute.fusing_may_pay else {"eager"}
    training = {n: max(median(r[k]) for k in kinds_used & r.keys()) for n, r in rates.items()}
    forward = {name: median(rates[name]["forward"]) for name in rates}
    return [
        {
            "model": name,
            "train_examples_per_s": training[name],
            "train_ratio_to_bidaf": training[name] / training[RIVAL],
            "forward_questions_per_s": forward[name],
            "forward_ratio_to_bidaf": forward[name] / forward[RIVAL],
            "rounds": rates[name],
        }
        for name in recipes
    ]


def _line(row: dict[str, Any]) -> str:
    timings = (
        f"{kind} {median(rates):,.0f} ({min(rates):,.0f}-{max(rates):,.0f})"
        for kind, rates in row["rounds"].items()
    )
    ratios = "{train_ratio_to_bidaf:.2f}x and {forward_ratio_to_bidaf:.2f}x".format_map(row)
    return f"{row['model']}: {', '.join(timings)}; {ratios} {RIVAL}"


def main() -> None:
    parser = ArgumentParser("python -m qafast_bench", description=__doc__)
    parser.add_argument("pack", type=Path, help="what qafast pack wrote")
    parser.add_argument("--model", action="append", help="a recipe's name, or a TOML file")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument("--kernels", default="auto", help="eager skips the fused timings")
    parser.add_argument("--no-cuda-graphs", dest="cuda_graphs", action="store_false")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    try:
        compute = Compute.choose(given.device, given.threads, given.kernels, given.cuda_graphs)
        names = given.model or ["qanet", RIVAL, *PAPER_PAIR]
        rows = time_recipes(names, Pack.load(given.pack), compute, given.rounds)
    except (QAFastError, OSError) as error:
        sys.exit(f"qafast: {error}")
    machine = {"hardware": compute.hardware, "threads": compute.threads, "torch": torch.__version__}
    if given.json:
        print(json.dumps({"machine": machine, "rows": rows}, indent=2))
        return
    print("{hardware}, {threads} threads, torch {torch}; random weights".format_map(machine))
    print("Training examples a second, and questions a second in a forward pass:")
    print("\n".join(map(_line, rows)))


if __name__ == "__main__":
    main()

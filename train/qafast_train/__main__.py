"""Trains from a pack where only torch and numpy are installed. `qafast train` does the rest."""

import logging
import sys
from argparse import ArgumentParser
from pathlib import Path

from qafast.errors import QAFastError
from qafast_train.compute import Compute
from qafast_train.pack import Pack
from qafast_train.request import Request
from qafast_train.trainer import Budget, train


def main() -> None:
    parser = ArgumentParser("python -m qafast_train", description=__doc__)
    parser.add_argument("pack", type=Path, help="what qafast pack wrote")
    parser.add_argument("--output", type=Path, help="the run's folder; default: runs/RECIPE")
    parser.add_argument("--recipe", default="qanet", help="a recipe's name, or a TOML file")
    parser.add_argument("--weight", type=float, action="append", help="once for each packed file")
    parser.add_argument("--vectors", help="a GloVe text file; default: the bundled table")
    parser.add_argument("--max-minutes", type=float)
    parser.add_argument("--max-steps", type=int)
    parser.add_argument("--epochs", type=float)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument("--kernels", default="auto", help="auto, fused or eager")
    parser.add_argument("--no-cuda-graphs", dest="cuda_graphs", action="store_false")
    given = parser.parse_args()

    logging.basicConfig(format="%(message)s")
    logging.getLogger("qafast").setLevel(logging.INFO)
    try:
        Pack.load(given.pack)  # a labelled file would need the tokenizer
        request = Request(
            [given.pack],
            given.output or Path("runs", Path(given.recipe).stem),
            given.recipe,
            given.weight or (),
            given.vectors,
            given.batch_size,
            given.seed,
        )
        budget = Budget(given.max_minutes, given.max_steps, given.epochs)
        compute = Compute.choose(given.device, given.threads, given.kernels, given.cuda_graphs)
        train(request, budget, compute=compute)
    except (QAFastError, OSError) as error:
        sys.exit(f"qafast: {error}")


if __name__ == "__main__":
    main()

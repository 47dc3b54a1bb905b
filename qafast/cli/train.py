from pathlib import Path
from typing import Annotated

from typer import Option

from qafast.cli.extras import needs_extra
from qafast.cli.options import Threads
from qafast.cli.progress import progress_bar


def train(
    inputs: Annotated[
        list[Path], Option("--input", help="A labelled file (repeatable), or one pack.")
    ],
    output: Annotated[Path, Option(help="The run's folder. A run that is there is resumed.")],
    recipe: Annotated[str, Option(help="A recipe's name, or a TOML file.")] = "qanet",
    weights: Annotated[
        list[float] | None,
        Option("--weight", help="Once for each input: how often an epoch shows its questions."),
    ] = None,
    dev: Annotated[
        Path | None, Option(help="A labelled file to score on. It sets the model's threshold.")
    ] = None,
    vectors: Annotated[
        str | None, Option(help="A GloVe text file or a spaCy model. Default: the bundled table.")
    ] = None,
    max_minutes: Annotated[
        float | None, Option(help="Counted across resumes. The learning rate fits itself to it.")
    ] = None,
    max_steps: Annotated[int | None, Option(min=1)] = None,
    epochs: Annotated[float | None, Option(help="With no limit at all: the recipe's.")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="Default: the recipe's.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    threads: Threads = None,
    device: Annotated[str, Option(help="auto, cpu or cuda. auto takes a GPU if there is one.")] = (
        "auto"
    ),
    kernels: Annotated[str, Option(help="auto, fused or eager. auto takes the faster.")] = "auto",
    cuda_graphs: Annotated[bool, Option(help="On a GPU, replay each step as one graph.")] = True,
) -> None:
    """Train a model, or resume a run."""
    with needs_extra("train"):
        from qafast.scoring.evaluation import Gold
        from qafast_train import trainer
        from qafast_train.compute import Compute
        from qafast_train.dev import DevSet
        from qafast_train.request import Request

    request = Request(inputs, output, recipe, weights or (), vectors, batch_size, seed)
    budget = trainer.Budget(max_minutes, max_steps, epochs)
    compute = Compute.choose(device, threads, kernels, cuda_graphs)
    dev_set = DevSet(Gold(dev)) if dev else None
    with progress_bar("Training", total=1) as show:
        trainer.train(request, budget, dev_set, compute, show)

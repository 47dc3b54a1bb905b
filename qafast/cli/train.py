import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from qafast.cli.options import (
    SOME_ROWS_FAILED,
    TeacherLabels,
    TeacherMinutes,
    TeacherModel,
    Threads,
)
from qafast.cli.progress import progress_bar
from qafast.extras import needs_extra


def train(
    inputs: Annotated[
        list[Path], Option("--input", help="A labelled file (repeatable), or one pack.")
    ],
    output: Annotated[Path, Option(help="The run's folder. A run that is there is resumed.")],
    init: Annotated[
        str | None,
        Option(help="A model to fine-tune. With no --recipe, the result is OUTPUT/model."),
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A recipe's name, or a TOML file. Default: qanet.")
    ] = None,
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
    teacher: TeacherModel = None,
    teacher_labels: TeacherLabels = None,
    teacher_minutes: TeacherMinutes = None,
    max_minutes: Annotated[
        float | None, Option(help="Counted across resumes. The learning rate fits itself to it.")
    ] = None,
    max_steps: Annotated[int | None, Option(min=1, help="Counted across resumes.")] = None,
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
    """Train or fine-tune a model, or resume a run."""
    with needs_extra("train"):
        from qafast.formats.gold import Gold
        from qafast_export.exporter import export_run
        from qafast_train import trainer
        from qafast_train.compute import Compute
        from qafast_train.dev import DevSet
        from qafast_train.request import Request
        from qafast_train.run import LABELS_FILE
        from qafast_train.teaching.teacher import teacher_of
        from qafast_train.tuning.tuner import fine_tune

    budget = trainer.Budget(max_minutes, max_steps, epochs)
    compute = Compute.choose(device, threads, kernels, cuda_graphs)
    with progress_bar("Training", total=1) as show:
        labelling = teacher_of(
            teacher, teacher_labels, output / LABELS_FILE, teacher_minutes, threads, show
        )
        request = Request(
            inputs, output, recipe, weights or (), vectors, batch_size, seed, init, labelling
        )
        if not init or recipe:
            trainer.train(request, budget, DevSet(Gold(dev)) if dev else None, compute, show)
            return
        tuned = fine_tune(request, budget, dev, compute, show)
    export_run(output, output / "model")
    print(
        f"F1 on {dev or 'the held-out texts'}: {tuned.before:.1f} before, {tuned.after:.1f} after"
        + ". Nothing beat the starting weights, so they stay" * tuned.unchanged
    )
    print(f"Wrote {output / 'model'}", file=sys.stderr)
    if tuned.unreadable:
        print(f"Rows unreadable, and left out: {tuned.unreadable:,}", file=sys.stderr)
        raise Exit(SOME_ROWS_FAILED)

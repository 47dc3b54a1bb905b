from pathlib import Path
from typing import Annotated

from typer import Option

from qafast.cli.options import Device, Json, Threads
from qafast.extras import needs_extra


def bench(
    models: Annotated[
        list[str] | None,
        Option("--model", help="A bundled model, a model folder or a recipe. Default: qanet."),
    ] = None,
    ensemble: Annotated[
        str | None, Option(help="Add a row for the models together: average, max or vote.")
    ] = None,
    peers: Annotated[
        list[str] | None,
        Option("--peer", help="A Hugging Face model to compare with, by name or folder."),
    ] = None,
    source: Annotated[
        Path | None, Option("--input", help="The questions. Default: a small built-in sample.")
    ] = None,
    questions: Annotated[
        int | None,
        Option(
            min=1,
            help="Use about this many of them. Default: 200 with a peer; else 300 to time, "
            "and 10,000 to score.",
        ),
    ] = None,
    rounds: Annotated[int | None, Option(min=1, help="Default: 3.")] = None,
    as_json: Json = False,
    plot: Annotated[
        Path | None, Option(help="Draw speed against F1 in this PNG, SVG or PDF file.")
    ] = None,
    device: Device = "cpu",
    threads: Threads = None,
    kernels: Annotated[str, Option(help="eager skips the fused timings.")] = "auto",
) -> None:
    """Measure training speed, answering speed and accuracy, against BiDAF."""
    import msgspec
    from rich.console import Console

    from qafast_bench import suite
    from qafast_bench.report import report

    with needs_extra("bench"):
        if plot:
            from qafast_bench.plot import check_plot_name, plot_speed

            check_plot_name(plot)
        result = suite.bench(
            models or ["qanet"],
            peers or [],
            source,
            questions,
            rounds,
            device,
            threads,
            kernels,
            ensemble,
        )
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(result).decode()))
    else:
        Console().print(report(result))
    if plot:
        plot_speed(result, plot)

from pathlib import Path
from typing import Annotated

from typer import Option

from qafast.cli.extras import needs_extra
from qafast.cli.options import Device, Json, Models, Threads


def bench(
    models: Models = None,
    peers: Annotated[
        list[str] | None,
        Option("--peer", help="A Hugging Face model to compare with, by name or folder."),
    ] = None,
    source: Annotated[
        Path | None, Option("--input", help="The questions. Default: a small built-in sample.")
    ] = None,
    questions: Annotated[
        int | None,
        Option(min=1, help="Time about this many of them. Default: 200 with a peer, else 10,000."),
    ] = None,
    rounds: Annotated[int, Option(min=1)] = 3,
    as_json: Json = False,
    device: Device = "cpu",
    threads: Threads = None,
) -> None:
    """Measure speed and accuracy together: text in, answers out."""
    import msgspec
    from rich.console import Console

    from qafast_bench import inference, report

    with needs_extra("bench"):
        result = inference.bench(
            models or ["qanet"], peers or [], source, questions, rounds, device, threads
        )
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(result).decode()))
    else:
        Console().print(report.table(result))

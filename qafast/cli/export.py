import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qafast.cli.extras import needs_extra


def export(
    run: Annotated[Path, Argument(help="A folder that train wrote.")],
    output: Annotated[Path, Option(help="The model folder to write.")],
    half: Annotated[
        bool, Option("--half", help="Store the weights in 16 bits. It still computes in 32.")
    ] = False,
) -> None:
    """Write a run's model as a model folder, after checking it against PyTorch."""
    with needs_extra("train"):
        from qafast_export.exporter import export_run

    difference = export_run(run, output, half)
    print(f"Wrote {output}. It matches PyTorch to within {difference:.1e}.", file=sys.stderr)

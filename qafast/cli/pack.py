from pathlib import Path
from typing import Annotated

from typer import Option


def pack(
    inputs: Annotated[list[Path], Option("--input", help="A labelled file (repeatable).")],
    output: Annotated[Path, Option(help="The pack to write, which train takes as its --input.")],
) -> None:
    """Tokenize training files ahead of time."""
    from qafast.files import check_not_input
    from qafast_train.packing import build_pack

    check_not_input(output, inputs)
    build_pack(inputs).save(output)

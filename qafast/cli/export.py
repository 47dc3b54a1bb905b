import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from qafast.errors import ModelError, OptionError
from qafast.extras import needs_extra


def export(
    source: Annotated[
        str, Argument(help="A folder that train wrote, or a Hugging Face model's name or folder.")
    ],
    output: Annotated[Path, Option(help="The model folder to write.")],
    half: Annotated[
        bool, Option("--half", help="Store a run's weights in 16 bits. It still computes in 32.")
    ] = False,
    int8: Annotated[
        bool, Option("--int8", help="Quantize a Hugging Face model, for speed on a CPU.")
    ] = False,
    tokenizer: Annotated[
        str | None, Option(help="A Hugging Face tokenizer, if it is not with the model.")
    ] = None,
    revision: Annotated[str | None, Option(help="A branch, tag or commit on the hub.")] = None,
) -> None:
    """Write a model folder, after checking it against PyTorch."""
    path = Path(source)
    if (path / "config.json").is_file() or not (path.exists() or _is_only_a_path(source)):
        if half:
            raise OptionError(f"--half is for a training run, and {source} is not one")
        with needs_extra("hub"):
            from qafast_export.hub.exporter import export_hub_model

        difference = export_hub_model(source, output, int8, tokenizer, revision)
    elif not path.exists():
        raise ModelError(f"{source}: no such folder")
    elif int8 or tokenizer or revision:
        raise OptionError(
            f"--int8, --tokenizer and --revision are for Hugging Face models, and {source} has no "
            "config.json"
        )
    else:
        with needs_extra("train"):
            from qafast_export.exporter import export_run

        difference = export_run(path, output, half)
    print(f"Wrote {output}. It matches PyTorch to within {difference:.1e}.", file=sys.stderr)


def _is_only_a_path(name: str) -> bool:
    """A mistyped run is not looked for on the hub."""
    owner, _, model = name.partition("/")
    return name.startswith((".", "/", "~")) or "/" in model or bool(model and Path(owner).is_dir())

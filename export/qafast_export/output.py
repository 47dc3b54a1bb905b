"""Writing a model folder: in a draft beside it, and into place once that is checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from qafast.engine.folder import DATA_FILES, MANIFEST_FILE, Manifest
from qafast.errors import OptionError
from qafast.files import sha256

_DRAFT = ".qafast-"


def check_output(output: Path) -> None:
    held = [path for path in output.iterdir() if _DRAFT not in path.name] if output.exists() else []
    if held and not (output / MANIFEST_FILE).exists():
        raise OptionError(f"{output}: not empty, and not a model folder; choose another --output")


@contextmanager
def drafting(output: Path) -> Iterator[Path]:
    output = output.resolve()
    nearby = next(folder for folder in (output, *output.parents) if folder.exists())
    with TemporaryDirectory(prefix=_DRAFT, dir=nearby) as name:
        yield Path(name)


def checksums(draft: Path, family: str) -> dict[str, str]:
    return {name: sha256(draft / name) for name in DATA_FILES[family]}


def publish(draft: Path, output: Path, manifest: Manifest) -> None:
    """File by file, so that whatever else the user keeps in the folder stays."""
    write_json(draft / MANIFEST_FILE, manifest)
    output.mkdir(parents=True, exist_ok=True)
    for name in (MANIFEST_FILE, *manifest.sha256):
        (draft / name).replace(output / name)


def write_json(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")

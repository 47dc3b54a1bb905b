"""A model folder: all that a model needs, as data. Opening one runs no code from it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from qafast.errors import ModelError
from qafast.files import decode_versioned, sha256
from qafast.text.vocabulary import VECTORS_FILE, WORDS_FILE, Vocabulary

FORMAT = 1
BUNDLED = Path(__file__).parents[1] / "models"
MANIFEST_FILE, GRAPH_FILE, WEIGHTS_FILE = "model.json", "model.onnx", "weights.safetensors"
DATA_FILES = GRAPH_FILE, WEIGHTS_FILE, WORDS_FILE, VECTORS_FILE

Count = Annotated[int, Meta(gt=0)]


class Lengths(Struct, frozen=True):
    """In tokens."""

    window: Count
    overlap: Count
    question: Count
    answer: Count

    def __post_init__(self) -> None:
        if not self.answer < self.overlap < self.window:
            raise ValueError("overlap must be more than answer, and less than window")


class Manifest(Struct, frozen=True):
    format: int
    family: Literal["words"]
    features: list[str]  # the graph's inputs
    lengths: Lengths
    threshold: Annotated[float, Meta(ge=0, le=1)]
    dev: dict[str, float]
    training: dict[str, Any]  # a record; the runtime reads none of it
    sha256: dict[str, str]


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | os.PathLike[str]) -> "ModelFolder":
        """A bundled model by its name, or any by its path."""
        bundled = bundled_models()
        path = BUNDLED / model if model in bundled else Path(model).expanduser()
        if not (path / MANIFEST_FILE).is_file():
            if (path / "run.json").is_file():
                raise ModelError(
                    f"{path}: is a training run; make a model of it with qafast export"
                )
            raise ModelError(
                f"{model}: neither a bundled model ({', '.join(bundled)}) "
                f"nor a folder with a {MANIFEST_FILE}"
            )
        manifest = decode_versioned(path / MANIFEST_FILE, Manifest, FORMAT)
        for name in DATA_FILES:
            try:
                intact = sha256(path / name) == manifest.sha256.get(name)
            except OSError as error:
                raise ModelError(f"{path / name}: {error.strerror}") from None
            if not intact:
                raise ModelError(f"{path / name}: damaged (its checksum is not the manifest's)")
        return cls(path, manifest)

    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.path)


def bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST_FILE}"))

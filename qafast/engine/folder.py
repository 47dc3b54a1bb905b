"""A model folder: all that a model needs, as data. Opening one runs no code from it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from qafast.engine.transformer import Framing
from qafast.errors import ModelError
from qafast.files import check_format, sha256
from qafast.text.subwords import SubwordTokenizer
from qafast.text.vocabulary import BUNDLED_TABLE, VECTORS_FILE, WORDS_FILE, Vocabulary
from qafast.text.windows import Lengths

FORMATS = {"words": 1, "subwords": 2}  # a folder has the oldest that holds its family
BUNDLED = BUNDLED_TABLE.parent
MANIFEST_FILE, GRAPH_FILE, WEIGHTS_FILE = "model.json", "model.onnx", "weights.safetensors"
TENSORS_FILE, TOKENIZER_FILE, FRAMING_FILE = "model.onnx.data", "tokenizer.json", "framing.json"
DATA_FILES = {
    "words": (GRAPH_FILE, WEIGHTS_FILE, WORDS_FILE, VECTORS_FILE),
    "subwords": (GRAPH_FILE, TENSORS_FILE, TOKENIZER_FILE, FRAMING_FILE),
}


class _Versioned(Struct):
    format: int


class Manifest(Struct, frozen=True):
    format: int
    family: Literal["words", "subwords"]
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
                f"{model}: neither a bundled model ({', '.join(bundled)}) nor a folder with a "
                f"{MANIFEST_FILE}. If it is a Hugging Face model, make one with qafast export"
            )
        folder = cls(path, _read_manifest(path / MANIFEST_FILE))
        for name in DATA_FILES[folder.manifest.family]:
            file = (folder._table if name in (WORDS_FILE, VECTORS_FILE) else path) / name
            try:
                intact = sha256(file) == folder.manifest.sha256.get(name)
            except OSError as error:
                raise ModelError(f"{file}: {error.strerror}") from None
            if not intact:
                raise ModelError(f"{file}: damaged (its checksum is not the manifest's)")
        return folder

    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self._table)

    def subwords(self) -> SubwordTokenizer:
        return SubwordTokenizer((self.path / TOKENIZER_FILE).read_text("utf-8"))

    def framing(self) -> Framing:
        return msgspec.json.decode((self.path / FRAMING_FILE).read_bytes(), type=Framing)

    @property
    def _table(self) -> Path:
        """The folder with the words and vectors. The bundled models share one copy."""
        return BUNDLED_TABLE if self.path.resolve().parent == BUNDLED else self.path


def _read_manifest(path: Path) -> Manifest:
    try:
        data = path.read_bytes()
        check_format(path, msgspec.json.decode(data, type=_Versioned).format, max(FORMATS.values()))
        return msgspec.json.decode(data, type=Manifest)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise ModelError(f"{path}: damaged ({error})") from None


def bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST_FILE}"))

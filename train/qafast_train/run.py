"""A run: the folder in which training keeps all it needs to go on after a kill."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch
from msgspec import Struct

from qafast.errors import ModelError
from qafast.files import decode_versioned, replacing
from qafast.text.vocabulary import Vocabulary
from qafast_train.models.qanet import QANet
from qafast_train.pack import Source
from qafast_train.recipe import Recipe

FORMAT = 1
SETUP_FILE, CHECKPOINT_FILE, PACK_FILE, LOG_FILE = (
    "run.json",
    "checkpoint.pt",
    "pack.npz",
    "log.jsonl",
)


class Setup(Struct, frozen=True):
    """What cannot change when a run is resumed."""

    format: int
    recipe: Recipe
    sources: list[Source]
    weights: list[float]
    vectors: str
    seed: int

    def untuned_threshold(self) -> float:
        """A model that never saw an unanswerable question cannot tell one, so it always answers."""
        return 0.5 if any(source.unanswerable for source in self.sources) else 1.0


class Progress(Struct):
    step: int = 0
    epoch: int = 0
    position: int = 0  # batches done in this epoch
    examples: int = 0
    seconds: float = 0
    core_seconds: float = 0  # seconds, times the threads that were training
    cpu_seconds: float = 0  # what the system counted
    hardware: list[str] = []
    dev: dict[str, float] = {}  # the latest scores, with the threshold that gave them
    dev_step: int = -1


@dataclass
class Checkpoint:
    progress: Progress
    model: dict[str, Any]
    average: dict[str, Any]
    optimizers: list[dict[str, Any]]


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / SETUP_FILE).is_file():
            raise ModelError(f"{folder}: not a training run (it has no {SETUP_FILE})")
        self.setup = decode_versioned(folder / SETUP_FILE, Setup, FORMAT)
        self.vocabulary = Vocabulary.load(folder)

    @classmethod
    def create(cls, folder: Path, setup: Setup, vocabulary: Vocabulary) -> "Run":
        vocabulary.save(folder)
        with replacing(folder / SETUP_FILE) as file:  # last, since it marks the folder as a run
            file.write(msgspec.json.format(msgspec.json.encode(setup)))
        return cls(folder)

    def new_model(self) -> QANet:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.setup.seed)
            return QANet(self.setup.recipe, self.vocabulary.vectors.shape[1])

    def save(self, checkpoint: Checkpoint) -> None:
        progress = msgspec.to_builtins(checkpoint.progress)
        with replacing(self.folder / CHECKPOINT_FILE) as file:
            torch.save({**vars(checkpoint), "progress": progress}, file)

    def load(self) -> Checkpoint | None:
        path = self.folder / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            stored = torch.load(path, map_location="cpu", weights_only=True)
            return Checkpoint(
                **{**stored, "progress": msgspec.convert(stored["progress"], Progress)}
            )
        except (RuntimeError, pickle.UnpicklingError, EOFError, OSError, KeyError) as error:
            raise ModelError(f"{path}: damaged ({type(error).__name__})") from error

    def log(self, entry: dict[str, float]) -> None:
        with (self.folder / LOG_FILE).open("ab") as file:
            file.write(msgspec.json.encode(entry) + b"\n")

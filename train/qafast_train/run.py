"""A run: the folder in which training keeps all it needs to go on after a kill."""

import json
import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from qafast.errors import ModelError, OptionError
from qafast.files import check_format, replacing
from qafast.text.vocabulary import Vocabulary
from qafast_train.models.base import Calibration, Model
from qafast_train.models.build import build_model
from qafast_train.pack import Source
from qafast_train.recipe import Recipe
from qafast_train.schema import parse

FORMAT = 4
SETUP_FILE, CHECKPOINT_FILE, PACK_FILE = "run.json", "checkpoint.pt", "pack.npz"
LOCK_FILE, LABELS_FILE = ".lock", "teacher.db"


@dataclass(frozen=True)
class Start:
    """The model that a run started from."""

    model: str
    threshold: float
    judge: str | None = None  # when fine-tuning: what is scored, to choose the best weights


@dataclass(frozen=True)
class Setup:
    """What cannot change when a run is resumed."""

    format: int
    recipe: Recipe
    sources: list[Source]
    weights: list[float]
    vectors: str
    seed: int
    start: Start | None = None
    teacher: str | None = None

    @property
    def fine_tunes(self) -> bool:
        return bool(self.start and self.start.judge)

    def untuned_threshold(self) -> float:
        """A model that never saw an unanswerable question cannot tell one, so it always answers."""
        if self.start and self.start.threshold < 1:
            return self.start.threshold
        return 0.5 if any(source.unanswerable for source in self.sources) else 1.0


@dataclass
class Progress:
    step: int = 0
    epoch: int = 0
    position: int = 0  # batches done in this epoch
    examples: int = 0
    seconds: float = 0
    core_seconds: float = 0  # seconds, times the threads that were training
    cpu_seconds: float = 0  # what the system counted
    hardware: list[str] = field(default_factory=list)
    dev: dict[str, float] = field(default_factory=dict)  # the latest scores, with their threshold
    dev_step: int = -1
    before: dict[str, float] = field(default_factory=dict)  # these four are for fine-tuning
    best: dict[str, float] = field(default_factory=dict)
    best_step: int = 0
    misses: int = 0  # scorings since the best


@dataclass
class Checkpoint:
    progress: Progress
    model: dict[str, Any]
    average: dict[str, Any]
    optimizers: list[dict[str, Any]]
    best: dict[str, Any] | None = None


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / SETUP_FILE).is_file():
            raise ModelError(f"{folder}: not a training run (it has no {SETUP_FILE})")
        self.setup = _read_setup(folder / SETUP_FILE)
        self.vocabulary = Vocabulary.load(folder)

    @classmethod
    def create(
        cls,
        folder: Path,
        setup: Setup,
        vocabulary: Vocabulary,
        weights: dict[str, Any] | None = None,
    ) -> "Run":
        vocabulary.save(folder)
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)  # of a set-up that was killed
        if weights:
            fresh = build_model(setup.recipe, vocabulary.vectors.shape[1], setup.seed).state_dict()
            if any(
                name not in fresh or fresh[name].shape != w.shape for name, w in weights.items()
            ):
                raise OptionError(
                    "the recipe's [model] lacks some layer of the --init model, whose own recipe "
                    "is in its model.json. For the bundled qanet, give --recipe qanet-focus"
                )
            weights = fresh | weights
            _save(folder, Checkpoint(Progress(), weights, weights, []))
        with replacing(folder / SETUP_FILE) as file:  # last, since it marks the folder as a run
            file.write(json.dumps(asdict(setup), indent=2).encode())
        return cls(folder)

    def new_model(self) -> Model:
        return build_model(self.setup.recipe, self.vocabulary.vectors.shape[1], self.setup.seed)

    def save(self, checkpoint: Checkpoint) -> None:
        _save(self.folder, checkpoint)

    def load(self) -> Checkpoint | None:
        path = self.folder / CHECKPOINT_FILE
        if not path.exists():
            return None
        try:
            stored = torch.load(path, map_location="cpu", weights_only=True)
            _move_calibration(stored)
            return Checkpoint(**{**stored, "progress": parse(Progress, stored["progress"])})
        except (
            RuntimeError,
            pickle.UnpicklingError,
            EOFError,
            OSError,
            KeyError,
            ValueError,
        ) as error:
            raise ModelError(f"{path}: damaged ({type(error).__name__})") from error


def _save(folder: Path, checkpoint: Checkpoint) -> None:
    with replacing(folder / CHECKPOINT_FILE) as file:
        torch.save({**vars(checkpoint), "progress": asdict(checkpoint.progress)}, file)


def _move_calibration(stored: dict[str, Any]) -> None:
    """Format 3 kept it in the progress, beside a threshold from before it."""
    progress = stored["progress"]
    line = progress.pop("calibration", None)
    if line and progress["dev_step"] == progress["step"] and not progress["best"]:
        stored["average"]["calibration"] = torch.tensor(Calibration(**line))
        odds = torch.tensor(progress["dev"]["threshold"], dtype=torch.float64).logit()
        progress["dev"]["threshold"] = torch.sigmoid(line["scale"] * odds + line["shift"]).item()


def _read_setup(path: Path) -> Setup:
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored["format"], FORMAT)
        return parse(Setup, stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: damaged ({error})") from None

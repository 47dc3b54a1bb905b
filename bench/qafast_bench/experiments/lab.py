"""The steps of the experiments. Each stores what it makes, and makes nothing twice."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from qafast.engine.folder import MANIFEST_FILE, ModelFolder
from qafast.errors import ModelError, OptionError
from qafast.files import replacing, sha256
from qafast.formats.gold import Gold
from qafast.reader import Reader
from qafast.scoring.evaluation import evaluate_model
from qafast.scoring.scores import Scores
from qafast_bench.experiments.design import Arm, System
from qafast_export.exporter import export_run
from qafast_train.augmentation.backtranslation import backtranslate_file
from qafast_train.augmentation.mix import mix_file
from qafast_train.augmentation.routes import Routes
from qafast_train.compute import Compute
from qafast_train.dev import DevSet
from qafast_train.packing import build_pack
from qafast_train.recipe import is_recipe, load_recipe
from qafast_train.request import Request
from qafast_train.trainer import Budget, train

_SETTINGS_FILE = "settings.json"
_USED_BY = {  # a setting may change until there is work that rests on it
    "inputs": "data/*",
    **dict.fromkeys(["translation", "questions"], "scores/bt-*.json"),
    **dict.fromkeys(["dev", "recipe", "minutes", "epochs", "vectors"], "*/run.json"),
}


@dataclass(frozen=True)
class Lab:
    folder: Path
    inputs: list[Path]
    dev: Path
    recipe: str
    vectors: str | None
    minutes: float | None  # of one core's CPU time
    epochs: float | None
    routes: Routes
    questions: int
    device: str

    def open(self) -> None:
        """Refuses a folder that holds the work of other settings."""
        asked, path = self.settings(), self.folder / _SETTINGS_FILE
        if path.exists():
            stored = _read_json(path)
            same = {name: value == stored.get(name) for name, value in asked.items()}
            same["recipe"] = is_recipe(stored.get("recipe"), self.recipe)
            used = (name for name, work in _USED_BY.items() if any(self.folder.glob(work)))
            if changed := [name for name in used if not same[name]]:
                raise OptionError(
                    f"{path}: these differ: {', '.join(changed)}; choose another --output"
                )
        elif self.folder.exists() and any(self.folder.iterdir()):
            raise OptionError(f"{self.folder}: not empty; choose another --output")
        write_json(path, asked)

    def settings(self) -> Any:
        found = {
            **{"inputs": list(map(sha256, self.inputs)), "dev": sha256(self.dev)},
            **{"recipe": asdict(load_recipe(self.recipe)), "minutes": self.minutes},
            **{"epochs": self.epochs, "vectors": self.vectors and Path(self.vectors).name},
            **{"translation": asdict(self.routes), "questions": self.questions},
        }
        return json.loads(json.dumps(found))

    def translate(self, language: str) -> None:
        if not self._summary(language).exists():
            route, compute = self.routes.through(language), Compute.choose(self.device, 1)
            made = backtranslate_file(
                self.inputs[0], self._translated(language), [route], 0, self.questions, 64, compute
            )
            write_json(self._summary(language), asdict(made.languages[0]))

    def translation(self, language: str) -> Any:
        return _read_json(self._summary(language))

    def pack(self, arm: Arm) -> None:
        if self._pack(arm).exists():
            return
        added = list(map(self._translated, arm.languages))
        for number, source in enumerate(self.inputs if arm.mix else ()):
            added.append(self.folder / "data" / f"mix-{number}.json.gz")
            mix_file(source, added[-1])
        build_pack([*self.inputs, *added]).save(self._pack(arm))

    def train(self, arm: Arm, seed: int) -> None:
        """On one core, by the CPU's clock. The dev file is scored once, for the threshold."""
        model = self._model(arm, seed)
        if self.is_trained(arm, seed):
            return
        request = Request([self._pack(arm)], model.parent, self.recipe, (), self.vectors, seed=seed)
        budget = Budget(epochs=self.epochs, cpu_minutes=self.minutes and self.minutes * arm.turns)
        dev = DevSet(Gold(self.dev), last_only=True, calibrates=False)
        train(request, budget, dev, Compute.choose(self.device, 1))
        export_run(model.parent, model)

    def is_trained(self, arm: Arm, seed: int) -> bool:
        try:
            return bool(ModelFolder.open(self._model(arm, seed)))
        except ModelError:
            return False

    def score(self, system: System, seed: int) -> Scores:
        """A model at its best threshold, and an ensemble at its members' mean."""
        models = [self._model(arm, seed) for arm in system.members]
        manifests = [_read_json(model / MANIFEST_FILE) for model in models]
        examples = {"examples": sum(manifest["training"]["examples"] for manifest in manifests)}
        if not system.rule:
            return {**manifests[0]["dev"], **examples}
        path = self.folder / "scores" / f"{system.name}, seed {seed}.json"
        if not path.exists():
            reader = Reader(models, ensemble=system.rule, threads=1)
            write_json(path, evaluate_model(self.dev, reader).scores)
        return {**_read_json(path), **examples}

    def hardware(self, arm: Arm, seed: int) -> list[str]:
        return list(_read_json(self._model(arm, seed) / MANIFEST_FILE)["training"]["hardware"])

    def _translated(self, language: str) -> Path:
        return self.folder / "data" / f"bt-{language}.json"

    def _summary(self, language: str) -> Path:
        return self.folder / "scores" / f"bt-{language}.json"

    def _pack(self, arm: Arm) -> Path:
        return self.folder / "data" / f"{arm.name}.pack"

    def _model(self, arm: Arm, seed: int) -> Path:
        return self.folder / f"{arm.name}-seed{seed}" / "model"


def write_json(path: Path, value: object) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value, indent=1).encode() + b"\n")


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ModelError(f"{path}: damaged ({error})") from None

"""A model folder, opened so that training can go on from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch

from qafast.engine.folder import MANIFEST_FILE, WEIGHTS_FILE, ModelFolder
from qafast.errors import ModelError
from qafast.text.vocabulary import Vocabulary
from qafast_train.recipe import Recipe
from qafast_train.schema import parse


@dataclass(frozen=True)
class StartingModel:
    name: str
    recipe: Recipe
    threshold: float
    vocabulary: Vocabulary
    weights: dict[str, Any]

    @classmethod
    def open(cls, name: str) -> "StartingModel":
        folder = ModelFolder.open(name)
        if WEIGHTS_FILE not in folder.manifest.sha256:
            raise ModelError(
                f"{name}: is a Hugging Face model, which qafast cannot train. It can be a --teacher"
            )
        try:
            recipe = parse(Recipe, folder.manifest.training.get("recipe"), "recipe")
        except ValueError as error:
            raise ModelError(f"{Path(folder.path, MANIFEST_FILE)}: damaged ({error})") from None
        stored = safetensors.torch.load_file(folder.path / WEIGHTS_FILE)
        weights = {key: weight.float() for key, weight in stored.items()}
        return cls(name, recipe, folder.manifest.threshold, folder.vocabulary(), weights)

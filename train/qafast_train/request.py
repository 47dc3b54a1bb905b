"""What a user asks to be trained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from qafast.errors import OptionError
from qafast_train.recipe import Recipe
from qafast_train.teaching.teacher import Teacher


@dataclass(frozen=True)
class Request:
    """What to train, and on what."""

    inputs: Sequence[Path]
    output: Path
    recipe: str | None = None  # qanet's, or with `init` that of fine-tuning
    weights: Sequence[float] = ()  # for each input, how often an epoch shows each of its questions
    vectors: str | None = None
    batch_size: int | None = None
    seed: int = 0
    init: str | None = None  # a model whose weights and words to start from
    teacher: Teacher | None = None

    def __post_init__(self) -> None:
        if self.seed < 0 or (self.batch_size is not None and self.batch_size < 1):
            raise OptionError("the seed must be 0 or more, and the batch size 1 or more")
        if self.init and self.vectors:
            raise OptionError("an --init model keeps its own vectors, so leave out --vectors")

    def sized(self, recipe: Recipe) -> Recipe:
        size = self.batch_size or recipe.training.batch_size
        return replace(recipe, training=replace(recipe.training, batch_size=size))

    def weights_for(self, inputs: int) -> list[float]:
        weights = list(self.weights) or [1.0] * inputs
        if len(weights) != inputs or not all(0 < weight < math.inf for weight in weights):
            raise OptionError(f"give a positive --weight for each of the {inputs} inputs")
        return weights

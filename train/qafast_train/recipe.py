"""A recipe: a model's sizes and how it is trained."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qafast.errors import OptionError
from qafast.text.windows import Lengths
from qafast_train.schema import Count, Fraction, Positive, Share, parse
from qafast_train.sizes import Sizes

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Text(Lengths):
    vocabulary: Count


@dataclass(frozen=True)
class Mix:
    questions_per_window: Count = 1
    unrelated: Share = 0.0
    surrounded: Share = 0.0
    shortened: Share = 0.0
    unknown_words: Share = 0.0


@dataclass(frozen=True)
class Teaching:
    """How a teacher's labels are used, where there are any."""

    share: Fraction = 0.5  # of the target, where a question also has its own label
    temperature: Positive = 1.5  # of its pointers
    no_answer_temperature: Positive = 5.0
    plausible: Fraction = 0.3  # the weight of its span where there is no answer


@dataclass(frozen=True)
class Training:
    batch_size: Count
    epochs: Positive
    learning_rate: Positive
    warmup: Share
    weight_decay: Share
    clip: Positive
    ema: Share
    optimizer: Literal["muon", "adam", "adadelta"] = "muon"
    schedule: Literal["linear", "constant"] = "linear"
    betas: tuple[Share, Share] = (0.9, 0.98)
    epsilon: Positive = 1e-8
    no_answer_weight: Positive = 1.0  # of that loss, against the span's


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: Sizes
    text: Text = Text(window=256, overlap=64, question=64, answer=30, vocabulary=60_000)
    mix: Mix = Mix()
    teaching: Teaching = Teaching()
    training: Training


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def recipe_file(name: str) -> Path:
    """A built-in recipe by its name, or a TOML file by its path."""
    built_in = built_in_recipes()
    path = RECIPES / f"{name}.toml" if name in built_in else Path(name)
    if not path.is_file():
        raise OptionError(f'no recipe "{name}": give a TOML file or one of {", ".join(built_in)}')
    return path


def load_recipe(name: str) -> Recipe:
    path = recipe_file(name)
    try:
        return parse(Recipe, tomllib.loads(path.read_text("utf-8-sig")))
    except ValueError as error:
        raise OptionError(f"{path}: {error}") from None


def is_recipe(stored: object, name: str) -> bool:
    """Whether settings read from JSON are this recipe's. A key that they lack has its default."""
    recipe = load_recipe(name)
    try:
        return parse(Recipe, stored) == recipe
    except ValueError:
        return False

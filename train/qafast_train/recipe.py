"""A recipe: a model's sizes and how it is trained."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from qafast.engine.folder import Count, Lengths
from qafast.errors import OptionError

RECIPES = Path(__file__).parent / "recipes"

Share = Annotated[float, Meta(ge=0, lt=1)]
Positive = Annotated[float, Meta(gt=0)]


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Sizes(_Section, frozen=True):
    hidden: Annotated[int, Meta(gt=0, multiple_of=2)]
    heads: Count
    feed_forward: Count
    encoder_convolutions: Count
    encoder_kernel: Count
    model_convolutions: Count
    model_kernel: Count
    character_filters: Count
    common_words: Count
    dropout: Share
    embedding_dropout: Share

    def __post_init__(self) -> None:
        if self.hidden % self.heads:
            raise ValueError("hidden must be a multiple of heads")
        if not self.encoder_kernel % 2 or not self.model_kernel % 2:
            raise ValueError("a kernel's width must be odd")


class Text(Lengths, frozen=True, forbid_unknown_fields=True):
    vocabulary: Count


class Mix(_Section, frozen=True):
    questions_per_window: Count
    unrelated: Share
    surrounded: Share
    shortened: Share
    unknown_words: Share


class Training(_Section, frozen=True):
    batch_size: Count
    epochs: Positive
    learning_rate: Positive
    warmup: Share
    weight_decay: Share
    clip: Positive
    ema: Share


class Recipe(_Section, frozen=True):
    model: Sizes
    text: Text
    mix: Mix
    training: Training


def load_recipe(name: str) -> Recipe:
    """A built-in recipe by its name, or a TOML file by its path."""
    built_in = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise OptionError(f'no recipe "{name}": give a TOML file or one of {", ".join(built_in)}')
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Recipe)
    except (ValueError, msgspec.ValidationError) as error:
        raise OptionError(f"{path}: {error}") from None

"""The `[model]` table of a recipe: an architecture and its sizes."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from qafast.text.words import SPELLING_BYTES
from qafast_train.schema import Count, Rule, Share

STRETCH = 8  # tokens that a focused QANet keeps or drops together
Odd = Annotated[int, Rule("odd and positive", lambda value: value > 0 and value % 2 == 1)]


@dataclass(frozen=True, kw_only=True)
class _Sizes:
    architecture: str
    hidden: Count
    dropout: Share


@dataclass(frozen=True, kw_only=True)
class _Blocks(_Sizes):
    heads: Count
    feed_forward: Count
    encoder_convolutions: Count
    encoder_kernel: Odd
    model_convolutions: Count
    model_kernel: Odd

    def __post_init__(self) -> None:
        if self.hidden % 2 or self.hidden % self.heads:
            raise ValueError("hidden must be even, and a multiple of heads")


@dataclass(frozen=True, kw_only=True)
class _FastEmbedding(_Sizes):
    character_filters: Count
    common_words: Count
    embedding_dropout: Share


@dataclass(frozen=True, kw_only=True)
class QANetSizes(_Blocks, _FastEmbedding):
    architecture: str = "qanet"


@dataclass(frozen=True, kw_only=True)
class FocusedQANetSizes(_Blocks, _FastEmbedding):
    architecture: str = "focused-qanet"
    model_blocks: Annotated[int, Rule("3 or more", lambda value: value >= 3)]
    focus: Annotated[int, Rule(f"a multiple of {STRETCH}", lambda n: n > 0 and n % STRETCH == 0)]


@dataclass(frozen=True, kw_only=True)
class BiDAFSizes(_FastEmbedding):
    architecture: str = "bidaf"


@dataclass(frozen=True)
class Characters:
    size: Count
    filters: Count
    kernel: Annotated[int, Rule(f"1 to {SPELLING_BYTES}", lambda n: 1 <= n <= SPELLING_BYTES)]
    frozen: bool
    dropout: Share


@dataclass(frozen=True)
class StochasticDepth:
    rule: Literal["linear", "exponential"]
    rate: Share

    def survival(self, layers: int) -> list[float]:
        """Each sublayer's chance of running in a training step."""
        falls = [self.rate * layer / layers for layer in range(1, layers + 1)]
        return [1 - fall if self.rule == "linear" else math.exp(-fall) for fall in falls]


@dataclass(frozen=True, kw_only=True)
class PaperQANetSizes(_Blocks):
    architecture: str = "paper-qanet"
    model_blocks: Count
    wide_highway: bool
    stochastic_depth: StochasticDepth
    characters: Characters | None = None


@dataclass(frozen=True, kw_only=True)
class PaperBiDAFSizes(_Sizes):
    architecture: str = "paper-bidaf"
    attention: Literal["bidirectional", "coattention"]
    self_matching: bool
    characters: Characters | None = None


@dataclass(frozen=True, kw_only=True)
class RNetSizes(_Sizes):
    architecture: str = "rnet"
    characters: Characters | None = None


Sizes = QANetSizes | FocusedQANetSizes | BiDAFSizes | PaperQANetSizes | PaperBiDAFSizes | RNetSizes

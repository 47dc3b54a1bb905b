"""Which positions hold a token, in the forms that layers need."""

from typing import NamedTuple

from torch import Tensor

NEVER = -1e4  # a score that softmax turns into exactly 0, and that half precision can hold


class Mask(NamedTuple):
    keep: Tensor  # (batch, length, 1): 1 at a token, 0 at padding
    bias: Tensor  # (batch, 1, length): 0 at a token, NEVER at padding

    @classmethod
    def of(cls, words: Tensor) -> "Mask":
        keep = (words > 0).float()
        return cls(keep[:, :, None], ((1 - keep) * NEVER)[:, None, :])

    def take(self, rows: Tensor) -> "Mask":
        return Mask(self.keep[rows], self.bias[rows])

    def lengths(self) -> Tensor:
        return self.keep.sum((1, 2)).long()

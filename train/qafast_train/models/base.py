"""What every architecture takes and gives."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qafast.text.batch import Batch


class Logits(NamedTuple):
    pointers: Tensor  # (rows, 2, length): start and end
    no_answer: Tensor  # (rows, heads): each head's log-odds, which are added
    rough: Tensor | None = None  # earlier pointers, which are trained too

    @classmethod
    def with_null(cls, pointers: Tensor) -> "Logits":
        """From pointers whose first position is a null token.

        A softmax over all positions is a softmax over the words, times the odds of null against
        them. So the loss is the papers', and leaving out its second part masks the null.
        """
        words = pointers[:, :, 1:]
        return cls(words, pointers[:, :, 0] - words.logsumexp(2))

    def probabilities(self) -> tuple[Tensor, Tensor]:
        return torch.softmax(self.pointers, 2), torch.sigmoid(self.no_answer.sum(1))


class Model(nn.Module, ABC):
    @abstractmethod
    def forward(self, batch: Batch[Tensor]) -> Logits: ...

    @torch.no_grad()
    def infer(self, batch: Batch[NDArray[Any]]) -> list[NDArray[np.float32]]:
        """What the exported graph computes."""
        device = next(self.parameters()).device
        logits = self(Batch(*(torch.from_numpy(array).to(device) for array in batch)))
        return [output.cpu().numpy() for output in logits.probabilities()]

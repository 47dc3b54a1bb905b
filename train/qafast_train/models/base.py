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


class Calibration(NamedTuple):
    """A last correction of the logits, fitted to held-out questions. The default is none."""

    scale: float = 1.0  # of the log-odds of no answer
    shift: float = 0.0
    doubt: float = 0.0  # how far unsure pointers raise those odds
    sharpness: float = 1.0  # of the pointers


class Model(nn.Module, ABC):
    calibration: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("calibration", torch.tensor(Calibration()))
        self.register_load_state_dict_pre_hook(_uncalibrated_by_default)  # type: ignore[no-untyped-call]

    @abstractmethod
    def forward(self, batch: Batch[Tensor]) -> Logits: ...

    def calibrate(self, calibration: Calibration) -> None:
        self.calibration.copy_(torch.tensor(calibration))

    def logits(self, batch: Batch[Tensor]) -> Logits:
        """Calibrated. Fine-tuning sees them so, or it would learn the correction a second time."""
        pointers, no_answer, rough = self.forward(batch)
        scale, shift, doubt, sharpness = self.calibration.unbind()
        spread = -torch.log_softmax(pointers.detach(), 2).amax(2).sum(1, True)
        no_answer = scale * no_answer + (shift + doubt * spread) / no_answer.shape[1]
        return Logits(sharpness * pointers, no_answer, rough)

    @torch.no_grad()
    def infer(self, batch: Batch[NDArray[Any]]) -> list[NDArray[np.float32]]:
        """What the exported graph computes."""
        device = self.calibration.device
        logits = self.logits(Batch(*(torch.from_numpy(array).to(device) for array in batch)))
        return [output.cpu().numpy() for output in logits.probabilities()]


def _uncalibrated_by_default(_: Model, weights: dict[str, Any], prefix: str, *rest: Any) -> None:
    """Runs before format 4, and the models made of them, hold no calibration."""
    weights.setdefault(f"{prefix}calibration", torch.tensor(Calibration()))

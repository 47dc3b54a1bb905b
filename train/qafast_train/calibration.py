"""Making a model's no-answer score the chance that there is no answer (Platt 1999)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from qafast_train.layers.abstention import NoAnswerHead
from qafast_train.models.base import Model

_LEAST = 200  # questions of each kind
_SURE = 1e-6


@dataclass(frozen=True)
class Calibration:
    """A rising line on the log-odds, so the order of the scores stays."""

    scale: float
    shift: float

    @classmethod
    def fit(cls, scores: Sequence[float], unanswerable: Sequence[bool]) -> "Calibration | None":
        """None where the questions are too few, or the scores no guide."""
        truth = np.array(unanswerable, float)
        if min(truth.sum(), (1 - truth).sum()) < _LEAST:
            return None
        chances = np.clip(scores, _SURE, 1 - _SURE)
        inputs = np.column_stack([np.log(chances / (1 - chances)), np.ones(len(truth))])
        line = np.zeros(2)
        for _ in range(25):  # Newton's method; the slight penalty keeps it finite
            fitted = (1 + np.tanh(inputs @ line / 2)) / 2
            curvature = (inputs.T * fitted * (1 - fitted)) @ inputs + np.eye(2)
            line -= np.linalg.solve(curvature, inputs.T @ (fitted - truth) + line)
        return cls(*line.tolist()) if line[0] > 0.1 else None

    @torch.no_grad()
    def fold_into(self, model: Model, threshold: float) -> float:
        """Gives the threshold that now decides alike. A null-token model is left as it is."""
        heads = [layer for layer in model.modules() if isinstance(layer, NoAnswerHead)]
        if not heads:
            return threshold
        heads[0].output.weight.mul_(self.scale)
        heads[0].output.bias.mul_(self.scale).add_(self.shift)
        odds = torch.tensor(threshold, dtype=torch.float64).logit()
        return torch.sigmoid(self.scale * odds + self.shift).item()

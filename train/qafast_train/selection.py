"""The best weights that a run has had, and when to stop looking for better ones."""

from copy import deepcopy
from typing import Any

from qafast_train.models.base import Model
from qafast_train.run import Progress

_PATIENCE = 3  # scorings in a row that are no better


class Selection:
    """Its scores live in the run's progress, so that they are saved with it."""

    def __init__(self, progress: Progress, weights: dict[str, Any] | None) -> None:
        self._progress, self.weights = progress, weights

    @property
    def exhausted(self) -> bool:
        return self._progress.misses >= _PATIENCE

    def consider(self, model: Model, scores: dict[str, float]) -> None:
        progress = self._progress
        if progress.best and scores["f1"] <= progress.best["f1"]:
            progress.misses += 1
        else:
            progress.best, progress.best_step, progress.misses = scores, progress.step, 0
            self.weights = deepcopy(model.state_dict())

"""A run's losses and dev scores, as JSON Lines and for TensorBoard."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qafast_train.run import Progress

log = logging.getLogger("qafast")
LOG_FILE, TENSORBOARD_FOLDER = "log.jsonl", "tensorboard"


class Journal:
    def __init__(self, folder: Path, step: int) -> None:
        self._path = folder / LOG_FILE
        self._board: Any = None
        try:
            from torch.utils.tensorboard import SummaryWriter
        except ImportError:
            log.info(f"tensorboard is not installed, so only {LOG_FILE} is written")
        else:
            writer: Any = SummaryWriter
            # Purging hides what a killed run logged after its last checkpoint.
            self._board = writer(str(folder / TENSORBOARD_FOLDER), purge_step=step + 1)

    def write(self, at: Progress, section: str, figures: Mapping[str, float]) -> None:
        clocks = {"seconds": at.seconds, "cpu_seconds": at.cpu_seconds}
        entry = {"step": at.step, "examples": at.examples, **clocks, **figures}
        with self._path.open("a") as file:
            file.write(json.dumps(entry) + "\n")
        if self._board:
            for name, value in figures.items():
                self._board.add_scalar(f"{section}/{name}", value, at.step)
            self._board.flush()

    def close(self) -> None:
        if self._board:
            self._board.close()

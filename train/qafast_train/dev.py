"""Dev scores during training, through the same windows and decoding as the runtime."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from qafast.engine import stream
from qafast.engine.decoding import Decoding
from qafast.engine.family import Job
from qafast.engine.word_family import BATCH_TOKENS, WordFamily
from qafast.errors import InputError
from qafast.limits import check_context, check_question
from qafast.scoring.evaluation import Gold
from qafast.scoring.scores import Sweep
from qafast.text.batch import Batch
from qafast.text.tokenizer import Tokenizer
from qafast_train.models.qanet import QANet
from qafast_train.run import Run

_REPORTED = "exact", "f1", "HasAns_f1", "span_f1", "avna", "threshold"


class DevSet:
    def __init__(self, path: Path) -> None:
        self._records = list(Gold(path))
        self._tokenizer = Tokenizer()
        self._jobs: list[stream.Item] = []
        for record in self._records:
            try:
                self._jobs.append(
                    Job(check_question(record.question), [check_context(record.context)])
                )
            except InputError as error:
                self._jobs.append(error)

    def score(self, model: QANet, run: Run, threads: int) -> dict[str, float]:
        """The scores at the threshold that the model should be given."""
        text = run.setup.recipe.text
        budget = 2 * BATCH_TOKENS[next(model.parameters()).device.type]
        family = WordFamily(partial(infer, model), self._tokenizer, run.vocabulary, text, budget)
        predictions = stream.answer(family, self._jobs, Decoding(1, 1, text.answer), threads)
        sweep = Sweep(zip(self._records, predictions, strict=True))
        threshold = run.setup.untuned_threshold()
        both_kinds = len({bool(record.labels) for record in self._records}) == 2
        if threshold < 1 and both_kinds:
            threshold = sweep.best_threshold()
        scores = sweep.scores(threshold)
        return {name: scores[name] for name in _REPORTED if name in scores}


@torch.no_grad()
def infer(model: QANet, batch: Batch[NDArray[Any]]) -> list[NDArray[np.float32]]:
    device = next(model.parameters()).device
    logits = model(Batch(*(torch.from_numpy(array).to(device) for array in batch)))
    return [output.cpu().numpy() for output in logits.probabilities()]

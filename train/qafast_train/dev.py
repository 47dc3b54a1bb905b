"""Dev scores during training, through the same windows and decoding as the runtime."""

from collections.abc import Iterable
from typing import NamedTuple

from qafast.engine import stream
from qafast.engine.batching import BATCH_TOKENS
from qafast.engine.decoding import Decoding
from qafast.engine.family import Job
from qafast.engine.plan import alone
from qafast.engine.word_family import WordFamily
from qafast.errors import InputError
from qafast.formats.records import Record
from qafast.limits import check_context, check_question
from qafast.scoring.scores import Sweep
from qafast.text.tokenizer import Tokenizer
from qafast_train.calibration import Calibration
from qafast_train.models.base import Model
from qafast_train.run import Run

_REPORTED = "exact", "f1", "HasAns_f1", "span_f1", "avna", "threshold"


class Scored(NamedTuple):
    scores: dict[str, float]
    calibration: Calibration | None


class DevSet:
    def __init__(
        self, records: Iterable[Record], last_only: bool = False, least_of_a_kind: int = 1
    ) -> None:
        """It sets the threshold if it has so many questions with an answer, and with none."""
        self.last_only = last_only  # to score a run at its end, and not along the way
        self._records = list(records)
        # A row with no text, such as a sheet's footer, has no answer at any threshold.
        kinds = [bool(record.labels) for record in self._records if record.context.strip()]
        self._sets_threshold = min(kinds.count(True), kinds.count(False)) >= least_of_a_kind
        self._tokenizer = Tokenizer()
        self._jobs: list[stream.Item] = []
        for record in self._records:
            try:
                self._jobs.append(
                    Job(check_question(record.question), [check_context(record.context)])
                )
            except InputError as error:
                self._jobs.append(error)

    def score(self, model: Model, run: Run, threads: int, threshold: float | None = None) -> Scored:
        """The scores at `threshold`, or else at the one that the model should be given."""
        text = run.setup.recipe.text
        budget = 2 * BATCH_TOKENS[next(model.parameters()).device.type]
        family = WordFamily(model.infer, self._tokenizer, run.vocabulary, text, budget)
        plan = alone(family, Decoding(1, 1, text.answer))
        predictions = list(stream.answer(plan, self._jobs, threads))
        sweep = Sweep(zip(self._records, predictions, strict=True))
        if threshold is None:
            threshold = run.setup.untuned_threshold()
            if threshold < 1 and self._sets_threshold:
                threshold = sweep.best_threshold()
        scores = sweep.scores(threshold)
        doubts = [prediction.no_answer_score for prediction in predictions]
        calibration = Calibration.fit(doubts, [not record.labels for record in self._records])
        return Scored({name: scores[name] for name in _REPORTED if name in scores}, calibration)

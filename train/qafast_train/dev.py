"""Dev scores during training, through the same windows and decoding as the runtime."""

import logging
import random
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from qafast.engine import stream
from qafast.engine.batching import BATCH_TOKENS
from qafast.engine.decoding import Decoding, best_spans
from qafast.engine.family import Chunk, Job
from qafast.engine.plan import alone
from qafast.engine.pooling import Reading, readings
from qafast.engine.separation import Span
from qafast.engine.word_family import WordFamily
from qafast.errors import InputError
from qafast.formats.records import Record
from qafast.limits import check_context, check_question
from qafast.scoring.scores import Sweep, mark
from qafast.text.tokenizer import Tokenizer
from qafast_train import calibration
from qafast_train.models.base import Calibration, Model
from qafast_train.run import Run

log = logging.getLogger("qafast")
_REPORTED = "exact", "f1", "HasAns_f1", "span_f1", "avna", "threshold"
_CALIBRATING = 10_000  # questions at most


class DevSet:
    def __init__(
        self,
        records: Iterable[Record],
        last_only: bool = False,
        least_of_a_kind: int = 1,
        calibrates: bool = True,
    ) -> None:
        """It sets the threshold if it has so many questions with an answer, and with none."""
        self.last_only = last_only  # to score a run at its end, and not along the way
        self.calibrates = calibrates
        self._records = list(records)
        # A row with no text, such as a sheet's footer, has no answer at any threshold.
        kinds = [bool(record.labels) for record in self._records if record.context.strip()]
        self._fewest = min(kinds.count(True), kinds.count(False))
        self._sets_threshold = self._fewest >= least_of_a_kind
        self._tokenizer = Tokenizer()
        self._jobs: list[stream.Item] = []
        for record in self._records:
            try:
                self._jobs.append(
                    Job(check_question(record.question), [check_context(record.context)])
                )
            except InputError as error:
                self._jobs.append(error)

    def score(
        self, model: Model, run: Run, threads: int, threshold: float | None = None
    ) -> dict[str, float]:
        """The scores at `threshold`, or else at the one that the model should be given."""
        plan = alone(self._family(model, run), Decoding(1, 1, run.setup.recipe.text.answer))
        sweep = Sweep(zip(self._records, stream.answer(plan, self._jobs, threads), strict=True))
        if threshold is None:
            threshold = run.setup.untuned_threshold()
            if threshold < 1 and self._sets_threshold:
                threshold = sweep.best_threshold()
        scores = sweep.scores(threshold)
        return {name: scores[name] for name in _REPORTED if name in scores}

    def calibrate(self, model: Model, run: Run, threads: int) -> None:
        """Fits the model's calibration anew, where there are enough questions of each kind."""
        if self._fewest < calibration.LEAST:
            return
        before = Calibration(*model.calibration.tolist())
        model.calibrate(Calibration())
        asked = [
            (r, j) for r, j in zip(self._records, self._jobs, strict=True) if isinstance(j, Job)
        ]
        asked = random.Random(0).sample(asked, min(len(asked), _CALIBRATING))
        decoding = Decoding(1, 1, run.setup.recipe.text.answer)
        best: dict[int, tuple[Span, Reading]] = {}
        tasks = self._family(model, run).plan(Chunk([job for _, job in asked]))
        with ThreadPoolExecutor(threads) as pool:
            for scores in pool.map(lambda task: task(), tasks):
                for found, reading in zip(
                    best_spans(scores, decoding), readings(scores), strict=True
                ):
                    if found.job not in best or found.spans[0] < best[found.job][0]:
                        best[found.job] = found.spans[0], reading
        fitted = calibration.fit([_case(asked[job][0], *best[job]) for job in best])
        if not fitted:
            log.info("Not calibrated: the no-answer score is no guide, or one kind is too rare")
        model.calibrate(fitted or before)

    def _family(self, model: Model, run: Run) -> WordFamily:
        text, budget = run.setup.recipe.text, 2 * BATCH_TOKENS[model.calibration.device.type]
        return WordFamily(model.infer, self._tokenizer, run.vocabulary, text, budget)


def _case(record: Record, span: Span, reading: Reading) -> calibration.Case:
    cost, _, start, end = span
    share = -cost / max(1 - reading.no_answer, 1e-30)
    marked = mark(record, record.context[start:end])
    return calibration.Case(reading.no_answer, reading.pointers, share, marked)

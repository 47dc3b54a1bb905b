"""Training and scoring one recipe of a comparison."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from qafast.errors import InputError, OptionError
from qafast.files import replacing
from qafast.formats.gold import Gold
from qafast.reader import Reader
from qafast.scoring.scores import Sweep
from qafast_bench.compare.outcome import Outcome, Point
from qafast_bench.workload import load_workload
from qafast_export.exporter import export_run
from qafast_train.compute import Compute
from qafast_train.dev import DevSet
from qafast_train.journal import LOG_FILE
from qafast_train.recipe import is_recipe, load_recipe
from qafast_train.request import Request
from qafast_train.trainer import Budget, train

CURVE_QUESTIONS = 500


@dataclass(frozen=True)
class Comparison:
    pack: Path
    sha256: list[str]
    dev: Path
    runs: Path
    results: Path
    minutes: float

    def stored(self, recipe: str) -> Outcome | None:
        path = self._path(recipe)
        if not path.exists():
            return None
        try:
            outcome = msgspec.json.decode(path.read_bytes(), type=Outcome)
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: damaged ({error})") from None
        same_job = (outcome.sha256, outcome.minutes) == (self.sha256, self.minutes)
        if not (same_job and is_recipe(outcome.settings, recipe)):
            raise OptionError(f"{path}: is of other files, minutes or settings; move it away")
        return outcome

    def train(self, recipe: str) -> Outcome:
        """On one core, by the CPU's clock: other work on the machine then takes nothing from it."""
        name = Path(recipe).stem
        run, compute = self.runs / name, Compute.choose("cpu", threads=1)
        sample = DevSet(load_workload(self.dev, CURVE_QUESTIONS).shared, calibrates=False)
        budget = Budget(cpu_minutes=self.minutes)
        progress = train(Request([self.pack], run, recipe), budget, sample, compute)
        export_run(run, run / "model")
        reader = Reader(run / "model", threads=1)
        records = list(Gold(self.dev))
        predictions = reader.predict(((r.question, r.context) for r in records), errors="yield")
        sweep = Sweep(zip(records, predictions, strict=True))
        entries = map(json.loads, (run / LOG_FILE).read_text().splitlines())
        scored = {entry["step"]: entry for entry in entries if "span_f1" in entry}
        outcome = Outcome(
            name,
            asdict(load_recipe(recipe)),
            self.sha256,
            self.minutes,
            progress.hardware,
            progress.examples,
            sweep.scores(sweep.best_threshold()),
            [
                Point(e["cpu_seconds"] / 60, e["f1"], e["span_f1"])
                for _, e in sorted(scored.items())
            ],
        )
        with replacing(self._path(recipe)) as file:
            file.write(msgspec.json.format(msgspec.json.encode(outcome), indent=1) + b"\n")
        return outcome

    def _path(self, recipe: str) -> Path:
        return self.results / f"{Path(recipe).stem}.json"

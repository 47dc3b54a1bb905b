"""The command that scores a model on text as users bring it, and checks its calibration."""

import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Option

from qafast.bulk.answering import answer_records
from qafast.cli import run_app
from qafast.cli.options import Models, Threads, open_reader
from qafast.errors import InputError
from qafast.formats.gold import Gold
from qafast.formats.records import Record
from qafast.scoring import calibration
from qafast.scoring.evaluation import evaluate_model
from qafast.scoring.scores import Sweep

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_UNRELATED = {1: 2000, 10: 400, 100: 200}  # passages, and how many questions get so many
_BURIED = 400  # questions


@app.command()
def robustness(
    source: Annotated[Path, Option("--input", help="A labelled file with titles.")],
    models: Models = None,
    threads: Threads = None,
) -> None:
    """Print the figures as JSON. The samples are drawn with a fixed seed."""
    reader, records = open_reader(models, None, "cpu", threads, None), list(Gold(source))
    titles, rng = {record.context: record.title for record in records}, random.Random(0)
    if len(set(titles.values())) < 2:
        raise InputError(f'{source}: needs two or more articles, told apart by "title"')

    def others(record: Record, count: int) -> list[str]:
        return rng.choices(
            [text for text, title in titles.items() if title != record.title], k=count
        )

    def buried(record: Record) -> Record:
        passages = others(record, 20)
        passages.insert(rng.randrange(21), record.context)
        return replace(record, context="\n\n".join(passages))

    def some(among: Sequence[Record], count: int) -> list[Record]:
        return rng.sample(among, min(count, len(among)))

    def f1(asked: Sequence[Record]) -> float:
        return Sweep(answer_records(reader, asked)).at(reader.threshold)["f1"]

    def declined(passages: int, count: int) -> float:
        pairs = [(r.question, "\n\n".join(others(r, passages))) for r in some(records, count)]
        return 100 * fmean(prediction.answer is None for prediction in reader.predict(pairs))

    tidy = evaluate_model(source, reader)
    typed = [replace(r, question=r.question.lower().replace("?", "")) for r in records]
    answerable = some([record for record in records if record.labels], _BURIED)
    cases = {"answer": tidy.analysis.answer_scores, "no_answer": tidy.analysis.no_answer_scores}
    figures = {
        "scores": tidy.scores,
        "f1_lost_to_lower_case": tidy.scores["f1"] - f1(typed),
        "declined_by_unrelated_passages": {n: declined(n, size) for n, size in _UNRELATED.items()},
        "f1_lost_among_20_others": f1(answerable) - f1(list(map(buried, answerable))),
        "calibration_error": {
            name: calibration.expected_error(calibration.bins(found))
            for name, found in cases.items()
            if found
        },
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.robustness")

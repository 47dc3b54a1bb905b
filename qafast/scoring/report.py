"""An evaluation as one HTML page, which loads nothing."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import TextIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qafast.scoring import calibration
from qafast.scoring.analysis import CLASSES, question_word
from qafast.scoring.evaluation import Evaluation
from qafast.scoring.excerpt import excerpt

_PAGE = Path(__file__).with_name("page")


def write_report(file: TextIO, evaluation: Evaluation, title: str) -> None:
    scores, analysis, sweep = evaluation.scores, evaluation.analysis, evaluation.sweep
    marked = [scores["threshold"], scores["best_threshold"]] if sweep else []
    thresholds = sorted({*marked, *(step / 200 for step in range(201))})
    script = (_PAGE / "filter.js").read_text("utf-8")
    templates = Environment(
        loader=FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(question_word=question_word, expected_error=calibration.expected_error)
    page = templates.get_template("report.html").generate(
        title=title,
        scores=scores,
        analysis=analysis,
        meanings=CLASSES,
        excerpt=excerpt,
        thresholds=thresholds,
        curves=sweep.curves(thresholds) if sweep else None,
        answer_bins=calibration.bins(analysis.answer_scores),
        no_answer_bins=calibration.bins(analysis.no_answer_scores),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    file.writelines(page)

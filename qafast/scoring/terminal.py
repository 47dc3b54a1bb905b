"""An evaluation's main tables, for a terminal."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Column, Table

from qafast.scoring.evaluation import Evaluation
from qafast.scoring.scores import Scores


def show_evaluation(evaluation: Evaluation) -> None:
    for name, value in evaluation.scores.items():
        print(f"{name:<15}{value:>10,{'.3f' if isinstance(value, float) else ''}}")
    analysis, errors = evaluation.analysis, _table("Error", "Questions", "% of all")
    for kind, count in analysis.by_class().items():
        errors.add_row(kind, f"{count:,}", f"{100 * count / len(analysis.marks):.1f}")
    words = _breakdown("Question word", analysis.by_question_word())
    lengths = _breakdown("Answer's words", analysis.by_answer_length())
    for table in words, lengths, errors:
        Console().print("", table)


def _breakdown(title: str, rows: Mapping[str, Scores]) -> Table:
    table = _table(title, "Questions", "EM", "F1", "AvNA")
    for name, scores in rows.items():
        figures = (f"{scores[key]:.1f}" for key in ("exact", "f1", "avna"))
        table.add_row(name, f"{scores['total']:,}", *figures)
    return table


def _table(title: str, *figures: str) -> Table:
    columns = Column(title, min_width=14), *(Column(name, justify="right") for name in figures)
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)

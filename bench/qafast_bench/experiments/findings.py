"""An experiment's scores, as a Markdown table."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from qafast.scoring.scores import Scores
from qafast_bench.experiments.design import System

_COLUMNS = {"exact": "EM", "HasAns_f1": "HasAns F1", "avna": "AvNA", "span_f1": "Span F1"}


def table(rows: Mapping[System, Sequence[Scores]], bleu: Mapping[str, float]) -> str:
    """Means over the seeds, and each seed's F1."""
    titles = ["Model", "F1", "F1 of each seed", *_COLUMNS.values(), "Examples", "BLEU"]
    lines = [titles, ["---"] * len(titles)]
    for system, seeds in rows.items():
        means = {key: fmean(scores[key] for scores in seeds) for key in seeds[0]}
        languages = () if system.rule else system.members[0].languages
        lines.append(
            [
                system.name,
                f"{means['f1']:.1f}",
                ", ".join(f"{scores['f1']:.1f}" for scores in seeds),
                *(f"{means[key]:.1f}" if key in means else "" for key in _COLUMNS),
                f"{means['examples']:,.0f}",
                ", ".join(f"{bleu[language]:.1f}" for language in languages),
            ]
        )
    columns = len(titles) - (not any(line[-1] for line in lines[2:]))
    return "".join(f"| {' | '.join(line[:columns])} |\n" for line in lines)

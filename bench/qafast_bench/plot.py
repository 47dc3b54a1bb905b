"""Plots of speed and accuracy."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from qafast.errors import OptionError
from qafast.files import replacing
from qafast_bench.compare.outcome import Outcome
from qafast_bench.results import BUILT_IN, Result

_FORMS = ".png", ".svg", ".pdf"


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in _FORMS:
        raise OptionError(f"{path}: a plot's name must end in one of {', '.join(_FORMS)}")


def plot_speed(result: Result, path: Path) -> None:
    """Speed against F1. A model with no F1 is a line at its speed."""
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    # The built-in sample is too small and easy to rank models by.
    on_dev = result.input == BUILT_IN and all(row.dev_f1 for row in result.rows if row.trained)
    for number, row in enumerate(result.rows):
        name = row.model if row.runtime == "qafast" else f"{row.model}, {row.runtime}"
        rate, f1, colour = row.questions_per_s, row.dev_f1 if on_dev else row.f1, f"C{number}"
        if f1 is None:
            label = name if row.trained else f"{name} (random weights)"
            axes.axvline(rate, color=colour, linestyle=":", label=_plain(label))
        else:
            spread = [[rate - min(row.rounds)], [max(row.rounds) - rate]]
            axes.errorbar(rate, f1, xerr=spread, fmt="o", color=colour, label=_plain(name))
    title = f"{result.machine['cpu']}, {result.machine['threads']} threads"
    axes.set(xscale="log", xlabel="Questions a second", title=title)
    axes.set_ylabel(_plain(f"F1 on {'its dev file' if on_dev else result.input}"))
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.margins(0.15)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    _save(figure, path)


def plot_learning(outcomes: Sequence[Outcome], floors: Mapping[str, float], path: Path) -> None:
    """F1 and span-only F1 against training time. `floors` gives each a baseline."""
    figure = Figure((10, 5), layout="constrained")
    panels = {"f1": ("F1", "never answering"), "span_f1": ("Span-only F1", "word overlap")}
    colours = colormaps["Paired"]
    for axes, (score, (title, floor)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for number, outcome in enumerate(outcomes):
            points = [(point.minutes, getattr(point, score)) for point in outcome.curve]
            style = "--" if outcome.recipe.startswith("qanet") else "-"
            label = _plain(outcome.recipe) if score == "f1" else None
            axes.plot(*zip(*points, strict=True), style, color=colours(number % 12), label=label)
        axes.axhline(floors[score], color="grey", linestyle=":")
        axes.annotate(
            floor, (0.99, floors[score]), xycoords=("axes fraction", "data"), ha="right", va="top"
        )
        axes.set(title=title, xlabel="Core-minutes of training")
    figure.legend(loc="outside right upper", frameon=False)
    _save(figure, path)


def _plain(text: str) -> str:
    """matplotlib reads dollars as mathematics, and hides a label that starts with an underscore."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=110)

"""Options that mean the same in every command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from qafast.reader import Reader

SOME_ROWS_FAILED = 3  # an exit status

Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        help="A bundled name or a model folder. Repeat it for an ensemble. Default: qanet.",
    ),
]
Ensemble = Annotated[
    str | None, Option(help="How several models agree: average (the default), max or vote.")
]
Device = Annotated[str, Option(help="cpu or cuda.")]
Threads = Annotated[
    int | None, Option(min=1, help="Default: every core that this process may use.")
]
Threshold = Annotated[
    float | None,
    Option(
        min=0,
        max=1,
        help="Give no answer where the no-answer score is above this. A higher threshold answers "
        "more often, and 1 always answers. Default: the model's own.",
    ),
]
TopK = Annotated[int, Option(min=1, help="How many candidate answers to give.")]
MaxAnswerTokens = Annotated[
    int | None, Option(min=1, help="The longest answer, in words and marks. Default: the model's.")
]
NoOverlap = Annotated[
    bool, Option("--no-overlap", help="No two of the --top-k candidates share any text.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

TeacherModel = Annotated[
    str | None,
    Option("--teacher", help="A model to learn from. With one, questions need no labels."),
]
TeacherLabels = Annotated[
    Path | None,
    Option(help="Keeps its labels. Default: teacher.db in the run, or PACK.teacher.db."),
]
TeacherMinutes = Annotated[
    float | None, Option(min=0, help="Stop labelling after so long, and use what is labelled.")
]

Languages = Annotated[
    list[str] | None,
    Option(
        "--language",
        help="To translate through (repeatable). Default: ar, zh, fr, fi, it, ru and es.",
    ),
]
ForwardModel = Annotated[
    str | None, Option(help="From English, by name or folder. Default: Marian's opus-mt-en-{code}.")
]
BackwardModel = Annotated[str | None, Option(help="To English. Default: opus-mt-{code}-en.")]
ForwardPrefix = Annotated[
    str | None, Option(help='Put before each question: "translate English to {language}: ".')
]
BackwardPrefix = Annotated[str | None, Option(help="Put before each translation.")]
Beams = Annotated[int | None, Option(min=1, help="Of the search. Default: the model's own.")]


def open_reader(
    models: list[str] | None,
    ensemble: str | None,
    device: str,
    threads: int | None,
    threshold: float | None,
) -> "Reader":
    from qafast.reader import Reader

    rule = "average" if ensemble is None else ensemble
    return Reader(
        models or "qanet", ensemble=rule, device=device, threads=threads, threshold=threshold
    )

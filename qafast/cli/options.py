"""Options that mean the same in every command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from qafast.reader import Reader

SOME_ROWS_FAILED = 3  # an exit status

Models = Annotated[
    list[str] | None, Option("--model", help="A bundled name or a model folder. Default: qanet.")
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
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def open_reader(
    models: list[str] | None, device: str, threads: int | None, threshold: float | None
) -> "Reader":
    from qafast.reader import Reader

    return Reader(models or "qanet", device=device, threads=threads, threshold=threshold)

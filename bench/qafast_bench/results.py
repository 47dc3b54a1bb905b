"""What a benchmark finds. As JSON, this is what `qafast bench --json` prints."""

from msgspec import Struct

BUILT_IN = "the built-in sample"


class Row(Struct):
    """A figure is the median of its rounds, and None where it was not measured."""

    model: str
    runtime: str
    settings: str
    trained: bool = True
    parameters: int | None = None
    peak_memory_mb: float | None = None

    questions_per_s: float = 0
    rounds: list[float] = []
    distinct_questions_per_s: float = 0
    distinct_rounds: list[float] = []
    torch_questions_per_s: float | None = None
    torch_rounds: list[float] = []
    p50_ms: float | None = None
    p50_rounds: list[float] = []
    p99_ms: float | None = None
    p99_rounds: list[float] = []

    train_examples_per_s: float | None = None  # with the kernels that `train` would choose
    train_eager_examples_per_s: float | None = None
    train_eager_rounds: list[float] = []
    train_fused_examples_per_s: float | None = None
    train_fused_rounds: list[float] = []

    exact: float | None = None
    f1: float | None = None
    HasAns_f1: float | None = None
    span_f1: float | None = None
    dev_f1: float | None = None  # as its folder records it

    ratio_to_bidaf: float | None = None
    train_ratio_to_bidaf: float | None = None
    speedup: float | None = None  # over the fastest row of any peer
    distinct_speedup: float | None = None


class Result(Struct):
    machine: dict[str, str | int]
    input: str
    questions: int
    distinct_questions: int
    scored_questions: int
    rows: list[Row]
    notes: list[str] = []

"""What one recipe reached in a comparison. It is stored as JSON, and outlives the run."""

from typing import Any

from msgspec import Struct


class Point(Struct):
    minutes: float
    f1: float
    span_f1: float


class Outcome(Struct):
    recipe: str
    settings: dict[str, Any]  # the recipe as resolved
    sha256: list[str]  # of the training files, then of the dev file
    minutes: float
    hardware: list[str]
    examples: int
    scores: dict[str, float]  # on the whole dev file, at its best threshold
    curve: list[Point]  # on a sample of it

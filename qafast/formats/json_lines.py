"""JSON Lines: one object a line."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, TextIO

from qafast.formats.records import Result
from qafast.formats.rows import Row
from qafast.formats.streams import NOT_UTF8, is_utf8
from qafast.prediction import Prediction

# Not strict about raw tabs in strings. NaN is how pandas spells an empty cell.
decode = json.JSONDecoder(strict=False, parse_constant=lambda name: None).decode


def read(lines: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = f"{name}, line {number}"
        try:
            yield Row.of(place, decode(line))
        except (ValueError, RecursionError) as error:
            yield Row(place, {}, describe(error, line))


def describe(error: ValueError | RecursionError, text: str) -> str:
    if not is_utf8(text[:100]) or "\0" in text[:100]:
        return NOT_UTF8
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "not valid JSON (nested too deeply, or a number is too long)"


def fields(prediction: Prediction, candidates: bool) -> dict[str, Any]:
    if prediction.error:
        return {"error": str(prediction.error)}
    answer = prediction.answer
    row = {
        "answer": answer and answer.text,
        "start": answer and answer.start,
        "end": answer and answer.end,
        "score": answer and answer.score,
        "no_answer_score": prediction.no_answer_score,
    }
    if candidates:
        return {**row, "candidates": [asdict(candidate) for candidate in prediction.candidates]}
    return row


def write(file: TextIO, results: Iterable[Result], candidates: bool) -> None:
    for record, prediction in results:
        file.write(json.dumps({"id": record.id, **fields(prediction, candidates)}) + "\n")

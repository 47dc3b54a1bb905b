"""The fields of a result: for a row with its own question, or for one that is asked several."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Protocol

from qafast.errors import OptionError
from qafast.formats.records import Fields, Schema
from qafast.prediction import Prediction
from qafast.reader import check_questions


class Layout(Protocol):
    schema: Schema  # the columns between "id" and "error"
    answers: list[str]  # those that hold an answer

    def fields(self, predictions: Sequence[Prediction]) -> Fields: ...


class OwnQuestion:
    def __init__(self, candidates: bool) -> None:
        self.answers = ["answer"]
        self.schema: Schema = {
            **{"answer": str, "start": int, "end": int, "score": float, "no_answer_score": float},
            **({"candidates": list} if candidates else {}),
        }

    def fields(self, predictions: Sequence[Prediction]) -> Fields:
        (prediction,) = predictions
        answer = prediction.answer
        row: Fields = {
            "answer": answer and answer.text,
            "start": answer and answer.start,
            "end": answer and answer.end,
            "score": answer and answer.score,
            "no_answer_score": prediction.no_answer_score,
        }
        if "candidates" in self.schema:
            row["candidates"] = list(map(asdict, prediction.candidates))
        return row


class NamedQuestions:
    def __init__(self, questions: Mapping[str, str], candidates: bool) -> None:
        self.answers, self._candidates = list(check_questions(questions)), candidates
        kinds = {"": str, "_score": float, **({"_candidates": list} if candidates else {})}
        columns = [(name + end, kind) for name in self.answers for end, kind in kinds.items()]
        self.schema: Schema = dict(columns)
        names = ["id", "error", *(name.lower() for name, _ in columns)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise OptionError(f'two columns would be named "{twice[0]}"; rename a question')

    def fields(self, predictions: Sequence[Prediction]) -> Fields:
        row: Fields = {}
        for name, prediction in zip(self.answers, predictions, strict=True):
            row[name] = prediction.answer and prediction.answer.text
            row[f"{name}_score"] = prediction.answer and prediction.answer.score
            if self._candidates:
                row[f"{name}_candidates"] = list(map(asdict, prediction.candidates))
        return row

"""Questions and the pipeline's parameters -> its results, for any reader."""

from typing import NotRequired, TypedDict

from qafast.engine.ensemble import planner
from qafast.engine.plan import Planner
from qafast.engine.subword_family import SubwordFamily
from qafast.integrations.pipelines.parameters import Parameters
from qafast.integrations.pipelines.token_decoding import token_planner
from qafast.prediction import Prediction
from qafast.reader import Reader


class Result(TypedDict):
    """No answer is an empty one, from 0 to 0."""

    score: float
    start: int
    end: int
    answer: str
    document: NotRequired[int | None]  # where the context is a list


def plan(reader: Reader, parameters: Parameters, tidy: bool = False) -> Planner:
    """A lone Hugging Face model answers as it did in the pipeline, and others as in `Reader`."""
    members = reader.members
    if len(members) == 1 and isinstance(members[0].family, SubwordFamily):
        return token_planner(members[0].family, parameters, reader.threshold, tidy)
    threshold = reader.threshold if parameters.handle_impossible_answer else 1
    return planner(members, reader.ensemble, threshold, parameters.top_k, parameters.max_answer_len)


def results(
    prediction: Prediction, parameters: Parameters, documents: bool = False
) -> Result | list[Result]:
    found = [
        (Result(score=span.score, start=span.start, end=span.end, answer=span.text), span.document)
        for span in prediction.candidates
    ]
    ranked: list[tuple[Result, int | None]] = list(found)
    if parameters.handle_impossible_answer or not found:
        score = prediction.no_answer_score
        better = sum(span.score >= score for span in prediction.candidates)
        place = max(better, 1) if prediction.answer else 0
        ranked.insert(place, (Result(score=score, start=0, end=0, answer=""), None))
    for result, document in ranked if documents else ():
        result["document"] = document
    best = [result for result, _ in ranked[: parameters.top_k]]
    return best[0] if parameters.top_k == 1 else best

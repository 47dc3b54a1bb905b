"""Several models' predictions -> the one with the most votes. "No answer" is a candidate too."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from qafast.engine.separation import overlap
from qafast.prediction import Answer, Prediction

Span = tuple[int, int, int]  # document, start and end


class Ballot(NamedTuple):
    candidates: list[Answer]
    no_answer: float  # on the ensemble's scale

    def choice(self, threshold: float) -> Span | None:
        answers = self.candidates and self.no_answer <= threshold
        return _span(self.candidates[0]) if answers else None


def rescaled(no_answer: float, own: float, common: float) -> float:
    """Stretches the scale from 0 to 1, so that a member's own threshold falls on the common one."""
    if own == common:
        return no_answer
    if no_answer <= own:
        return no_answer and common * (no_answer / own)
    return max(1 - (1 - common) * (1 - no_answer) / (1 - own), math.nextafter(common, 1))


def vote(
    ballots: Sequence[Ballot], threshold: float, top_k: int, no_overlap: bool = False
) -> Prediction:
    """A tie goes to the earlier ballot. A span's score is its share of the votes.

    The no-answer score is the lowest threshold at which a span wins. So, as with one model, there
    is no answer exactly where it is above the threshold.
    """
    levels = sorted(ballot.no_answer for ballot in ballots)
    no_answer = next((at for at in levels if _count(ballots, at).most_common(1)[0][0]), 1.0)
    ranks = zip_longest(*(ballot.candidates for ballot in ballots))
    known = {_span(answer): answer for rank in ranks for answer in rank if answer}
    votes = _count(ballots, threshold)
    # After the spans with votes come those of the members that abstained, then everyone's next.
    counted = [
        span for span, _ in [*votes.most_common(), *_count(ballots, 1).most_common()] if span
    ]
    chosen: list[Span] = []
    for span in dict.fromkeys([*counted, *known]):
        if not (no_overlap and any(overlap(span, other) for other in chosen)):
            chosen.append(span)
    best = [replace(known[span], score=votes[span] / len(ballots)) for span in chosen[:top_k]]
    return Prediction(best[0] if best and no_answer <= threshold else None, best, no_answer)


def _count(ballots: Sequence[Ballot], threshold: float) -> Counter[Span | None]:
    return Counter(ballot.choice(threshold) for ballot in ballots)


def _span(answer: Answer) -> Span:
    return answer.document, answer.start, answer.end

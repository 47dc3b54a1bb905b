"""Ensembles of scripted members, whose right answers can be worked out by hand."""

import re
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qafast import Answer
from qafast.engine import stream
from qafast.engine.ensemble import mean_threshold, planner
from qafast.engine.family import Job, Window, WindowScores
from qafast.engine.members import Member
from qafast.engine.voting import Ballot, rescaled, vote
from qafast.text.windows import Lengths, windows

TEXT = "Tom Rudd sold what Adaline Quill had built for Ines Vale"
TOM, ADA, INES = "Tom Rudd", "Adaline Quill", "Ines Vale"
WORDS, PIECES = r"\S+", r"\S{1,3}"


@dataclass
class Scripted:
    beliefs: dict[str, float]
    no_answer: float
    tokens: str
    window: int

    def plan(self, chunk):
        tasks = []
        for number, job in enumerate(chunk.jobs):
            for document, text in enumerate(job.contexts):
                offsets = np.array([m.span() for m in re.finditer(self.tokens, text)], np.int32)
                for start, stop in windows(len(offsets), self.window, 3):
                    window = Window(number, document, offsets[start:stop])
                    tasks.append(partial(self._score, window, text))
        return tasks

    def _score(self, window, text):
        pointers = np.zeros((1, 2, len(window.offsets)), np.float32)
        for phrase, belief in self.beliefs.items():
            found = np.array([[0], [len(phrase)]]) + text.find(phrase) == window.offsets.T
            pointers[0] += belief * found * found.any(1).all()
        no_answer = self.no_answer if pointers.any() else 1
        return WindowScores([window], pointers, np.float32([no_answer]))


def member(beliefs, no_answer=0.0, tokens=WORDS, window=50, threshold=0.5, f1=None):
    lengths, dev = Lengths(window, 3, 1, 2), {} if f1 is None else {"f1": f1}
    manifest = SimpleNamespace(family=tokens, lengths=lengths, threshold=threshold, dev=dev)
    return Member(Scripted(beliefs, no_answer, tokens, window), manifest)


def ask(rule, members, contexts=(TEXT,), threshold=None, top_k=1):
    threshold = threshold or mean_threshold(m.manifest for m in members)
    plan = planner(members, rule, threshold, top_k, 5)
    (prediction,) = stream.answer(plan, [Job("Who?", contexts)], 1)
    return prediction


@pytest.mark.parametrize("reading", [{}, {"tokens": PIECES}, {"window": 4}], ids=str)
@pytest.mark.parametrize("order", [1, -1])
def test_each_rule_has_its_own_winner_however_the_members_read(reading, order):
    members = [member({TOM: 0.6, ADA: 0.4}), member({INES: 0.55, ADA: 0.45}, **reading)][::order]
    average, highest = ask("average", members), ask("max", members)
    assert average.answer == Answer(ADA, 19, 32, pytest.approx(0.425**2))
    assert highest.answer == Answer(TOM, 0, 8, pytest.approx((0.6 / 1.6) ** 2))
    assert ask("vote", members).answer.text == (TOM, INES)[order < 0]


@pytest.mark.parametrize("reading", [{}, {"tokens": PIECES}, {"window": 4}], ids=str)
def test_a_member_that_doubts_counts_for_less(reading):
    members = [member({TOM: 1}, 0.8), member({ADA: 0.6, INES: 0.4}, 0.1, **reading)]
    average, highest = ask("average", members), ask("max", members)
    assert average.answer == Answer(ADA, 19, 32, pytest.approx(0.55 * (0.54 / 1.1) ** 2))
    assert average.no_answer_score == pytest.approx(0.45)
    assert (highest.answer.text, highest.no_answer_score) == (ADA, pytest.approx(0.8 / 1.7))


@pytest.mark.parametrize("rule", ["average", "max", "vote"])
def test_members_meet_in_the_right_document_and_window(rule):
    members = [member({ADA: 1}, window=4), member({ADA: 1}, tokens=PIECES, window=40)]
    contexts = ["It rained all day", "", "so it goes " * 40 + TEXT + " and on" * 40]
    answer = ask(rule, members, contexts).answer
    assert answer == Answer(ADA, 459, 472, pytest.approx(1), 2)
    assert ask(rule, members, contexts[:2]).answer is None


def test_no_answer_takes_part_in_a_vote():
    silent, tom, ada = member({TOM: 1}, 0.9), member({TOM: 1}), member({ADA: 1})
    assert ask("vote", [ada, silent, silent]).answer is None
    assert ask("vote", [silent, ada, ada]).answer == Answer(ADA, 19, 32, 2 / 3)
    assert ask("vote", [silent, ada, tom]).answer is None  # a tie, which the first wins
    assert ask("vote", [ada, silent, silent], threshold=1).answer == Answer(TOM, 0, 8, 2 / 3)


def test_each_voter_abstains_by_its_own_threshold():
    bold, shy = member({ADA: 1}, 0.7, threshold=0.8), member({TOM: 1}, 0.2, threshold=0.1)
    assert ask("vote", [bold, shy]).answer == Answer(ADA, 19, 32, 0.5)
    assert ask("vote", [shy, bold]).answer is None


def test_a_tie_goes_to_the_best_dev_f1_or_else_the_first():
    assert ask("vote", [member({TOM: 1}, f1=60), member({ADA: 1}, f1=70)]).answer.text == ADA
    assert ask("vote", [member({TOM: 1}), member({ADA: 1}, f1=70)]).answer.text == TOM


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 0.99))
def test_a_rescaled_score_stays_on_its_side_of_the_threshold(score, own, common):
    assert 0 <= rescaled(score, own, common) <= 1
    assert (rescaled(score, own, common) > common) == (score > own)


@given(
    st.lists(st.tuples(st.permutations(range(3)), st.floats(0, 1)), min_size=2, max_size=5),
    st.floats(0, 1),
)
def test_a_vote_is_a_plain_count_and_its_first_candidates_do_not_depend_on_k(voters, threshold):
    def counted(top_k):
        spans = [Answer("x", start, start + 1, 1) for start in range(3)]
        ballots = [Ballot([spans[n] for n in order[:top_k]], score) for order, score in voters]
        return vote(ballots, threshold, top_k)

    choices = [order[0] if score <= threshold else None for order, score in voters]
    prediction = counted(3)
    assert (prediction.answer and prediction.answer.start) == max(choices, key=choices.count)
    assert (prediction.answer is None) == (prediction.no_answer_score > threshold)
    assert [c.score * len(voters) for c in prediction.candidates] == pytest.approx(
        sorted(map(choices.count, range(3)), reverse=True)
    )
    assert [counted(k).candidates for k in (1, 2)] == [prediction.candidates[:k] for k in (1, 2)]

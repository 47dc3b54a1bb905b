"""How several models plan a chunk of jobs together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import mean

from qafast.engine import decoding
from qafast.engine.decoding import Decoding
from qafast.engine.family import Chunk, Task, WindowScores
from qafast.engine.folder import Manifest
from qafast.engine.members import Member
from qafast.engine.plan import Plan, Planner, alone
from qafast.engine.pooling import POOLS, Pool, Reading, pool_alike, pool_unlike, readings
from qafast.engine.voting import Ballot, rescaled, vote
from qafast.errors import OptionError
from qafast.prediction import Prediction

Step = Callable[[], None]


def check_rule(rule: object) -> str:
    if not isinstance(rule, str) or rule not in (*POOLS, "vote"):
        raise OptionError(f'ensemble must be "average", "max" or "vote", not {rule!r}')
    return rule


def mean_threshold(manifests: Iterable[Manifest]) -> float:
    return mean(manifest.threshold for manifest in manifests)


def planner(
    members: Sequence[Member],
    rule: str,
    threshold: float,
    top_k: int = 1,
    max_answer_tokens: int | None = None,
    no_overlap: bool = False,
) -> Planner:
    def settings(member: Member) -> Decoding:
        own = member.manifest.lengths.answer
        longest = own if max_answer_tokens is None else max_answer_tokens
        return Decoding(threshold, top_k, longest, no_overlap)

    if len(members) == 1:
        return alone(members[0].family, settings(members[0]))
    if rule == "vote":
        if all("f1" in member.manifest.dev for member in members):  # for ties
            members = sorted(members, key=lambda member: -member.manifest.dev["f1"])
        return partial(_plan_vote, members, list(map(settings, members)))
    if len({member.layout for member in members}) == 1:
        return alone(_Alike(members, POOLS[rule]), settings(members[0]))
    members = sorted(members, key=lambda member: -member.manifest.lengths.window)
    longest = max(settings(member).max_answer_tokens for member in members)
    pooled = replace(settings(members[0]), max_answer_tokens=longest)
    return partial(_plan_unlike, members, POOLS[rule], pooled)


@dataclass(frozen=True)
class _Alike:
    """Members of one layout are pooled batch by batch, and are then like one model."""

    members: Sequence[Member]
    pool: Pool

    def plan(self, chunk: Chunk) -> list[Task]:
        plans = (member.family.plan(chunk) for member in self.members)
        return [partial(self._score, tasks) for tasks in zip(*plans, strict=True)]

    def _score(self, tasks: Sequence[Task]) -> WindowScores:
        return pool_alike(self.pool, [task() for task in tasks])


def _plan_unlike(members: Sequence[Member], pool: Pool, settings: Decoding, chunk: Chunk) -> Plan:
    jobs = chunk.jobs
    read: list[list[list[Reading]]] = [[[] for _ in members] for _ in jobs]

    def keep(member: int, task: Task) -> None:
        for reading in readings(task()):
            read[reading.window.job][member].append(reading)

    def predict(job: int) -> Prediction:
        windows = (decoding.best_spans(s, settings)[0] for s in pool_unlike(pool, read[job]))
        return decoding.predict(jobs[job], list(windows), settings)

    steps = [
        [partial(keep, number, task) for task in member.family.plan(chunk)]
        for number, member in enumerate(members)
    ]
    return Plan(_side_by_side(members, steps), predict)


def _plan_vote(members: Sequence[Member], settings: Sequence[Decoding], chunk: Chunk) -> Plan:
    plans = [alone(m.family, own)(chunk) for m, own in zip(members, settings, strict=True)]
    voters = [(p.predict, m.manifest.threshold) for p, m in zip(plans, members, strict=True)]
    common = mean_threshold(member.manifest for member in members)

    def predict(job: int) -> Prediction:
        said = ((voter(job), own) for voter, own in voters)
        ballots = [
            Ballot(p.candidates, rescaled(p.no_answer_score, own, common)) for p, own in said
        ]
        return vote(ballots, settings[0].threshold, settings[0].top_k, settings[0].no_overlap)

    return Plan(_side_by_side(members, [plan.tasks for plan in plans]), predict)


def _side_by_side(members: Sequence[Member], steps: Sequence[Sequence[Step]]) -> list[Step]:
    """Members of one layout take a batch in one task, so its arrays are made once and not kept."""
    by_layout = defaultdict(list)
    for member, own in zip(members, steps, strict=True):
        by_layout[member.layout].append(own)
    return [
        partial(_run, batch) for alike in by_layout.values() for batch in zip(*alike, strict=True)
    ]


def _run(steps: Iterable[Step]) -> None:
    for step in steps:
        step()

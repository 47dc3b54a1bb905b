"""`AsyncReader`, and the batcher under it and the server."""

import asyncio
import threading

import pytest
from support import MILL, PAIRS, WHO, assert_same

from qafast import BusyError, InputError, OptionError
from qafast.engine.family import Job
from qafast.engine.plan import Plan
from qafast.integrations.aio import AsyncReader
from qafast.integrations.batcher import Batcher


class Echo:
    """Answers a job with its question, once the gate is open."""

    def __init__(self):
        self.gate, self.entered, self.batches = threading.Event(), threading.Semaphore(0), []

    def __call__(self, options):
        return self._plan

    def _plan(self, chunk):
        self.entered.release()
        assert self.gate.wait(60)
        questions = [job.question for job in chunk.jobs]
        self.batches.append(questions)
        if "poison" in questions:
            raise MemoryError
        return Plan([], questions.__getitem__)


@pytest.fixture
def busy():
    """A batcher whose runners are both at work."""
    echo = Echo()
    batcher = Batcher(echo, 1, max_queue=4)
    for _ in range(2):
        batcher.submit(Job("first", []), None)
        assert echo.entered.acquire(timeout=60)
    yield batcher, echo
    echo.gate.set()


def test_concurrent_callers_get_the_readers_answers_in_any_loop(reader):
    shared = AsyncReader(reader)

    async def every():
        return await asyncio.gather(
            *(shared.ask(*pair, top_k=1 + n % 2) for n, pair in enumerate(PAIRS))
        )

    for _ in range(2):
        found = asyncio.run(every())
        assert_same(found[::2], reader.predict(PAIRS[::2]))
        assert_same(found[1::2], reader.predict(PAIRS[1::2], top_k=2))


def test_a_callers_mistake_is_that_callers_alone(reader):
    shared = AsyncReader(reader)

    async def every():
        asked = shared.ask("", MILL), shared.ask(WHO, MILL, top_k=[]), shared.ask(WHO, ["", MILL])
        return await asyncio.gather(*asked, return_exceptions=True)

    blank, bad, good = asyncio.run(every())
    assert (type(blank), type(bad), good.answer.document) == (InputError, OptionError, 1)


def test_waiting_questions_with_equal_options_share_a_batch(busy):
    batcher, echo = busy
    futures = [batcher.submit(Job(name, []), name.isupper()) for name in "aBcD"]
    echo.gate.set()
    assert [future.result(60) for future in futures] == [*"aBcD"]
    assert sorted(echo.batches)[:2] == [["B", "D"], ["a", "c"]]


def test_a_full_queue_refuses_and_a_cancelled_question_gives_up_its_place(busy):
    batcher, echo = busy
    futures = [batcher.submit(Job(name, []), None) for name in "abcd"]
    with pytest.raises(BusyError):
        batcher.submit(Job("e", []), None)
    futures[0].cancel()
    last = batcher.submit(Job("f", []), None)
    echo.gate.set()
    assert last.result(60) == "f"
    assert [*"bcdf"] in echo.batches


def test_work_that_nobody_waits_for_is_stopped():
    ran, submitted, before = [], threading.Event(), {*threading.enumerate()}

    def task():
        assert submitted.wait(60)
        ran.append(future.cancel())

    future = Batcher(lambda _: lambda chunk: Plan([task] * 9, str), 1).submit(Job("", []), None)
    runners = {*threading.enumerate()} - before
    submitted.set()
    for runner in runners:
        runner.join()
    assert ran == [True]


def test_a_question_that_fails_costs_its_batch_mates_nothing(busy):
    batcher, echo = busy
    good, bad = (batcher.submit(Job(name, []), None) for name in ("good", "poison"))
    echo.gate.set()
    assert (good.result(60), type(bad.exception(60))) == ("good", MemoryError)

"""A `Reader` under load, and inside other programs."""

import itertools
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import MILL, PAIRS, WHO, assert_same, filler

from qafast import Reader
from qafast.engine.batching import BATCH_TOKENS
from qafast.engine.session import Session


@pytest.fixture
def batches(monkeypatch):
    """Every batch that goes to ONNX Runtime."""
    seen, run = [], Session.__call__
    monkeypatch.setattr(Session, "__call__", lambda self, b: seen.append(b) or run(self, b))
    return seen


def test_a_huge_context_neither_pads_the_small_ones_nor_makes_a_huge_batch(reader, batches):
    small = [(WHO, f"{MILL} It had {number} sails.") for number in range(30)]
    list(reader.predict([*small[:15], (WHO, filler(10_000)), *small[15:]]))
    assert max(batch.windows.size for batch in batches) <= BATCH_TOKENS["cpu"]
    padding = sum((batch.windows == 0).sum() for batch in batches)
    assert padding < 0.1 * sum(batch.windows.size for batch in batches)


def test_a_passage_is_encoded_once_for_all_its_questions(reader, batches):
    list(reader.predict(PAIRS[:24]))
    assert sum(len(batch.windows) for batch in batches) == 4
    assert sum(len(batch.questions) for batch in batches) == 24


def test_nothing_is_kept_for_words_never_seen_before(monkeypatch):
    monkeypatch.setattr("qafast.text.tokenizer._REMEMBERED_CHUNKS", 1_000)
    reader = Reader()
    pairs = ((f"Who has q{n}x?", f"a{n}b-c{n} d{n}e.") for n in range(9_000))
    blocks = [
        sys.getallocatedblocks() for _ in itertools.islice(reader.predict(pairs), 0, None, 50)
    ]
    assert max(blocks[90:]) - max(blocks[:90]) < 4_000  # after 13,500 more new words


@pytest.mark.parametrize("unit", ["x", ".", "ab1"])
def test_the_work_on_an_unbroken_megabyte_is_in_step_with_its_length(reader, batches, unit):
    def tokens_read(length):
        batches.clear()
        assert reader.ask(WHO, unit * (length // len(unit)), threshold=1).answer
        return sum(batch.windows.size for batch in batches)

    assert tokens_read(1_000_000) <= 11 * tokens_read(100_000)


def test_eight_threads_get_the_answers_of_one():
    shared = Reader()  # new, so that the threads race to fill its tokenizer
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda n: list(shared.predict(PAIRS[n::8])), range(8)))
    alone = list(Reader(threads=1).predict(PAIRS))
    for number, result in enumerate(results):
        assert_same(result, alone[number::8])


def test_a_pickled_copy_keeps_its_options(reader):
    copy = pickle.loads(pickle.dumps(Reader(threads=3, threshold=0.9)))
    assert (copy.threads, copy.threshold) == (3, 0.9)
    assert_same(copy.predict(PAIRS[:6]), reader.predict(PAIRS[:6]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
def test_a_forked_child_answers_though_the_parent_was_in_mid_stream(reader):
    stream = reader.predict(itertools.cycle(PAIRS))
    next(stream)
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    child = fork.Process(target=lambda: results.put(list(reader.predict(PAIRS[:20]))), daemon=True)
    child.start()
    stream.close()
    assert_same(results.get(timeout=120), reader.predict(PAIRS[:20]))
    child.join()


def test_a_consumer_that_stops_early_leaves_no_thread_and_little_is_read_ahead():
    before, source = set(threading.enumerate()), itertools.count()
    for _ in Reader(threads=4).predict(PAIRS[n % len(PAIRS)] for n in source):
        break
    assert set(threading.enumerate()) <= before
    assert next(source) < 200


def test_the_answers_before_a_failure_of_the_callers_iterable_are_given(reader):
    def pairs():
        yield WHO, MILL
        raise KeyError("mine")

    stream = reader.predict(pairs())
    assert next(stream).answer.text == "Ada Quill"
    with pytest.raises(KeyError, match="mine"):
        next(stream)


def test_the_runtime_needs_neither_torch_nor_a_network():
    script = f"""
import sys
sys.modules.update(torch=None, transformers=None, onnx=None)
def refuse(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
from qafast import Reader
print(Reader().ask({WHO!r}, {MILL!r}).answer.text)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Ada Quill\n"


def test_a_thread_that_outlives_the_main_one_gets_answers():
    script = f"""
import threading
from qafast import Reader
reader = Reader(threads=2)
def work():
    threading.main_thread().join()
    print(reader.ask({WHO!r}, {MILL!r} + " It rained." * 900).answer.text)
threading.Thread(target=work).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Ada Quill\n"


def test_a_failure_in_a_worker_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(Session, "__call__", lambda self, batch: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        list(Reader(threads=2).predict(PAIRS))

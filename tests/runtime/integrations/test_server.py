import json
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
from fastapi import FastAPI
from huggingface_hub import InferenceClient
from serving import begin_post, body, serving
from support import MILL, PAIRS, PASSAGES, WHO, filler

from qafast import OptionError, Reader, pipeline
from qafast.engine.word_family import WordFamily
from qafast.integrations.server import bodies, create_app

ASKED = json.dumps(body(WHO, MILL)).encode()


@pytest.fixture(scope="module")
def client(reader):
    with serving(create_app(reader)) as client:
        yield client


@pytest.fixture
def gate(monkeypatch):
    """The model waits until it is set."""
    gate, plan = threading.Event(), WordFamily.plan
    monkeypatch.setattr(WordFamily, "plan", lambda *both: gate.wait(120) and plan(*both))
    yield gate
    gate.set()


def wait_for(client, metric):
    for _ in range(3000):
        if f"\n{metric}.0\n" in client.get("/metrics").text:
            return
        time.sleep(0.02)
    pytest.fail(f"never saw {metric}")


def test_hugging_faces_client_works(client):
    hub = InferenceClient(str(client.base_url), token="unused")
    found = hub.question_answering(WHO, MILL)
    assert (found.answer, found.start, found.end) == ("Ada Quill", 22, 31)
    assert len(hub.question_answering(WHO, MILL, top_k=3, max_answer_len=5, doc_stride=64)) == 3
    assert hub.question_answering(WHO, PASSAGES["Inflation"]).answer
    assert not hub.question_answering(
        WHO, PASSAGES["Inflation"], handle_impossible_answer=True
    ).answer


def test_a_hugging_face_model_answers_as_in_the_pipeline(subword_folder):
    reader, options = Reader(subword_folder), {"top_k": 3, "max_seq_len": 64}
    text = PASSAGES["Inflation"]
    with serving(create_app(reader)) as client:
        found = client.post("/", json=body(WHO, text, **options)).json()
        wrapped = client.post("/", json=body(WHO, text.replace(" ", "\n"), **options)).json()
        assert client.post("/", json=body(WHO, MILL, doc_stride=9999)).status_code == 422
    assert found == pipeline(model=reader)(WHO, text, **options)
    assert [result["score"] for result in wrapped] == [result["score"] for result in found]


def test_concurrent_clients_get_the_readers_answers(client, reader):
    def ask(pair):
        asked = body(*pair, handle_impossible_answer=True, max_answer_len=30, top_k=None)
        return client.post("/", json=asked).json()["answer"]

    with ThreadPoolExecutor(32) as pool:
        found = list(pool.map(ask, PAIRS))
    assert found == [p.answer.text if p.answer else "" for p in reader.predict(PAIRS)]


def test_a_list_of_documents_says_which_has_the_answer(client):
    found = client.post("/", json=body(WHO, [PASSAGES["Inflation"], MILL])).json()
    assert (found["answer"], found["document"]) == ("Ada Quill", 1)


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"", 400, "cannot read"),
        (ASKED[:-9], 400, "cannot read"),
        (ASKED.replace(b"Ada", b"\xff"), 400, "cannot read"),
        (ASKED.replace(b"Ada", rb"\ud800"), 400, "cannot read"),
        (b'{"a":' * 100_000, 400, "nested"),
        (b"[" * 100_000, 422, "object"),
        (b'{"inputs": {"question": "a"}}', 422, "context"),
        (body(" ", MILL), 422, "blank"),
        (body(WHO, 3), 422, "context"),
        (body(WHO, ["a"] * 1001), 422, "1000"),
        (body(WHO, "a" * 5_000_001), 422, "5,000,001"),
        (body(WHO, MILL, top_k=0), 422, "top_k"),
        (body(WHO, MILL, top_k=101), 422, "top_k"),
        (body(WHO, MILL, top_k=10**30), 422, "top_k"),
        (body(WHO, MILL, top_k="many"), 422, "top_k"),
        (body(WHO, MILL, max_seq_len=16), 422, "least is 64"),
        (body(WHO, MILL, top_j=1), 422, "top_j"),
        (body(WHO, "a" * 8_000_000), 413, "8,000,000"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_a_bad_body_gets_a_4xx_that_names_its_fault(client, content, status, cause):
    sent = content if isinstance(content, bytes) else json.dumps(content)
    response = client.post("/", content=sent)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_an_oversized_body_is_refused_before_it_is_sent_or_once_it_is_over(client):
    with begin_post(client.base_url.port, 10**9) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert client.post("/", content=(b" " * 100_000 for _ in range(90))).status_code == 413


def test_a_body_that_never_ends_is_given_up(client, monkeypatch):
    monkeypatch.setattr(bodies, "_READ_SECONDS", 0.05)
    with begin_post(client.base_url.port, 100, b"{") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("full", ["queue", "memory"])
def test_past_its_capacity_it_says_429_and_stays_healthy(reader, gate, monkeypatch, full):
    if full == "memory":
        monkeypatch.setattr(bodies, "_HELD_BYTES", 4 * len(ASKED))
    app = create_app(reader, max_queue=4 if full == "queue" else 99)
    with serving(app) as client, ThreadPoolExecutor(40) as pool:
        asked = [pool.submit(client.post, "/", content=ASKED) for _ in range(40)]
        refused = next(as_completed(asked)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert client.get("/health").status_code == 200
        gate.set()
        assert {future.result().status_code for future in asked} == {200, 429}
        assert client.post("/", content=ASKED).status_code == 200


def test_a_client_that_hangs_up_gives_up_its_place_and_costs_no_other(reader, gate):
    with serving(create_app(reader)) as client:
        connections = []
        for metric in ("batch_size_count 1", "batch_size_count 2", "queue_size 1", "queue_size 2"):
            connections.append(begin_post(client.base_url.port, len(ASKED), ASKED))
            wait_for(client, f"qafast_{metric}")
        begin_post(client.base_url.port, 100, b"{").close()
        for connection in connections[::2]:
            connection.close()
        wait_for(client, "qafast_queue_size 1")
        gate.set()
        for connection in connections[1::2]:
            with connection:
                assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_a_key_guards_all_but_the_health_check_and_the_page(reader, monkeypatch):
    monkeypatch.setenv("QAFAST_API_KEY", "sesame")
    with serving(create_app(reader)) as client:
        for given, status in (b"", 401), (b"Bearer s\xe9same", 401), (b"bearer sesame", 200):
            headers = {"Authorization": given}
            assert client.post("/", content=ASKED, headers=headers).status_code == status
            assert client.get("/info", headers=headers).status_code == status
            assert client.get("/metrics", headers=headers).status_code == status
        assert client.get("/health").status_code == client.get("/").status_code == 200
    monkeypatch.setenv("QAFAST_API_KEY", "")
    with pytest.raises(OptionError, match="empty"):
        create_app(reader)


def test_it_describes_itself(client):
    assert client.get("/info").json()["models"][0]["name"] == "qanet"
    schema = client.get("/openapi.json")
    assert "requestBody" in schema.json()["paths"]["/"]["post"]
    named = {*re.findall(r"#/components/schemas/(\w+)", schema.text)}
    assert named == {*schema.json()["components"]["schemas"]}
    assert client.get("/docs").json() == {"error": "Not Found"}


def test_it_works_mounted_in_another_app(reader):
    app = FastAPI()
    app.mount("/qa", create_app(reader))
    with serving(app) as client:
        assert client.post("/qa/", content=ASKED).json()["answer"] == "Ada Quill"
        assert 'qafast_requests_total{status="200"} 1.0' in client.get("/qa/metrics").text
        assert "Parameters" in client.get("/qa/openapi.json").json()["components"]["schemas"]


def test_middleware_that_repeats_the_body_is_no_hang_up(reader):
    app = create_app(reader)

    async def repeating(scope, receive, send):
        async def again():
            return {"type": "http.request", "body": ASKED}

        await app(scope, again, send)

    with serving(repeating) as client:
        assert {client.post("/", content=ASKED).status_code for _ in range(5)} == {200}


def test_a_failure_is_logged_without_the_users_text(client, monkeypatch, caplog):
    monkeypatch.setattr(WordFamily, "plan", lambda self, chunk: int(chunk.jobs[0].question))
    response = client.post("/", content=ASKED)
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert WHO not in caplog.text + response.text


def test_the_command_listens_on_loopback_logs_no_text_and_drains_on_sigterm(monkeypatch):
    monkeypatch.setenv("WEB_CONCURRENCY", "4")
    command = [sys.executable, "-m", "qafast", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            url = next(
                filter(None, (re.search(r"http://127.0.0.1:\d+", x) for x in server.stdout))
            )[0]
            with httpx.Client(base_url=url, timeout=120) as client, ThreadPoolExecutor() as pool:
                slow = pool.submit(
                    client.post, "/?Quill", json=body(WHO, f"{filler(60_000)} {MILL}")
                )
                wait_for(client, "qafast_batch_size_count 1")
                offer = {"Connection": "Upgrade", "Upgrade": "h2c"}
                assert client.post("/", content=ASKED, headers=offer).status_code == 200
                server.send_signal(signal.SIGTERM)
                assert slow.result().json()["answer"] == "Ada Quill"
            assert "Quill" not in server.stdout.read()
            assert server.wait() == 0
        finally:
            server.kill()

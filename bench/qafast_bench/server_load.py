"""The command that measures `qafast serve` on loopback: against `predict`, and overloaded."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer
from typer import Option

from qafast import Reader
from qafast.cli import run_app
from qafast.errors import ModelError
from qafast.integrations.server.app import KEY_VARIABLE
from qafast.machine import cpu_name
from qafast_bench.workload import load_workload

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Send = Callable[[str, bytes], Awaitable[tuple[int, bytes]]]
_PARAMETERS = {"handle_impossible_answer": True, "max_answer_len": 30}
_FLOOD_CLIENTS = 3200  # ten times the 256 that may wait and the 64 that may be at work


@app.command()
def server_load(
    source: Annotated[Path, Option("--input", help="The questions.")],
    model: Annotated[str, Option(help="A bundled name or a model folder.")] = "qanet",
    questions: Annotated[int, Option(min=1)] = 3000,
    clients: Annotated[int, Option(min=1)] = 32,
    rounds: Annotated[int, Option(min=1)] = 3,
    flood_seconds: Annotated[int, Option(min=0)] = 20,
) -> None:
    """Print JSON. The clients share the machine's cores with the server."""
    pairs = [(r.question, r.context) for r in load_workload(source, questions).shared]
    inputs = ({"question": question, "context": context} for question, context in pairs)
    bodies = [json.dumps({"inputs": one, "parameters": _PARAMETERS}).encode() for one in inputs]
    reader, direct, served = Reader(model), [], []
    with _server(model) as port:
        for _ in range(1 + rounds):  # the first warms both up
            started = time.perf_counter()
            predictions = list(reader.predict(pairs, max_answer_tokens=30))
            direct.append(len(pairs) / (time.perf_counter() - started))
            started = time.perf_counter()
            answers = asyncio.run(_ask_all(port, bodies, clients))
            served.append(len(pairs) / (time.perf_counter() - started))
        flood = asyncio.run(_flood(port, bodies, flood_seconds)) if flood_seconds else None
    expected = [p.answer.text if p.answer else "" for p in predictions]
    result = {
        **{"cpu": cpu_name(), "threads": reader.threads, "questions": len(pairs)},
        **{"predict_per_s": direct[1:], "server_per_s": served[1:]},
        "ratio": median(served[1:]) / median(direct[1:]),
        "same_answers": sum(a == b for a, b in zip(answers, expected, strict=True)),
        "flood": flood,
    }
    print(json.dumps(result, indent=1))


@contextmanager
def _server(model: str) -> Iterator[int]:
    command = [sys.executable, "-m", "qafast", "serve", "--model", model, "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            found = (re.search(r"http://127.0.0.1:(\d+)", line) for line in server.stderr or ())
            if not (address := next(filter(None, found), None)):
                raise ModelError("qafast serve did not start")
            yield int(address[1])
        finally:
            server.terminate()


@asynccontextmanager
async def _connection(port: int) -> AsyncIterator[Send]:
    """Bare HTTP, since a client library would take more of the cores than the server does."""
    incoming, outgoing = await asyncio.open_connection("127.0.0.1", port)

    async def send(line: str, body: bytes) -> tuple[int, bytes]:
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        outgoing.write(head.encode() + body)
        reply = await incoming.readuntil(b"\r\n\r\n")
        (length,) = re.findall(rb"content-length: (\d+)", reply)
        return int(reply.split()[1]), await incoming.readexactly(int(length))

    with closing(outgoing):
        yield send


async def _ask_all(port: int, bodies: Sequence[bytes], clients: int) -> list[str | None]:
    answers, left = {}, enumerate(bodies)

    async def client() -> None:
        async with _connection(port) as send:
            for number, body in left:
                answers[number] = json.loads((await send("POST /", body))[1]).get("answer")

    await asyncio.gather(*(client() for _ in range(clients)))
    return [answers[number] for number in range(len(bodies))]


async def _flood(port: int, bodies: Sequence[bytes], seconds: int) -> dict[str, Any]:
    """Clients that ask again at once, whatever they are told. Once a second it is looked at."""
    statuses, endless, end = Counter[int](), cycle(bodies), time.monotonic() + seconds
    health: list[tuple[int, float]] = []
    megabytes: list[int] = []

    async def client() -> None:
        async with _connection(port) as send:
            while time.monotonic() < end:
                status, _ = await send("POST /", next(endless))
                statuses[status] += 1

    async def watch() -> None:
        async with _connection(port) as send:
            while (started := time.monotonic()) < end:
                health.append(((await send("GET /health", b""))[0], time.monotonic() - started))
                metrics = (await send("GET /metrics", b""))[1]
                sizes = re.findall(rb"\nprocess_resident_memory_bytes (\S+)", metrics)
                megabytes.extend(round(float(size) / 1e6) for size in sizes)
                await asyncio.sleep(1)

    await asyncio.gather(watch(), *(client() for _ in range(_FLOOD_CLIENTS)))
    return {
        "statuses": statuses,
        "health_statuses": Counter(status for status, _ in health),
        "slowest_health_s": max(took for _, took in health),
        "server_mb": megabytes,
    }


if __name__ == "__main__":
    run_app(app, "python -m qafast_bench.server_load")

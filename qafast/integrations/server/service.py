"""One HTTP request -> its answer or its refusal."""

import asyncio
import logging
import time
import traceback
from functools import partial
from secrets import compare_digest

import msgspec
from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from qafast.errors import BusyError, InputError, OptionError, QAFastError
from qafast.integrations.batcher import Batcher
from qafast.integrations.pipelines.answering import plan, results
from qafast.integrations.server.bodies import Failure, Intake, parse
from qafast.integrations.server.metrics import Metrics
from qafast.prediction import Prediction
from qafast.reader import Reader, as_item

log = logging.getLogger("qafast")
_HUNG_UP = 499  # nginx's status for it; only the metrics see it


class Service:
    def __init__(self, reader: Reader, key: str | None, max_queue: int) -> None:
        self.metrics, self._key, self._intake = Metrics(), key, Intake()
        self._plan = partial(plan, reader, tidy=True)
        self._batcher = Batcher(self._plan, reader.threads, max_queue, self.metrics.batch.observe)
        self.metrics.queue.set_function(lambda: self._batcher.waiting)

    async def authorize(self, request: Request) -> None:
        if self._key is not None:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            right = compare_digest(given.strip().encode("latin-1"), self._key.encode())
            if not (right and scheme.lower() == "bearer"):
                raise HTTPException(401, "needs the bearer key", {"WWW-Authenticate": "Bearer"})

    async def answer(self, request: Request) -> Response:
        started = time.perf_counter()
        try:
            response = await self._answer(request)
            self.metrics.seconds.observe(time.perf_counter() - started)
        except Exception as error:
            response = refusal(error)
        self.metrics.requests.labels(response.status_code).inc()
        return response

    async def _answer(self, request: Request) -> Response:
        await self.authorize(request)
        with self._intake.buffer() as body:
            await self._intake.read(request, body)
            inputs, parameters = parse(body)
            job = as_item((inputs.question, inputs.context))
            if isinstance(job, QAFastError):
                raise InputError(str(job))
            self._plan(parameters)  # a bad parameter raises here, not in a batch
            answered = asyncio.wrap_future(self._batcher.submit(job, parameters))
            watcher = asyncio.create_task(_cancel_on_hang_up(request, answered))
            try:
                await asyncio.wait([answered])
            finally:
                watcher.cancel()
                answered.cancel()  # in case this request's own task was
        if answered.cancelled():
            raise ClientDisconnect
        return as_json(results(answered.result(), parameters, not isinstance(inputs.context, str)))


async def _cancel_on_hang_up(request: Request, answered: asyncio.Future[Prediction]) -> None:
    if (await request.receive())["type"] == "http.disconnect":  # middleware may repeat the body
        answered.cancel()


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def refusal(error: Exception) -> Response:
    response = as_json(Failure(str(error)), 422)
    if isinstance(error, HTTPException):
        response = as_json(Failure(error.detail), error.status_code)
        response.headers.update(error.headers or {})
    elif isinstance(error, BusyError):
        response.status_code, response.headers["Retry-After"] = 429, "1"
    elif isinstance(error, ClientDisconnect):
        response.status_code = _HUNG_UP
    elif not isinstance(error, InputError | OptionError):
        # An error's message may quote the user's text, so only its kind and place are logged.
        place = "".join(traceback.format_tb(error.__traceback__))
        log.error(f"A request failed with {type(error).__name__}:\n{place}")
        response = as_json(Failure("the server failed; see its log"), 500)
    return response

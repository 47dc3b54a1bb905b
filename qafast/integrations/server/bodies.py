"""What a request may hold, and how much memory all of them may."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
from fastapi import HTTPException, Request
from msgspec import Meta, Struct

from qafast.errors import BusyError, InputError, OptionError
from qafast.integrations.pipelines.answering import Result
from qafast.integrations.pipelines.parameters import Parameters

MAX_BODY_BYTES = 8_000_000
MAX_DOCUMENTS, MAX_TOP_K, MIN_SEQ_LEN = 1_000, 100, 64  # each bounds the work of one request
_HELD_BYTES = 8 * MAX_BODY_BYTES
_READ_SECONDS = 60


class Inputs(Struct):
    question: str
    context: str | Annotated[list[str], Meta(max_length=MAX_DOCUMENTS)]


class Body(Struct):
    inputs: Inputs
    parameters: Parameters | None = None


class Failure(Struct):
    error: str


class _Loose(Struct):
    """Clients send null for a parameter that they leave alone."""

    inputs: Inputs
    parameters: dict[str, int | float | bool | str | None] | None = None


_DECODER, _DEFAULTS = msgspec.json.Decoder(_Loose), Parameters()


def parse(body: bytearray) -> tuple[Inputs, Parameters]:
    try:
        request = _DECODER.decode(body)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise HTTPException(400, f"cannot read the body: {cause}") from None
    parameters = _DEFAULTS.updated(request.parameters) if request.parameters else _DEFAULTS
    if parameters.top_k > MAX_TOP_K:
        raise OptionError(f"top_k is {parameters.top_k}; the limit is {MAX_TOP_K}")
    if (parameters.max_seq_len or MIN_SEQ_LEN) < MIN_SEQ_LEN:
        raise OptionError(f"max_seq_len is {parameters.max_seq_len}; the least is {MIN_SEQ_LEN}")
    return request.inputs, parameters


class Intake:
    """Counts the bytes of the requests in hand, from their first chunk to their answer."""

    def __init__(self) -> None:
        self._held = 0

    @contextmanager
    def buffer(self) -> Iterator[bytearray]:
        body = bytearray()
        try:
            yield body
        finally:
            self._held -= len(body)
            body.clear()  # a traceback may outlive the request

    async def read(self, request: Request, body: bytearray) -> None:
        too_large = f"the body is over {MAX_BODY_BYTES:,} bytes"
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise HTTPException(413, too_large)
        try:
            async with asyncio.timeout(_READ_SECONDS):
                async for chunk in request.stream():
                    if len(body) + len(chunk) > MAX_BODY_BYTES:
                        raise HTTPException(413, too_large)
                    if self._held + len(chunk) > _HELD_BYTES:
                        raise BusyError("too much text is waiting; try again soon")
                    body += chunk
                    self._held += len(chunk)
        except TimeoutError:
            raise HTTPException(408, f"the body took over {_READ_SECONDS} seconds") from None


def schemas() -> tuple[dict[str, Any], dict[str, Any]]:
    """For OpenAPI: the operation, and the components that it refers to."""
    kinds = Body, Result | list[Result], Failure
    found, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    body, result, failure = ({"content": {"application/json": {"schema": s}}} for s in found)
    responses = {
        "200": {"description": "The best answer, or a list where top_k is over 1.", **result},
        "429": {"description": "The queue is full. See Retry-After.", **failure},
        "4XX": {"description": "The request is at fault.", **failure},
    }
    summary, request = "Find the span that answers a question", {"required": True, **body}
    return {"summary": summary, "requestBody": request, "responses": responses}, components

"""The routes. The app needs no lifespan events, so it can be mounted in another."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from qafast import limits
from qafast.errors import OptionError
from qafast.integrations.server import bodies
from qafast.integrations.server.service import Service, as_json, refusal
from qafast.reader import Reader, given_or_default

KEY_VARIABLE = "QAFAST_API_KEY"
_PAGE = Path(__file__).parent / "page"
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; form-action 'none'"}


def create_app(
    reader: Reader | None = None, *, api_key: str | None = None, max_queue: int = 256
) -> FastAPI:
    """`api_key` defaults to $QAFAST_API_KEY. Past `max_queue` waiting questions, it answers 429."""
    key = os.environ.get(KEY_VARIABLE) if api_key is None else api_key
    if key is not None and not key.strip():
        raise OptionError(f"the key is empty; to serve without one, unset {KEY_VARIABLE}")
    reader = given_or_default(reader)
    service, about = Service(reader, key and key.strip(), max_queue), _about(reader, max_queue)
    guarded = [Depends(service.authorize)]
    operation, components = bodies.schemas()
    # FastAPI's own pages of documentation load their scripts from outside.
    app = FastAPI(title="qafast", version=about["version"], docs_url=None, redoc_url=None)
    app.add_route("/", service.answer, ["POST"])  # a plain route costs less than one of FastAPI's
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)

    @app.get("/health")
    async def health() -> Response:
        return as_json({"status": "ok"})

    @app.get("/info", dependencies=guarded)
    async def info() -> Response:
        return as_json(about)

    @app.get("/metrics", dependencies=guarded, response_class=Response)
    async def metrics() -> Response:
        return Response(service.metrics.text(), media_type="text/plain; version=0.0.4")

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        return refusal(error)

    schema = app.openapi()  # which the app keeps
    schema["paths"]["/"], schema["components"] = {"post": operation}, {"schemas": components}
    return app


def _about(reader: Reader, max_queue: int) -> dict[str, Any]:
    return {
        "version": version("qafast"),
        "models": [
            {"name": Path(name).name, "family": manifest.family, "dev": manifest.dev}
            for name, (_, manifest, _) in zip(reader.models, reader.members, strict=True)
        ],
        "ensemble": reader.ensemble if len(reader.models) > 1 else None,
        "device": reader.device,
        "threads": reader.threads,
        "threshold": reader.threshold,
        "limits": {
            "body_bytes": bodies.MAX_BODY_BYTES,
            "context_characters": limits.MAX_CONTEXT_CHARACTERS,
            "question_characters": limits.MAX_QUESTION_CHARACTERS,
            "documents": bodies.MAX_DOCUMENTS,
            "top_k": bodies.MAX_TOP_K,
            "queue": max_queue,
        },
    }

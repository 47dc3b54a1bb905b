"""Running the app on uvicorn."""

import gc

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _Http(HttpToolsProtocol):
    """httptools drops the body of a request that offers HTTP/2, as Java's do by default.

    The offer is renamed, at the same length. h11 has no such fault, but is much slower.
    """

    def data_received(self, data: bytes) -> None:
        super().data_received(data.replace(b"\r\nUpgrade: h2c\r\n", b"\r\nX-Offer: h2c\r\n"))


def listen(app: FastAPI, host: str, port: int) -> None:
    """Until a signal comes, and the accepted requests are answered."""
    gc.freeze()  # or requests would wait for sweeps of all that start-up made
    uvicorn.run(
        app,
        host=host,
        port=port,
        workers=1,  # whatever WEB_CONCURRENCY says
        http=_Http,
        ws="none",
        access_log=False,  # a URL may hold users' text
    )

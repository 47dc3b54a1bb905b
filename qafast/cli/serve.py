import logging
import os
import signal
import sys
from typing import Annotated

from typer import Option

from qafast.cli.options import Device, Ensemble, Models, Threads, Threshold, open_reader
from qafast.extras import needs_extra

log = logging.getLogger("qafast")


def serve(
    host: Annotated[str, Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    max_queue: Annotated[int, Option(min=1, help="Questions that may wait. More get 429.")] = 256,
    models: Models = None,
    ensemble: Ensemble = None,
    device: Device = "cpu",
    threads: Threads = None,
    threshold: Threshold = None,
) -> None:
    """Answer over HTTP, as Hugging Face's API does. Set QAFAST_API_KEY to require a bearer key.

    It abstains, by the threshold, only for requests that set handle_impossible_answer.
    """
    with needs_extra("serve"):
        from qafast.integrations.server.app import KEY_VARIABLE, create_app
        from qafast.integrations.server.listening import listen

    app = create_app(open_reader(models, ensemble, device, threads, threshold), max_queue=max_queue)
    if host not in ("127.0.0.1", "::1", "localhost") and KEY_VARIABLE not in os.environ:
        log.warning(f"Anyone who can reach this port can use it. Set {KEY_VARIABLE} to need a key.")
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())  # uvicorn drains first
    listen(app, host, port)

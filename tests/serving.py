"""Real servers on loopback, for the tests."""

import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn


@contextmanager
def serving(app):
    """Yields a client of the app."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def body(question, context, **parameters):
    return {"inputs": {"question": question, "context": context}, "parameters": parameters}


def begin_post(port, length, sent=b""):
    """A connection with a request on it, perhaps in part."""
    connection = socket.create_connection(("127.0.0.1", port), timeout=120)
    connection.sendall(
        f"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: {length}\r\n\r\n".encode() + sent
    )
    return connection

"""Lineal's API on loopback, for tests of programs that call it."""

import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from lineal.api.app import create_api
from lineal.api.dependencies import no_user
from lineal.store.tokens import create_token
from tests.support.postgres import free_port


def new_token(store, kind):
    with store.write() as connection:
        return create_token(connection, kind, kind)


@contextmanager
def served(store, authenticate=no_user):
    """Yields the address to use as LINEAL_URL. Nothing drains the inbox unless the test does."""
    host = FastAPI()
    host.mount("/lineal", create_api(lambda: store, authenticate))
    port = free_port()
    server = uvicorn.Server(uvicorn.Config(host, "127.0.0.1", port, log_level="warning"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()

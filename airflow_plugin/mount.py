"""Mounts the web app in Airflow's API server without importing it in any other process."""

import logging
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from lineal.errors import loggable

log = logging.getLogger(__name__)

AsgiApp = Callable[[Any, Any, Any], Awaitable[None]]


class LazyApp:
    """Stands in for `web.create_app()`, which needs FastAPI and SQLAlchemy and starts the ingest."""

    def __init__(self) -> None:
        self._app: AsgiApp | None = None

    def load(self) -> AsgiApp:
        if self._app is None:
            self._app = import_module("airflow_plugin.web").create_app()
        return self._app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self.load()(scope, receive, send)


web_app = LazyApp()


def start_with_server(server: AsgiApp) -> AsgiApp:
    """A middleware factory that wraps nothing, used for the moment at which it is called.

    Airflow passes start-up events only to mounted apps that already are FastAPI instances. Each worker
    builds its middleware when it starts serving, after any fork, so threads started here stay alive.
    """
    try:
        web_app.load()
    except Exception as error:
        log.error("Lineal did not start, and will try again on its first request: %s", loggable(error))
    return server

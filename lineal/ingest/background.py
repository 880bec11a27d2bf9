"""Drains the inbox for as long as a server runs."""

import logging
import threading
from collections.abc import Callable

from lineal.errors import LinealError
from lineal.ingest.inbox import claim_inbox, drain
from lineal.store.database import Store

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RETRY_SECONDS = 5


def ingest_in_background(open_store: Callable[[], Store]) -> threading.Event:
    """Start the worker. Setting the returned event stops it."""
    stop = threading.Event()
    threading.Thread(target=_work, args=(open_store, stop), name="lineal-ingest", daemon=True).start()
    return stop


def _work(open_store: Callable[[], Store], stop: threading.Event) -> None:
    last_fault = None
    while not stop.is_set():
        try:
            store = open_store()
            claim_inbox(store)
            drain(store, wait=False)
            last_fault = None
        except Exception as error:
            if str(error) != last_fault:
                log.warning("Lineal cannot ingest: %s", error, exc_info=not isinstance(error, LinealError))
            last_fault = str(error)
        stop.wait(RETRY_SECONDS if last_fault else POLL_SECONDS)

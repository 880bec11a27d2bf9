"""Drains the inbox and does periodic chores, for as long as a server runs."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection, select

from lineal.errors import loggable
from lineal.ingest.inbox import claim_inbox, drain
from lineal.store import bulk
from lineal.store.alert_tables import chore_turns
from lineal.store.database import Store

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RETRY_SECONDS = 5
CHORE_POLL_SECONDS = 5
CHORE_RETRY_SECONDS = 600


@dataclass(frozen=True)
class Chore:
    """Work for one of the servers that share a store, once in each period of the clock.

    If it fails, or has not ended after `CHORE_RETRY_SECONDS`, it is started again, so it must bear repeating.
    """

    name: str
    """Completes "Lineal cannot ...", and keeps its turn across restarts."""
    period_seconds: float
    do: Callable[[Store], object]


def ingest_in_background(open_store: Callable[[], Store], chores: Iterable[Chore] = ()) -> threading.Event:
    """Start the workers, each on its own thread so that none waits for another. The event stops them."""
    stop = threading.Event()

    def start(name: str, work: Callable[[Store], None], pause: float) -> None:
        arguments = name, lambda: work(open_store()), pause, stop
        threading.Thread(target=_repeat, args=arguments, name=f"lineal-{name}", daemon=True).start()

    start("ingest", _ingest, POLL_SECONDS)
    for chore in chores:
        start(chore.name, partial(do_if_due, chore), CHORE_POLL_SECONDS)
    return stop


def do_if_due(chore: Chore, store: Store) -> None:
    key, now = (store.settings.environment, chore.name), time.time()

    def is_due(connection: Connection) -> bool:
        turn = select(chore_turns.c.due_at).filter_by(environment=key[0], name=key[1])
        return (connection.scalar(turn) or 0) <= now

    with store.read() as connection:
        if not is_due(connection):
            return
    with store.write() as connection:
        if not is_due(connection):
            return
        bulk.upsert(connection, chore_turns, [(*key, now + CHORE_RETRY_SECONDS)])
    chore.do(store)
    with store.write() as connection:
        next_period = (now // chore.period_seconds + 1) * chore.period_seconds
        bulk.upsert(connection, chore_turns, [(*key, next_period)])


def _ingest(store: Store) -> None:
    # A server whose store is PostgreSQL may have no folder that it can write.
    with suppress(OSError):
        claim_inbox(store)
    drain(store, wait=False)


def _repeat(name: str, work: Callable[[], None], pause: float, stop: threading.Event) -> None:
    last_fault = None
    while not stop.is_set():
        next_turn = time.monotonic() + pause
        try:
            work()
            last_fault = None
        except Exception as error:
            if str(error) != last_fault:
                log.warning("Lineal cannot %s: %s", name, loggable(error))
            last_fault = str(error)
        stop.wait(RETRY_SECONDS if last_fault else next_turn - time.monotonic())

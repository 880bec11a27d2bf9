"""Keeps each message until it is sent. No transaction is open while a mail server or Slack is waited for."""

import logging
import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, select

from lineal.analysis.alerts.news import News, find_news
from lineal.analysis.alerts.notices import Audience, Recipient, notices
from lineal.analysis.lens import Lens
from lineal.analysis.owners import directory
from lineal.errors import loggable
from lineal.model.alerts import Channel, Notice
from lineal.store import bulk
from lineal.store.alert_tables import alert_messages, alert_watches, alerts, examined_versions
from lineal.store.database import Store
from lineal.store.ids import id_of

log = logging.getLogger(__name__)

Send = Callable[[Channel, str, Notice], None]
"""Takes the channel, the recipient and the words. Raises if they did not go."""
MOST_TRIES = 30
_FIRST_RETRY_SECONDS = 60
_LAST_RETRY_SECONDS = 3600
_SENDING_SECONDS = 600
"""After this, a message whose server died while sending it is sent again."""


def alert(store: Store, audience: Audience, send: Send) -> None:
    """Turn new drift into messages, and send those that are due."""
    _queue(store, audience)
    while message := _take(store):
        _deliver(store, message, send)


def watching_since(connection: Connection, environment: str) -> float | None:
    since: float | None = connection.scalar(select(alert_watches.c.since).filter_by(environment=environment))
    return since


def _queue(store: Store, audience: Audience) -> None:
    environment = store.settings.environment
    with store.read() as connection:
        lens, since = Lens(connection, environment), watching_since(connection, environment)
        news = News([]) if since is None else find_news(lens, since)
        worded = notices(news, audience, directory(lens)) if news.examined else {}
    if since is None or news.examined:
        with store.write() as connection:
            bulk.insert_new(connection, alert_watches, [(environment, time.time())])
            _record(connection, environment, news, worded)


def _record(connection: Connection, environment: str, news: News, worded: dict[Recipient, Notice]) -> None:
    examined = examined_versions.c
    query = select(examined.dataset_id, examined.since).where(examined.environment == environment)
    taken = bulk.fetch(connection, query, examined.dataset_id, {key for key, _ in news.examined})
    if not {*map(tuple, taken)}.isdisjoint(news.examined):
        # Another server was quicker. What it left is found again in the next round.
        return
    bulk.insert_new(connection, examined_versions, [(environment, *key) for key in news.examined])
    rows = [
        (key, environment, int(each.event.dataset_id, 16), each.event.at.timestamp(), each.model_dump_json())
        for key, each in (news.raised | news.resolved).items()
    ]
    bulk.upsert(connection, alerts, rows)
    now = time.time()
    messages = [
        {"id": id_of(environment, min(news.examined), channel, recipient), "environment": environment}
        | {"channel": channel, "recipient": recipient, "content": notice.model_dump_json()}
        | {"created_at": now, "due_at": now, "tries": 0}
        for (channel, recipient), notice in worded.items()
    ]
    bulk.insert_new(connection, alert_messages, bulk.in_column_order(alert_messages, messages))


def _take(store: Store) -> Any:
    """The oldest message that is due, now this server's to send. None overtakes another to its recipient."""
    message, older = alert_messages.c, alert_messages.alias().c
    waiting = select(older.id).where(older.due_at.is_not(None), older.created_at < message.created_at)
    waiting = waiting.where(
        *(older[name] == message[name] for name in ("environment", "channel", "recipient"))
    )
    due = alert_messages.select().filter_by(environment=store.settings.environment)
    due = due.where(message.due_at <= time.time(), ~waiting.exists()).order_by(message.created_at).limit(1)
    with store.write() as connection:
        if taken := connection.execute(due).first():
            _update(connection, taken.id, tries=taken.tries + 1, due_at=time.time() + _SENDING_SECONDS)
        return taken


def _deliver(store: Store, message: Any, send: Send) -> None:
    try:
        send(message.channel, message.recipient, Notice.model_validate_json(message.content))
        outcome: dict[str, Any] = {"sent_at": time.time(), "due_at": None, "error": None}
    except Exception as error:
        log.warning("Lineal could not send an alert by %s: %s", message.channel, loggable(error))
        pause = min(_FIRST_RETRY_SECONDS * 2**message.tries, _LAST_RETRY_SECONDS)
        # The error's own words may quote a webhook's secret address.
        outcome = {"error": type(error).__name__}
        outcome["due_at"] = time.time() + pause if message.tries + 1 < MOST_TRIES else None
    with store.write() as connection:
        _update(connection, message.id, **outcome)


def _update(connection: Connection, message_id: int, **values: Any) -> None:
    connection.execute(alert_messages.update().filter_by(id=message_id).values(values))

"""Drift that owners are told of."""

from datetime import datetime
from typing import Literal

from lineal.model.impact import Affected, Unknown
from lineal.model.results import DriftEvent, Result

Channel = Literal["email", "slack"]


class Alert(Result):
    event: DriftEvent
    """Its `reverted_at` is when the alert was resolved."""
    text: str
    affected: list[Affected]
    unknown: list[Unknown]
    dag_id: str | None
    """The DAG on whose tab it shows."""


class Notice(Result):
    """The words of one message."""

    subject: str
    lines: list[str]
    links: list[str]


class Undelivered(Result):
    channel: Channel
    recipient: str
    subject: str
    created_at: datetime
    tries: int
    error: str | None
    given_up: bool


class Alerts(Result):
    watching_since: datetime | None
    """None if no server has had a connection to send alerts through."""
    alerts: list[Alert]
    """Newest first."""
    undelivered: list[Undelivered]

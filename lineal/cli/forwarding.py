"""Sends events to another OpenLineage server."""

import json
import os
from collections.abc import Callable
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from lineal.errors import InputError, StoreError

_TIMEOUT_SECONDS = 30
_REFUSES_THE_EVENT = (400, 413, 422)


def forward(events: list[dict[str, Any]], url: str, on_sent: Callable[[], None]) -> list[str]:
    """Return the names of the jobs and datasets whose events were refused. No redirect is followed."""
    connection, path = _connect(url)
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("OPENLINEAGE_API_KEY"):
        headers["Authorization"] = f"Bearer {key.strip()}"
    refused = []
    with closing(connection):
        for sent, event in enumerate(events):
            progress = f"after {sent:,} of {len(events):,} events"
            try:
                connection.request("POST", path, json.dumps(event).encode(), headers)
                answer = connection.getresponse()
                answer.read()
            except (OSError, HTTPException, ValueError) as error:
                cause = getattr(error, "strerror", None) or type(error).__name__
                raise StoreError(f"Lost {connection.host} {progress} ({cause}). Check --to.") from None
            if answer.status in _REFUSES_THE_EVENT:
                refused.append((event.get("job") or event["dataset"])["name"])
            elif answer.status >= 300:
                remedy = "Check OPENLINEAGE_API_KEY." if answer.status in (401, 403) else "Check --to."
                raise StoreError(f"{connection.host} answered {answer.status} {progress}. {remedy}")
            on_sent()
    return refused


def _connect(url: str) -> tuple[HTTPConnection, str]:
    try:
        address = urlsplit(url)
        kind = {"http": HTTPConnection, "https": HTTPSConnection}.get(address.scheme)
        if not (kind and address.hostname) or address.username:
            raise ValueError
        connection = kind(address.hostname, address.port, timeout=_TIMEOUT_SECONDS)
    except (ValueError, HTTPException):
        raise InputError("--to must be like https://catalog.example, with no login in it.") from None
    path = address.path.rstrip("/")
    path = path if path.endswith("/lineage") else f"{path}/api/v1/lineage"
    return connection, f"{path}?{address.query}" if address.query else path

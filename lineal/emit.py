"""Hands an observation to the inbox. Standard library only, since it runs inside tasks and dbt."""

import fcntl
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from lineal.errors import StoreError
from lineal.model.observation import Observation
from lineal.settings import Settings

Result = TypeVar("Result")

TRY_MARK = ".try"
EVENTS_MARK = ".events"
"""In the name of a file that holds OpenLineage events instead of an observation."""


def deliver(observation: Observation, settings: Settings) -> None:
    """Hand the observation to the API, or else to the inbox, durably and within the deadline.

    Raises `StoreError` with a message fit for one log line; the capture boundary logs it and carries on.
    """
    if not settings.api_url:
        deliver_locally(observation, settings)
        return
    from lineal.spool import send_or_spool

    observation.environment = observation.environment or settings.env
    send_or_spool(encode(observation), settings)


def deliver_locally(observation: Observation, settings: Settings) -> None:
    observation.environment = observation.environment or settings.env
    payload, path = encode(observation), settings.inbox / f"{new_name()}.json"
    try:
        within_deadline(settings.deadline, lambda: write_private(path, payload))
    except OSError as error:
        raise StoreError(
            f"cannot write to {settings.inbox} ({error.strerror or error}). Run `lineal doctor` on this host."
        ) from error


def new_name() -> str:
    return f"{time.time_ns()}-{os.urandom(4).hex()}"


def encode(observation: Observation) -> bytes:
    return json.dumps(observation, default=_given_fields, separators=(",", ":")).encode()


def within_deadline(seconds: float, work: Callable[[], Result]) -> Result:
    """Return the result of `work`, or abandon it on a daemon thread and raise `TimeoutError`."""
    results: list[Result] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, name="lineal", daemon=True)
    thread.start()
    thread.join(seconds)
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError(f"no answer within {seconds:g} s")
    return results[0]


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read, and that appears whole or not at all."""
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        raise


@contextmanager
def inbox_lock(settings: Settings, wait: bool) -> Iterator[bool]:
    """Whether this process alone may take files out. The kernel releases the lock if its holder dies."""
    with (settings.home / "ingest.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def quarantine_file(settings: Settings, path: Path, reason: str) -> None:
    kept = settings.quarantine / path.name.replace(TRY_MARK, "")
    write_private(kept.with_suffix(".reason"), reason.encode())
    path.replace(kept)


def _given_fields(record: object) -> dict[str, Any]:
    # A None is kept only where the field has no default to stand in for it.
    defaults = type(record).__dict__
    return {name: value for name, value in vars(record).items() if value is not None or name not in defaults}

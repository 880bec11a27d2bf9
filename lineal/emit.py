"""Hands an observation to the inbox. Standard library only, since it runs inside tasks and dbt."""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from lineal.errors import InputError, StoreError
from lineal.model.observation import Observation
from lineal.settings import Settings

Result = TypeVar("Result")


def deliver(observation: Observation, settings: Settings) -> None:
    """Hand the observation to the API, or else to the inbox, durably and within the deadline.

    Raises `StoreError` with a message fit for one log line; the capture boundary logs it and carries on.
    """
    if not settings.url:
        deliver_locally(observation, settings)
        return
    from lineal.remote import call

    observation.environment = observation.environment or settings.env
    payload = encode(observation)
    try:
        within_deadline(settings.deadline, lambda: call(settings, "/observations", payload))
    except (TimeoutError, InputError) as error:
        raise StoreError(f"{settings.url} did not take it: {error}") from error


def deliver_locally(observation: Observation, settings: Settings) -> None:
    observation.environment = observation.environment or settings.env
    payload = encode(observation)
    name = f"{time.time_ns()}-{os.urandom(4).hex()}.json"
    try:
        within_deadline(settings.deadline, lambda: write_private(settings.inbox / name, payload))
    except OSError as error:
        raise StoreError(
            f"cannot write to {settings.inbox} ({error.strerror or error}). Run `lineal doctor` on this host."
        ) from error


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


def _given_fields(record: object) -> dict[str, Any]:
    # A None is kept only where the field has no default to stand in for it.
    defaults = type(record).__dict__
    return {name: value for name, value in vars(record).items() if value is not None or name not in defaults}

"""Sends observations to the API, and keeps in this host's inbox those that it cannot send yet.

Standard library only, since it runs inside tasks and dbt.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from lineal.emit import EVENTS_MARK, inbox_lock, new_name, quarantine_file, within_deadline, write_private
from lineal.errors import LinealError, StoreError
from lineal.remote import RefusedError, call
from lineal.settings import Settings

MOST_SPOOLED = 50_000
_SENDING_SHARE = 0.75
"""Of the deadline. The rest is kept for writing to the disk."""
_RESENDING_SHARE = 0.25
_PATIENT_SECONDS = 3600
_WRONG_CLOCK = 412


def send_or_spool(payload: bytes, settings: Settings) -> None:
    """Raises `StoreError`, saying what became of the observation, unless the API took it."""
    end = time.monotonic() + settings.deadline
    patience = settings.deadline * _SENDING_SHARE
    try:
        # The socket waits longer, so that a hang always gets the same words, which a task logs once.
        within_deadline(patience, lambda: _send_twice(payload, settings, settings.deadline))
    except (TimeoutError, LinealError) as error:
        fate = _spool(payload, settings, max(end - time.monotonic(), 0.01))
        raise StoreError(f"the API did not take it ({str(error).rstrip('.')}). {fate}") from error
    if next(settings.inbox.glob("*.json"), None):
        seconds = min(end - time.monotonic(), settings.deadline * _RESENDING_SHARE)
        with suppress(OSError, LinealError):
            within_deadline(seconds, lambda: _resend(settings, seconds))


def spooled(settings: Settings) -> list[Path]:
    return [path for path in settings.inbox.glob("*.json") if EVENTS_MARK not in path.name]


def resend_all(settings: Settings) -> int:
    try:
        return _resend(settings, _PATIENT_SECONDS) if spooled(settings) else 0
    except OSError as error:
        raise StoreError(
            f"Cannot work on {settings.inbox}: {error.strerror}. Run this as its owner."
        ) from None


def _resend(settings: Settings, seconds: float) -> int:
    """Send what waits for up to that long, and return how many were taken."""
    end, sent = time.monotonic() + seconds, 0
    with inbox_lock(settings, wait=False) as is_sole:
        for path in sorted(spooled(settings), key=os.path.getmtime) if is_sole else ():
            if (left := end - time.monotonic()) <= 0:
                break
            # One that is too large for the time left goes to the back, where it holds up no other.
            path.touch()
            try:
                _send(path.read_bytes(), settings, left)
            except RefusedError as error:
                if error.status in (404, _WRONG_CLOCK):
                    raise
                quarantine_file(settings, path, str(error))
            else:
                path.unlink()
                sent += 1
    return sent


def _send_twice(payload: bytes, settings: Settings, timeout: float) -> None:
    """A load balancer may pick a replica that has just died. Ingest ignores a repeat."""
    end = time.monotonic() + timeout
    try:
        _send(payload, settings, timeout)
    except StoreError:
        if (left := end - time.monotonic()) <= 0:
            raise
        _send(payload, settings, left)


def _send(payload: bytes, settings: Settings, timeout: float) -> None:
    def post(lag: int) -> None:
        call(settings, f"/observations?sent_at={time.time():.0f}&lag={lag}", payload, timeout=timeout)

    try:
        post(0)
    except RefusedError as error:
        if error.status != _WRONG_CLOCK or not str(error).isdecimal():
            raise
        post(round(int(str(error)) - time.time()))


def _spool(payload: bytes, settings: Settings, seconds: float) -> str:
    def write() -> str:
        if settings.inbox.is_dir() and len(os.listdir(settings.inbox)) >= MOST_SPOOLED:
            return f"It is lost, as {MOST_SPOOLED:,} wait in {settings.inbox} already."
        write_private(settings.inbox / f"{new_name()}.json", payload)
        return f"It waits in {settings.inbox} for the next task here, or for `lineal workers send`."

    try:
        return within_deadline(seconds, write)
    except OSError as error:
        return f"It is lost, as {settings.inbox} cannot be written ({error.strerror or error})."

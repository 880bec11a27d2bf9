"""Moves observations from the inbox into the store."""

import fcntl
import json
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from lineal.emit import write_private
from lineal.errors import InputError, StoreError
from lineal.ingest.parsing import MAX_OBSERVATION_BYTES, parse_observation
from lineal.ingest.writer import ingest
from lineal.settings import Settings
from lineal.store.database import Store

log = logging.getLogger(__name__)

_DEFAULT_STORE = "the SQLite store in this folder"
_TRY_MARK = ".try"
_MOST_TRIES = 3
_EVENTS_MARK = ".events"
_GROUP_BYTES = 16 << 20


@dataclass
class Drained:
    stored: int = 0
    quarantined: int = 0


def waiting(settings: Settings) -> list[Path]:
    """The inbox's observations, oldest first."""
    return sorted(settings.inbox.glob("*.json"))


def quarantined(settings: Settings) -> list[Path]:
    return sorted(settings.quarantine.glob("*.json"))


def other_owner(store: Store) -> str | None:
    """The store that the inbox belongs to, if that is not this one."""
    record = owner_record(store.settings)
    owner = record.read_text(encoding="utf-8") if record.exists() else None
    return owner if owner != _name_of(store) else None


def owner_record(settings: Settings) -> Path:
    return settings.home / "inbox-owner"


def leave_events(settings: Settings, events: list[dict[str, Any]], environment: str | None) -> None:
    """Returns once these checked OpenLineage events are durable."""
    path = settings.inbox / f"{time.time_ns()}-{os.urandom(4).hex()}{_EVENTS_MARK}.json"
    try:
        write_private(path, json.dumps([environment or settings.env, events]).encode())
    except OSError as error:
        raise StoreError(
            f"Cannot write to the inbox ({error.strerror}). Run `lineal doctor` there."
        ) from error


def drain(store: Store, *, wait: bool = True) -> Drained:
    """Ingest what is waiting. With `wait=False`, leave it to a process that is already at it."""
    drained = Drained()
    settings = store.settings
    try:
        if not waiting(settings) or other_owner(store):
            return drained
        with _sole_worker(settings, wait) as is_sole:
            if is_sole:
                claim_inbox(store)
                for paths in _in_groups(waiting(settings)):
                    _take(store, paths, drained)
    except OSError as error:
        raise StoreError(
            f"Cannot work on the inbox {settings.inbox}: {error.strerror}. "
            "Run Lineal as the user that owns it, on a disk with free space."
        ) from error
    return drained


def claim_inbox(store: Store) -> None:
    record = owner_record(store.settings)
    if not record.exists():
        write_private(record, _name_of(store).encode())


def _name_of(store: Store) -> str:
    # The default store goes without its path, since containers mount one home in different places.
    return _DEFAULT_STORE if Path(store.address) == store.settings.home / "lineal.db" else store.address


@contextmanager
def _sole_worker(settings: Settings, wait: bool) -> Iterator[bool]:
    # The kernel releases this lock the moment that its holder dies.
    with (settings.home / "ingest.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def _in_groups(paths: list[Path]) -> Iterator[list[Path]]:
    """Each observation alone, then OpenLineage events many at a time, unless they were tried before."""
    events = {path: path.stat().st_size for path in paths if path.stem.endswith(_EVENTS_MARK)}
    yield from ([path] for path in paths if path not in events)
    for _, group in groupby(
        zip(events, accumulate(events.values()), strict=True), lambda each: each[1] // _GROUP_BYTES
    ):
        yield [path for path, _ in group]


def _store(store: Store, paths: list[Path]) -> None:
    if _EVENTS_MARK not in paths[0].stem:
        ingest(store, parse_observation(paths[0].read_bytes()))
        return
    from lineal.ingest.events import ingest_events

    by_environment: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for path in paths:
        environment, events = json.loads(path.read_bytes())
        by_environment[environment] += events
    for environment, events in by_environment.items():
        ingest_events(store, events, environment)


def _take(store: Store, paths: list[Path], drained: Drained) -> None:
    # The name counts tries, so that a file that kills the process cannot block the inbox for ever.
    attempts = [path.rename(path.with_stem(path.stem + _TRY_MARK)) for path in paths]
    attempt = attempts[0]
    try:
        if attempt.stem.count(_TRY_MARK) > _MOST_TRIES:
            raise InputError(f"ingest was cut short {_MOST_TRIES} times while it read this")
        if attempt.stat().st_size > MAX_OBSERVATION_BYTES:
            raise InputError(f"larger than the limit of {MAX_OBSERVATION_BYTES >> 20} MB")
        _store(store, attempts)
    except (StoreError, KeyboardInterrupt):
        for attempt, path in zip(attempts, paths, strict=True):
            attempt.rename(path)
        raise
    except Exception as error:
        if len(attempts) > 1:
            for attempt in attempts:
                _take(store, [attempt], drained)
            return
        reason = str(error) if isinstance(error, InputError) else f"ingest failed with {type(error).__name__}"
        _quarantine(store.settings, attempt, reason)
        log.debug("Cause of the quarantine", exc_info=True)
        drained.quarantined += 1
    else:
        for attempt in attempts:
            attempt.unlink()
        drained.stored += len(attempts)


def _quarantine(settings: Settings, path: Path, reason: str) -> None:
    kept = settings.quarantine / path.name.replace(_TRY_MARK, "")
    write_private(kept.with_suffix(".reason"), reason.encode())
    os.replace(path, kept)
    log.warning("Lineal set aside the observation %s: %s", kept, reason)

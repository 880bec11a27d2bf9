"""Moves observations from the inbox into the store."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lineal.emit import EVENTS_MARK, write_private
from lineal.errors import InputError, StoreError, loggable
from lineal.garbage import collector_paused
from lineal.ingest.apart import LARGE_BYTES, CutShortError, failure_of, ingest_content
from lineal.ingest.parsing import MAX_OBSERVATION_BYTES, parse_observation
from lineal.ingest.queues import FolderQueue, Item, Queue, TableQueue, leave
from lineal.ingest.writer import ingest_all
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.location import recorded_owner

log = logging.getLogger(__name__)

_DEFAULT_STORE = "the SQLite store in this folder"
_MOST_TRIES = 3
_GROUP_BYTES = 16 << 20
_OBSERVATIONS_AT_ONCE = 500
_EVENT_FILES_AT_ONCE = 5000


@dataclass
class Drained:
    stored: int = 0
    quarantined: int = 0


def waiting(settings: Settings) -> list[Path]:
    """The inbox's observations, oldest first."""
    return sorted(settings.inbox.glob("*.json"))


def quarantined(settings: Settings) -> list[Path]:
    return sorted(settings.quarantine.glob("*.json"))


def queues_of(store: Store) -> list[Queue]:
    """All that this store takes reports from."""
    table: list[Queue] = [] if store.is_sqlite else [TableQueue(store)]
    return table if other_owner(store) else [*table, FolderQueue(store.settings)]


def leave_events(store: Store, events: list[dict[str, Any]], environment: str | None) -> None:
    """The events must have been checked."""
    leave(store, json.dumps([environment or store.settings.env, events]).encode(), EVENTS_MARK)


def other_owner(store: Store) -> str | None:
    """The store that the inbox belongs to, if that is not this one."""
    owner = recorded_owner(store.settings)
    # A command that ran without Airflow's settings must not keep Airflow's own store from its inbox.
    gives_way = owner == _DEFAULT_STORE and store.settings.schema
    return None if owner == _name_of(store) or gives_way else owner


def claim_inbox(store: Store) -> None:
    if recorded_owner(store.settings) != _name_of(store) and not other_owner(store):
        write_private(store.settings.inbox_owner, _name_of(store).encode())


def drain(store: Store, *, wait: bool = True) -> Drained:
    """Ingest what is waiting. With `wait=False`, leave it to a process that is already at it."""
    drained = Drained()
    try:
        for queue in queues_of(store):
            if queue.waiting():
                _drain_queue(store, queue, wait, drained)
    except OSError as error:
        raise StoreError(
            f"Cannot work on the inbox {store.settings.inbox}: {error.strerror}. "
            "Run Lineal as the user that owns it, on a disk with free space."
        ) from error
    return drained


def _drain_queue(store: Store, queue: Queue, wait: bool, drained: Drained) -> None:
    with queue.sole_worker(wait) as is_sole:
        if is_sole:
            if isinstance(queue, FolderQueue):
                claim_inbox(store)
            for items in _in_groups(queue.waiting()):
                _take(store, queue, items, drained)


def _name_of(store: Store) -> str:
    # The default store goes without its path, since containers mount one home in different places.
    return _DEFAULT_STORE if Path(store.address) == store.settings.default_store else store.address


def _in_groups(items: list[Item]) -> Iterator[list[Item]]:
    """Observations, then OpenLineage events, many at a time. One that is large or was tried goes alone."""
    for are_events, most in ((False, _OBSERVATIONS_AT_ONCE), (True, _EVENT_FILES_AT_ONCE)):
        group: list[Item] = []
        size = 0
        for item in (each for each in items if each.name.endswith(EVENTS_MARK) == are_events):
            if item.tries or item.size >= LARGE_BYTES:
                yield [item]
                continue
            group.append(item)
            size += item.size
            if len(group) == most or size >= _GROUP_BYTES:
                yield group
                group, size = [], 0
        if group:
            yield group


def _store(store: Store, queue: Queue, items: list[Item]) -> None:
    if items[0].tries > _MOST_TRIES:
        raise InputError(f"ingest was cut short {_MOST_TRIES} times while it read this")
    if items[0].size > MAX_OBSERVATION_BYTES:
        raise InputError(f"larger than the limit of {MAX_OBSERVATION_BYTES >> 20} MB")
    contents = queue.read(items)
    if items[0].name.endswith(EVENTS_MARK):
        _store_events(store, contents)
    elif len(contents) == 1:
        ingest_content(store, contents[0])
    else:
        with collector_paused():
            ingest_all(store, list(map(parse_observation, contents)))


def _store_events(store: Store, contents: list[bytes]) -> None:
    from lineal.ingest.events import ingest_events

    by_environment: dict[str | None, list[dict[str, Any]]] = defaultdict(list)
    for environment, events in map(json.loads, contents):
        by_environment[environment] += events
    for environment, events in by_environment.items():
        ingest_events(store, events, environment)


def _take(store: Store, queue: Queue, items: list[Item], drained: Drained) -> None:
    # Tries are counted beforehand, so that a report that kills the process cannot block the rest for ever.
    queue.count_try(items, 1)
    parts = [items]
    try:
        while parts:
            parts[-1:] = _try(store, queue, parts[-1], drained)
    except (StoreError, KeyboardInterrupt):
        queue.count_try([item for part in parts for item in part], -1)
        raise


def _try(store: Store, queue: Queue, items: list[Item], drained: Drained) -> list[list[Item]]:
    """Return the halves to try instead, the older last, if a bad report is among several."""
    try:
        _store(store, queue, items)
    except CutShortError as error:
        log.warning("Lineal will try the observation %s again. %s", items[0].name, error)
    except StoreError:
        raise
    except Exception as error:
        if half := len(items) // 2:
            return [items[half:], items[:half]]
        name, reason = items[0].name, failure_of(error)
        queue.set_aside(items[0], reason)
        log.warning("Lineal set aside the observation %s: %s. See `lineal quarantine`.", name, reason)
        log.debug("Cause of the quarantine: %s", loggable(error))
        drained.quarantined += 1
    else:
        queue.remove(items)
        drained.stored += len(items)
    return []

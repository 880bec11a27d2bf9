"""Remembers what OpenLineage events have said, so that the next ones can add to it."""

import json
import time
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from lineal.ingest.literals import Mask
from lineal.model.observation import TaskTry
from lineal.sources.openlineage.events import Event
from lineal.sources.openlineage.jobs import own_task
from lineal.sources.openlineage.merging import FINAL_TYPES, merged, parent_of, run_key
from lineal.sources.openlineage.sql import with_masked_sql
from lineal.store import bulk
from lineal.store.ids import id_of, to_json
from lineal.store.tables import event_records

_KEPT_ENDED = 3 * 86400
_KEPT_RUNNING = 40 * 86400
_MOST_ANCESTORS = 10


def load_records(connection: Connection, ids: Collection[int]) -> dict[int, Event]:
    return {
        key: json.loads(row.content) for key, row in bulk.fetch_by_id(connection, event_records, ids).items()
    }


class RunRecords:
    def __init__(self, connection: Connection, environment: str, mask: Mask) -> None:
        self._connection = connection
        self._environment = environment
        self._mask = mask
        self._runs: dict[int, Event] = {}

    def add(self, pieces: Iterable[Event]) -> list[tuple[Event | None, Event]]:
        """Return each run that has to be reported, as it stood before and as it stands now."""
        keyed = [(key, piece) for piece in pieces if (key := self._id(piece))]
        before = load_records(self._connection, {key for key, _ in keyed})
        now = dict(before)
        for key, piece in keyed:
            now[key] = merged(now.get(key), piece)
        children = self._descendants(now.keys() - before.keys())
        self._save(now)
        self._runs = children | now
        self._load_ancestors()
        return [(before.get(key), run) for key, run in (children | now).items()]

    def launcher(self, run: Event) -> TaskTry | None:
        """The Airflow task among the run's ancestors."""
        for _ in range(_MOST_ANCESTORS):
            parent = self._runs.get(self._parent_id(run) or 0)
            if parent is None:
                break
            if task := own_task(parent):
                return task
            run = parent
        return None

    def _id(self, event: Event) -> int | None:
        key = run_key(event)
        return id_of("run", self._environment, *key) if key else None

    def _parent_id(self, run: Event) -> int | None:
        return self._id(dict(parent_of(run)))

    def _descendants(self, ids: set[int]) -> dict[int, Event]:
        """Runs that were reported before their parents, and may now turn out to belong to a DAG."""
        found: dict[int, Event] = {}
        query = select(event_records.c.id, event_records.c.content)
        while ids:
            rows = bulk.fetch(self._connection, query, event_records.c.parent_id, ids)
            ids = {row.id for row in rows} - found.keys()
            found |= {row.id: json.loads(row.content) for row in rows}
        return found

    def _load_ancestors(self) -> None:
        found = self._runs
        while found:
            parents = {key for run in found.values() if (key := self._parent_id(run))}
            found = load_records(self._connection, parents - self._runs.keys())
            self._runs |= found

    def _save(self, runs: dict[int, Event]) -> None:
        now = time.time()
        self._connection.execute(event_records.delete().where(event_records.c.kept_until < now))
        rows = [
            (
                key,
                self._parent_id(run),
                now + (_KEPT_ENDED if run.get("eventType") in FINAL_TYPES else _KEPT_RUNNING),
                to_json(with_masked_sql(run, self._mask)),
            )
            for key, run in runs.items()
        ]
        bulk.upsert(self._connection, event_records, rows)

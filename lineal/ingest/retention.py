"""Prunes old runs, and the old facts that only repeat their neighbours.

Spans and schema versions are folded again from sightings and measurements when something arrives late,
so every fact at which a fold turned stays, and the folds come out as before.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

from lineal.ingest.inbox import queues_of
from lineal.ingest.queues import Item
from lineal.ingest.timeline import EXPIRY_RUNS
from lineal.store import bulk
from lineal.store.database import Store
from lineal.store.ids import NOTHING
from lineal.store.tables import measurements, runs, schema_versions, sightings, spans

DAY = 86400
QUARANTINE_DAYS = 30
"""What is in quarantine has not been masked."""
_OWNERS_AT_ONCE = 25
"""Jobs or datasets in one transaction, between which ingest goes on."""
_SIGNALS = ("rows_written", "loaded_at", "row_count", "profiles")

Chooser = Callable[[Connection, list[Any]], Iterator[Any]]
"""Picks what can go from the old rows of one job or dataset, which come in time order."""


def prune(store: Store, now: float | None = None) -> Counter[str]:
    """Return how many rows went, by table."""
    now = now or time.time()
    _discard_unmasked(store, now - QUARANTINE_DAYS * DAY)
    if not store.settings.retention_days:
        return Counter()
    before = now - store.settings.retention_days * DAY
    pruned = Counter(
        sightings=_thin(store, sightings.c.job_id, before, _repeated_sightings),
        measurements=_thin(store, measurements.c.dataset_id, before, _repeated_measurements),
    )
    pinned = _pinned_runs(store, before)
    pruned["runs"] = _thin(store, runs.c.job_id, before, lambda _, rows: _repeated_runs(rows, pinned))
    return pruned


def _discard_unmasked(store: Store, before: float) -> None:
    for queue in queues_of(store):
        for item in queue.quarantined():
            if (item.arrived_at or before) < before:
                queue.discard(item)
    # Left by a process that was killed while it wrote.
    for path in store.settings.inbox.glob("*.partial"):
        if (Item(path.stem).arrived_at or before) < before:
            path.unlink(missing_ok=True)


def _thin(store: Store, owner: Any, before: float, choose: Chooser) -> int:
    table, pruned = owner.table, 0
    with store.read() as connection:
        owners = connection.scalars(select(owner).where(table.c.at < before).distinct()).all()
    old = table.select().where(table.c.at < before).order_by(owner, table.c.at, *table.primary_key)
    for start in range(0, len(owners), _OWNERS_AT_ONCE):
        with store.write() as connection:
            rows = bulk.fetch(connection, old, owner, owners[start : start + _OWNERS_AT_ONCE])
            groups = groupby(rows, lambda row: getattr(row, owner.name))
            spare = [row for _, group in groups for row in choose(connection, list(group))]
            _delete(connection, table, spare)
        pruned += len(spare)
    return pruned


def _delete(connection: Connection, table: Table, rows: list[Any]) -> None:
    if rows:
        statement = table.delete().where(*(key == bindparam(key.name) for key in table.primary_key))
        names = [key.name for key in table.primary_key]
        connection.execute(statement, [{name: getattr(row, name) for name in names} for row in rows])


def _repeated_sightings(connection: Connection, rows: list[Any]) -> Iterator[Any]:
    # A streak's first few count the misses after which other claims expire.
    streaks = groupby(rows, lambda row: (row.reading_id, row.evidence, row.from_run))
    inner = [row for _, streak in streaks for row in [*streak][EXPIRY_RUNS:-1] if row.from_run]
    if inner:
        bounds = select(spans.c.valid_from, spans.c.valid_to).where(spans.c.job_id == rows[0].job_id)
        turns = {at for span in connection.execute(bounds) for at in span}
        yield from (row for row in inner if row.at not in turns)


def _repeated_measurements(_: Connection, rows: list[Any]) -> Iterator[Any]:
    streaks = groupby((row for row in rows if row.schema_id != NOTHING), lambda row: row.schema_id)
    kept = {row for _, streak in streaks for row in _ends([*streak])}
    for signal in _SIGNALS:
        kept.update([row for row in rows if getattr(row, signal) is not None][-1:])
    return (row for row in rows if row not in kept)


def _repeated_runs(rows: list[Any], pinned: set[int]) -> Iterator[Any]:
    """All but the first and last of each outcome of each version, which answers refer to."""
    alike: dict[tuple[Any, ...], list[Any]] = {}
    for row in rows:
        alike.setdefault((row.code_id, row.state, row.executed, row.dag_id), []).append(row)
    return (row for group in alike.values() for row in group[1:-1] if row.id not in pinned)


def _pinned_runs(store: Store, before: float) -> set[int]:
    measured = select(runs.c.id).join(measurements, measurements.c.run_id == runs.c.id)
    query = measured.where(runs.c.at < before).union(select(schema_versions.c.run_id))
    with store.read() as connection:
        return set(connection.scalars(query))


def _ends(rows: list[Any]) -> tuple[Any, Any]:
    return rows[0], rows[-1]

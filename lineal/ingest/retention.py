"""Prunes old runs, and the old facts that only repeat their neighbours.

Spans and schema versions are folded again from sightings and measurements when something arrives late,
so every fact at which a fold turned stays, and the folds come out as before.
"""

import json
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, select

from lineal.ingest.inbox import queues_of
from lineal.ingest.queues import Item
from lineal.ingest.timeline import EXPIRY_RUNS, EXPIRY_SECONDS
from lineal.store import bulk
from lineal.store.alert_tables import alert_messages, alerts
from lineal.store.database import Store
from lineal.store.ids import NOTHING
from lineal.store.tables import (
    jobs,
    listings,
    measurements,
    member_sets,
    runs,
    schema_versions,
    sightings,
    spans,
)

DAY = 86400
QUARANTINE_DAYS = 30
"""What is in quarantine has not been masked."""
_OWNERS_AT_ONCE = 25
"""Jobs or datasets in one transaction, between which ingest goes on."""
_SIGNALS = ("rows_written", "loaded_at", "row_count", "profiles")

Chooser = Callable[[Connection, list[Any]], Iterator[Any]]
"""Picks what can go from the old rows of one job, scope or dataset, which come in time order."""


def prune(store: Store, now: float | None = None) -> Counter[str]:
    """Return how many rows went, by table."""
    now = now or time.time()
    _discard_unmasked(store, now - QUARANTINE_DAYS * DAY)
    if not store.settings.retention_days:
        return Counter()
    before = now - store.settings.retention_days * DAY
    pruned = Counter(
        sightings=_thin(store, sightings.c.job_id, before, _repeated_sightings),
        listings=_thin(store, listings.c.scope_id, before, _repeated_listings),
        measurements=_thin(store, measurements.c.dataset_id, before, _repeated_measurements),
        alerts=_discard_alerts(store, before),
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


def _discard_alerts(store: Store, before: float) -> int:
    """The drift that they told of stays."""
    settled = alert_messages.c.created_at < before, alert_messages.c.due_at.is_(None)
    with store.write() as connection:
        connection.execute(alert_messages.delete().where(*settled))
        return connection.execute(alerts.delete().where(alerts.c.at < before)).rowcount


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
            bulk.delete_rows(connection, table, spare)
        pruned += len(spare)
    return pruned


def _repeated_sightings(connection: Connection, rows: list[Any]) -> Iterator[Any]:
    bounds = select(spans.c.valid_from, spans.c.valid_to).where(spans.c.job_id == rows[0].job_id)
    turns = {at for span in connection.execute(bounds) for at in span if at is not None}
    kept = {row for row in rows if row.at in turns}
    for _, streak in groupby(_without_alternation(rows, sorted(turns)), _story):
        alike = [*streak]
        # A streak's first few count the misses after which other claims expire.
        kept.update(alike[:EXPIRY_RUNS], alike[-1:])
    return (row for row in rows if row not in kept)


def _without_alternation(rows: list[Any], turns: list[float]) -> list[Any]:
    """Stories that take turns each keep their ends in every period, or one would expire the others."""
    kept: set[Any] = set()
    # A scan and a run overrule each other without a turn to show for it.
    for _, between_turns in groupby(rows, lambda row: (bisect_left(turns, row.at), row.from_run)):
        stretch = [*between_turns]
        periods = _grouped(stretch, lambda row: (_story(row), row.at // EXPIRY_SECONDS))
        kept.update(row for period in periods for row in _ends(period))
        # These count the misses for a claim that expires at the turn.
        kept.update(row for alike in _grouped(stretch, _story) for row in alike[-EXPIRY_RUNS:])
    return [row for row in rows if row in kept]


def _story(sighting: Any) -> tuple[int, str, bool]:
    return sighting.reading_id, sighting.evidence, sighting.from_run


def _repeated_listings(connection: Connection, rows: list[Any]) -> Iterator[Any]:
    kept: set[Any] = set()
    times = [row.at for row in rows]
    job_ids = set(connection.scalars(select(jobs.c.id).where(jobs.c.scope_id == rows[0].scope_id)))
    for member_set, listed in groupby(rows, lambda row: row.member_set_id):
        first, last = _ends([*listed])
        kept.update((first, last))
        members = connection.execute(select(member_sets.c.job_ids).filter_by(id=member_set)).scalar_one()
        # An unlisted job that runs all the same is retired again by the next listing.
        seen = select(sightings.c.at).where(sightings.c.at.between(first.at, last.at))
        unlisted = bulk.fetch(connection, seen, sightings.c.job_id, job_ids - set(json.loads(members)))
        kept.update(rows[bisect_left(times, row.at)] for row in unlisted)
    return (row for row in rows if row not in kept)


def _repeated_measurements(_: Connection, rows: list[Any]) -> Iterator[Any]:
    streaks = groupby((row for row in rows if row.schema_id != NOTHING), lambda row: row.schema_id)
    kept = {row for _, streak in streaks for row in _ends([*streak])}
    for signal in _SIGNALS:
        kept.update([row for row in rows if getattr(row, signal) is not None][-1:])
    return (row for row in rows if row not in kept)


def _repeated_runs(rows: list[Any], pinned: set[int]) -> Iterator[Any]:
    """All but the first and last of each outcome of each version, which answers refer to."""
    alike = _grouped(rows, lambda row: (row.code_id, row.state, row.executed, row.dag_id))
    return (row for group in alike for row in group[1:-1] if row.id not in pinned)


def _pinned_runs(store: Store, before: float) -> set[int]:
    measured = select(runs.c.id).join(measurements, measurements.c.run_id == runs.c.id)
    query = measured.where(runs.c.at < before).union(select(schema_versions.c.run_id))
    with store.read() as connection:
        return set(connection.scalars(query))


def _grouped(rows: list[Any], key: Callable[[Any], Hashable]) -> Iterable[list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups.values()


def _ends(rows: list[Any]) -> tuple[Any, Any]:
    return rows[0], rows[-1]

"""Schema changes, each pinned on the run where it first showed."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from sqlalchemy import func, select

from lineal.analysis.facts import describe
from lineal.analysis.lens import Lens, moment
from lineal.analysis.schema_changes import ColumnChange, compare
from lineal.analysis.walk import Place, walk
from lineal.model import identity
from lineal.model.results import Consumer, DriftEvent
from lineal.store import bulk
from lineal.store.ids import column_id, public_id
from lineal.store.schema_history import Version, load_versions
from lineal.store.tables import column_edges, columns, datasets, jobs, runs, schema_versions, spans

_MOST_DOWNSTREAM = 500
_OPPOSITES = {"added": "removed", "removed": "added", "renamed": "renamed", "retyped": "retyped"}


@dataclass
class Drift:
    dataset_id: int
    change: ColumnChange
    previous: Version
    version: Version
    reverts: float | None = None
    reverted_at: float | None = None


def drift_events(
    lens: Lens,
    dataset_ids: Collection[int] | None = None,
    *,
    limit: int | None = None,
    downstream: bool = True,
) -> list[DriftEvent]:
    """The changes to these datasets, or to all, newest first."""
    if dataset_ids is None:
        repeated = (
            select(schema_versions.c.dataset_id)
            .group_by(schema_versions.c.dataset_id)
            .having(func.count() > 1)
        )
        dataset_ids = lens.present(lens.connection.scalars(repeated).all())
    found = find_drift(lens, dataset_ids)
    names = bulk.fetch_by_id(lens.connection, datasets, {drift.dataset_id for drift in found})
    found = sorted(found, key=lambda drift: (-drift.version.since, names[drift.dataset_id].name))[:limit]
    pins = pinned_runs(lens, {drift.version.run_id for drift in found})
    events = []
    for drift in found:
        event = DriftEvent(
            dataset=names[drift.dataset_id].name,
            dataset_id=public_id(drift.dataset_id),
            at=moment(drift.version.since),
            reverts=moment(drift.reverts),
            reverted_at=moment(drift.reverted_at),
            **drift.change._asdict(),
            **pins[drift.version.run_id],
        )
        if downstream:
            event.downstream, event.downstream_truncated = _downstream(lens, drift)
        events.append(event)
    return events


def find_drift(lens: Lens, dataset_ids: Collection[int]) -> list[Drift]:
    histories = {
        key: each for key, each in load_versions(lens.connection, dataset_ids).items() if len(each) > 1
    }
    found = []
    for dataset_id, dataset in bulk.fetch_by_id(lens.connection, datasets, histories).items():
        dialect = identity.dialect_of(dataset.instance) or ""
        own = [
            Drift(dataset_id, change, previous, version)
            for previous, version in pairwise(histories[dataset_id])
            if lens.as_of is None or version.since <= lens.as_of
            for change in compare(
                previous.columns,
                version.columns,
                dialect,
                _RenameEvidence(lens, dataset_id, previous, version),
            )
        ]
        _pair_reverts(own)
        found += own
    return found


def pinned_runs(lens: Lens, run_ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """For each run, the fields that pin a change on it; empty ones if it is unknown or hidden."""
    fields = ("job", "run", "commit", "dag_id", "task_id", "dag_run_id")
    pins: dict[int, dict[str, Any]] = defaultdict(lambda: dict.fromkeys(fields))
    query = select(runs.c.id, runs.c.job_id, jobs.c.name, runs.c.name, *(runs.c[name] for name in fields[2:]))
    for row in lens.fetch(query.join(jobs, jobs.c.id == runs.c.job_id), runs.c.id, run_ids):
        if row.job_id not in lens.rights.hidden_jobs and row.dag_id not in lens.rights.hidden_dags:
            pins[row.id] = dict(zip(fields, row[2:], strict=True))
    return pins


def _pair_reverts(history: list[Drift]) -> None:
    standing: dict[tuple[str, str, str | None, str | None], Drift] = {}
    for drift in history:
        column, change, before, after = drift.change
        earlier_column = before if change == "renamed" and before else column
        if undone := standing.pop((earlier_column, _OPPOSITES[change], after, before), None):
            undone.reverted_at, drift.reverts = drift.version.since, undone.version.since
        else:
            standing[drift.change] = drift


@dataclass
class _RenameEvidence:
    """A lost column and a new one are the same if they are made from the same sources."""

    lens: Lens
    dataset_id: int
    previous: Version
    version: Version

    def __call__(self, old_name: str, new_name: str) -> bool | None:
        old, new = self._sources.get(old_name), self._sources.get(new_name)
        if not old or not new:
            return None
        if old == new:
            return True
        # Different sources say nothing if the old ones are gone too: they may have been renamed themselves.
        return False if old <= self._surviving_sources else None

    @cached_property
    def _sources(self) -> dict[str, set[tuple[int, str, str]]]:
        old, new = ({column.name for column in each.columns} for each in (self.previous, self.version))
        edges = column_edges.c
        query = select(
            edges.target_id, columns.c.dataset_id, columns.c.name, edges.subtype, spans.c.valid_from
        )
        query = (
            query.join(columns, columns.c.id == edges.source_id)
            .join(spans, spans.c.claim_id == edges.claim_id)
            .where(edges.relation == "direct", spans.c.valid_from <= self.version.last_seen)
            .order_by(spans.c.valid_from)
        )
        names = {column_id(self.dataset_id, name): name for name in old ^ new}
        latest: dict[str, tuple[float, set[tuple[int, str, str]]]] = {}
        for target, dataset_id, name, subtype, since in self.lens.fetch(query, edges.target_id, names):
            if names[target] not in latest or latest[names[target]][0] < since:
                latest[names[target]] = since, set()
            latest[names[target]][1].add((dataset_id, name, subtype))
        return {name: sources for name, (_, sources) in latest.items()}

    @cached_property
    def _surviving_sources(self) -> set[tuple[int, str, str]]:
        sources = set().union(*self._sources.values())
        versions = load_versions(self.lens.connection, {source[0] for source in sources})
        then = {
            dataset_id: {column.name for column in version.columns}
            for dataset_id, history in versions.items()
            for version in history
            if version.since <= self.version.since
        }
        return {source for source in sources if source[1] in then.get(source[0], ())}


def _downstream(lens: Lens, drift: Drift) -> tuple[list[Consumer], bool]:
    """What used the column before the change, and what uses it now."""
    column, change, before, _ = drift.change
    looks = [(lens, column)]
    if change != "added":
        old_name = before if change == "renamed" and before else column
        # The run that shows a change may already have replaced the lineage that used the column.
        moments = drift.previous.last_seen, math.nextafter(drift.version.since, 0)
        looks += [(view, old_name) for view in (*map(lens.at, moments), lens)]
    reached: dict[Place, int] = {}
    certain: set[int] = set()
    truncated = False
    for view, name in {(view.as_of, name): (view, name) for view, name in looks}.values():
        start = Place(column_id(drift.dataset_id, name), drift.dataset_id)
        walked = walk(
            view, [start], "downstream", relations=("direct", "indirect", "reference"), limit=_MOST_DOWNSTREAM
        )
        truncated |= walked.truncated
        certain |= {link.target.dataset_id for link in walked.links if link.kind != "table"}
        if change == "added" and not certain:
            # Nothing that was written before a column existed can depend on it.
            continue
        for place, hops in walked.hops.items():
            reached[place] = min(hops, reached.get(place, hops))
    return _consumers(
        lens, {p: h for p, h in reached.items() if p.dataset_id != drift.dataset_id}, certain
    ), truncated


def _consumers(lens: Lens, reached: dict[Place, int], certain: set[int]) -> list[Consumer]:
    by_dataset = defaultdict(list)
    for place in reached:
        by_dataset[place.dataset_id].append(place)
    facts = describe(lens, by_dataset.keys() - lens.hidden(by_dataset))
    named = bulk.fetch_by_id(lens.connection, columns, [place.id for place in reached if place.is_column])
    consumers = [
        Consumer(
            id=public_id(fact.id),
            name=fact.name,
            type=fact.type,
            hops=min(reached[place] for place in by_dataset[fact.id]),
            columns=sorted(named[place.id].name for place in by_dataset[fact.id] if place.is_column),
            certain=fact.id in certain,
        )
        for fact in facts.values()
    ]
    return sorted(consumers, key=lambda consumer: (consumer.hops, consumer.name))

"""Schema changes, each pinned on the run where it first showed."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sqlalchemy import func, select

from lineal.analysis.drift_reach import downstream_of
from lineal.analysis.lens import Lens, moment
from lineal.analysis.rename_evidence import RenameEvidence
from lineal.analysis.schema_changes import ColumnChange, compare
from lineal.model import identity
from lineal.model.results import DriftEvent
from lineal.store.ids import public_id
from lineal.store.keys import one_of
from lineal.store.schema_history import Version, load_versions
from lineal.store.tables import datasets, jobs, runs, schema_versions

_OPPOSITES = {"added": "removed", "removed": "added", "renamed": "renamed", "retyped": "retyped"}
_PINNED = ("job", "run", "commit", "dag_id", "task_id", "dag_run_id")
_PINS = (
    select(runs.c.id, runs.c.job_id, jobs.c.name, runs.c.name, *(runs.c[name] for name in _PINNED[2:]))
    .join(jobs, jobs.c.id == runs.c.job_id)
    .where(one_of(runs.c.id))
)
_CHANGED = (
    select(schema_versions.c.dataset_id).group_by(schema_versions.c.dataset_id).having(func.count() > 1)
)
_CHANGED_AMONG = datasets.select().where(
    datasets.c.id.in_(_CHANGED.where(one_of(schema_versions.c.dataset_id)))
)


@dataclass
class Drift:
    dataset_id: int
    name: str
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
        dataset_ids = lens.present(lens.run(_CHANGED).scalars().all())
    found = find_drift(lens, dataset_ids)
    found = sorted(found, key=lambda drift: (-drift.version.since, drift.name))[:limit]
    pins = pinned_runs(lens, {drift.version.run_id for drift in found})
    events = []
    for drift in found:
        event = DriftEvent(
            dataset=drift.name,
            dataset_id=public_id(drift.dataset_id),
            at=moment(drift.version.since),
            reverts=moment(drift.reverts),
            reverted_at=moment(drift.reverted_at),
            **drift.change._asdict(),
            **pins[drift.version.run_id],
        )
        if downstream:
            event.downstream, event.downstream_truncated = downstream_of(
                lens, drift.dataset_id, drift.change, drift.previous, drift.version
            )
        events.append(event)
    return events


def find_drift(lens: Lens, dataset_ids: Collection[int]) -> list[Drift]:
    changed = {dataset.id: dataset for dataset in lens.rows(_CHANGED_AMONG, dataset_ids)}
    histories = load_versions(lens.connection, changed) if changed else {}
    found = []
    for dataset_id, dataset in changed.items():
        dialect = identity.dialect_of(dataset.instance) or ""
        own = [
            Drift(dataset_id, dataset.name, change, previous, version)
            for previous, version in pairwise(histories[dataset_id])
            if lens.as_of is None or version.since <= lens.as_of
            for change in compare(
                previous.columns,
                version.columns,
                dialect,
                RenameEvidence(lens, dataset_id, previous, version),
            )
        ]
        _pair_reverts(own)
        found += own
    return found


def pinned_runs(lens: Lens, run_ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """For each run, the fields that pin a change on it; empty ones if it is unknown or hidden."""
    pins: dict[int, dict[str, Any]] = defaultdict(lambda: dict.fromkeys(_PINNED))
    for row in lens.rows(_PINS, run_ids):
        if row.job_id not in lens.rights.hidden_jobs and row.dag_id not in lens.rights.hidden_dags:
            pins[row.id] = dict(zip(_PINNED, row[2:], strict=True))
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

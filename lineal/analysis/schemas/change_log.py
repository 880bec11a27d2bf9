"""When datasets appeared, and when their columns and the code that writes them changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlalchemy import select

from lineal.analysis.drift import drift_events, pinned_runs
from lineal.analysis.lens import Lens, moment
from lineal.analysis.spreadsheet import to_csv
from lineal.model.schemas import LogEntry
from lineal.store import bulk
from lineal.store.ids import NOTHING
from lineal.store.schema_history import load_versions
from lineal.store.tables import claims, datasets, jobs, launches, runs, scopes, spans


def change_log(lens: Lens, dataset_ids: Collection[int], since: float | None) -> list[LogEntry]:
    """Newest first."""
    names = {key: row.name for key, row in bulk.fetch_by_id(lens.connection, datasets, dataset_ids).items()}
    drift = drift_events(lens, dataset_ids, downstream=False)
    entries = [
        *(LogEntry.model_validate(event, from_attributes=True) for event in drift),
        *_code_changes(lens, names),
        *_first_schemas(lens, names),
    ]
    start = since or 0
    entries = [entry for entry in entries if start <= entry.at.timestamp() <= lens.now]
    return sorted(entries, key=lambda entry: (-entry.at.timestamp(), entry.dataset))


def written_by(lens: Lens, dag_id: str) -> set[int]:
    """All that the DAG's tasks, or the jobs that they launch, have ever written."""
    own = select(jobs.c.id).join(scopes, scopes.c.id == jobs.c.scope_id).where(scopes.c.dag_id == dag_id)
    launched = select(launches.c.job_id).where(launches.c.dag_id == dag_id)
    query = select(claims.c.output_id).join(spans, spans.c.claim_id == claims.c.id)
    query = query.where(spans.c.environment == lens.environment, spans.c.job_id.in_(own.union(launched)))
    return set(lens.connection.scalars(query.distinct())) - {NOTHING}


def log_csv(entries: list[LogEntry]) -> str:
    rows = ({**dict(entry), "at": entry.at.isoformat(timespec="seconds")}.values() for entry in entries)
    return to_csv(list(LogEntry.model_fields), map(list, rows))


def _first_schemas(lens: Lens, names: dict[int, str]) -> Iterator[LogEntry]:
    first = {key: versions[0] for key, versions in load_versions(lens.connection, names).items()}
    pins = pinned_runs(lens, {version.run_id for version in first.values()})
    for key, version in first.items():
        yield LogEntry(
            at=moment(version.since),
            dataset=names[key],
            column=None,
            change="first seen",
            after=", ".join(column.name for column in version.columns),
            **pins[version.run_id],
        )


def _code_changes(lens: Lens, names: dict[int, str]) -> Iterator[LogEntry]:
    query = select(claims.c.output_id, spans.c.job_id, jobs.c.name, claims.c.code_id, spans.c.valid_from)
    query = query.join(spans, spans.c.claim_id == claims.c.id).join(jobs, jobs.c.id == spans.c.job_id)
    query = query.where(spans.c.environment == lens.environment, claims.c.code_id != NOTHING)
    latest: dict[tuple[int, int], int] = {}
    changes = []
    for row in lens.fetch(query.order_by(spans.c.valid_from), claims.c.output_id, names):
        if latest.get(row[:2], row.code_id) != row.code_id and row.job_id not in lens.rights.hidden_jobs:
            changes.append(row)
        latest[row[:2]] = row.code_id
    its_runs = defaultdict(list)
    query = select(runs.c.job_id, runs.c.code_id, runs.c.at, runs.c.id)
    for job_id, code_id, at, run_id in lens.fetch(query, runs.c.job_id, {row.job_id for row in changes}):
        its_runs[job_id, code_id].append((at, run_id))
    first_runs = [_nearest(its_runs[row.job_id, row.code_id], row.valid_from) for row in changes]
    pins = pinned_runs(lens, first_runs)
    for row, run_id in zip(changes, first_runs, strict=True):
        pin = pins[run_id] | {"job": row.name}
        yield LogEntry(
            at=moment(row.valid_from), dataset=names[row.output_id], column=None, change="code", **pin
        )


def _nearest(timed_runs: list[tuple[float, int]], at: float) -> int:
    return min(timed_runs, key=lambda run: abs(run[0] - at), default=(at, NOTHING))[1]

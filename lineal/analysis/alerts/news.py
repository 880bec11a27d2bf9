"""Finds the drift that is news: it reaches something downstream, or it undoes drift that did."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import exists, select

from lineal.analysis.drift import Drift, find_drift, pinned_runs
from lineal.analysis.impact import assess
from lineal.analysis.incidents.examination import spelled_change
from lineal.analysis.incidents.fallout import as_change
from lineal.analysis.lens import Lens, moment
from lineal.analysis.runs import last_runs
from lineal.analysis.tasks import current_tasks
from lineal.model.alerts import Alert
from lineal.model.impact import Affected, Unknown
from lineal.model.observation import PASSING_STATES
from lineal.model.results import DriftEvent
from lineal.store import bulk
from lineal.store.alert_tables import alerts, examined_versions
from lineal.store.ids import id_of, public_id
from lineal.store.tables import claims, datasets, runs, schema_versions, spans

QUIET_SECONDS = 60
"""A run's drift waits until the run has been still for this long, so that all of it makes one message."""
LONGEST_WAIT_SECONDS = 3600
_STALE_SECONDS = 7 * 86400
"""Drift older than this, from while alerts were off, is no longer news."""
VersionKey = tuple[int, float]


@dataclass
class News:
    examined: list[VersionKey]
    raised: dict[int, Alert] = field(default_factory=dict)
    resolved: dict[int, Alert] = field(default_factory=dict)


def find_news(lens: Lens, watching_since: float) -> News:
    news = News(_settled(lens, _unexamined(lens, max(watching_since, lens.now - _STALE_SECONDS))))
    fresh = set(news.examined)
    untold = []
    history = find_drift(lens, lens.present({dataset_id for dataset_id, _ in fresh}))
    told = _told(lens, history)
    for drift in history:
        if earlier := told.get(_id(lens, drift)):
            key, alert = earlier
            if (drift.dataset_id, drift.reverted_at) in fresh and not alert.event.reverted_at:
                alert.event.reverted_at = moment(drift.reverted_at)
                news.resolved[key] = alert
        elif (drift.dataset_id, drift.version.since) in fresh and not drift.reverted_at:
            untold.append(drift)
    news.raised = dict(_alerts(lens, untold))
    return news


def _id(lens: Lens, drift: Drift) -> int:
    return id_of("alert", lens.environment, drift.dataset_id, drift.version.since, *drift.change)


def _unexamined(lens: Lens, watching_since: float) -> list[Any]:
    version, earlier, examined = schema_versions.c, schema_versions.alias().c, examined_versions.c
    query = select(version.dataset_id, version.since, version.run_id).where(
        version.since > watching_since,
        exists().where(earlier.dataset_id == version.dataset_id, earlier.since < version.since),
        ~exists().where(
            examined.environment == lens.environment,
            examined.dataset_id == version.dataset_id,
            examined.since == version.since,
        ),
    )
    return list(lens.connection.execute(query))


def _settled(lens: Lens, versions: list[Any]) -> list[VersionKey]:
    pins = pinned_runs(lens, {version.run_id for version in versions})
    by_run = defaultdict(list)
    for dataset_id, since, run_id in versions:
        pin = pins[run_id]
        by_run[pin["dag_id"], pin["dag_run_id"] or pin["run"]].append((dataset_id, since))
    settled = []
    for (dag_id, run), keys in by_run.items():
        times = [since for _, since in keys]
        is_still = max(times) < lens.now - QUIET_SECONDS and not (dag_id and _is_busy(lens, dag_id, run))
        if is_still or min(times) < lens.now - LONGEST_WAIT_SECONDS:
            settled += keys
    return settled


def _is_busy(lens: Lens, dag_id: str, dag_run_id: str) -> bool:
    tasks = [task.id for task in current_tasks(lens, [dag_id])]
    return any(
        run.state in PASSING_STATES or run.reported_at > lens.now - QUIET_SECONDS
        for run in last_runs(lens, tasks, runs.c.dag_run_id == dag_run_id).values()
    )


def _told(lens: Lens, history: list[Drift]) -> dict[int, tuple[int, Alert]]:
    """The stored alerts and their ids, by their drift's id, which a late observation can change."""
    alike = defaultdict(list)
    for drift in history:
        alike[drift.dataset_id, *drift.change].append(drift)
    told = {}
    query = alerts.select().where(alerts.c.environment == lens.environment)
    for row in lens.fetch(query, alerts.c.dataset_id, {drift.dataset_id for drift in history}):
        alert = Alert.model_validate_json(row.content)
        event = alert.event
        same = alike[row.dataset_id, event.column, event.change, event.before, event.after]
        if earlier := [drift for drift in same if moment(drift.version.since) <= event.at]:
            told[_id(lens, earlier[-1])] = row.id, alert
    return told


def _alerts(lens: Lens, drifts: list[Drift]) -> Iterator[tuple[int, Alert]]:
    names = bulk.fetch_by_id(lens.connection, datasets, {drift.dataset_id for drift in drifts})
    pins = pinned_runs(lens, {drift.version.run_id for drift in drifts})
    dags = {task.name: task.dag_id for task in current_tasks(lens)} if drifts else {}
    for drift, reached in zip(drifts, _reach(lens, drifts), strict=True):
        affected = [entry for entry in reached if isinstance(entry, Affected)]
        if not _matters(drift, affected, reached):
            continue
        event = DriftEvent(
            dataset=names[drift.dataset_id].name,
            dataset_id=public_id(drift.dataset_id),
            at=moment(drift.version.since),
            **drift.change._asdict(),
            **pins[drift.version.run_id],
        )
        alert = Alert(
            event=event,
            text=f"{event.dataset}: {spelled_change(drift.change)}",
            affected=affected,
            unknown=[entry for entry in reached if isinstance(entry, Unknown)],
            dag_id=event.dag_id or next((dags[each.name] for each in reached if each.name in dags), None),
        )
        yield _id(lens, drift), alert


def _matters(drift: Drift, affected: list[Affected], reached: list[Affected | Unknown]) -> bool:
    is_addition = drift.change.change == "added"
    if drift.reverts:
        # Going back is news only to code that had come to rely on the change.
        return not is_addition and any(entry.effect == "breaks" for entry in affected)
    return bool(affected if is_addition else reached)


def _reach(lens: Lens, drifts: list[Drift]) -> list[list[Affected | Unknown]]:
    """What each change does to the lineage that held before it, which the change may since have cut."""
    by_time = defaultdict(list)
    for number, drift in enumerate(drifts):
        by_time[drift.previous.last_seen].append(as_change(drift, str(number)))
    reached: list[list[Affected | Unknown]] = [[] for _ in drifts]
    edits = _last_edits(lens, min(by_time)) if by_time else {}
    for time, changes in by_time.items():
        impact = assess(lens.at(time), changes, skip_jobs=[job for job, at in edits.items() if at > time])
        entries: list[Affected | Unknown] = [*impact.affected, *impact.unknown]
        for entry in entries:
            for cause in entry.causes:
                reached[int(cause)].append(entry.model_copy(update={"causes": [], "path": []}))
    return reached


def _last_edits(lens: Lens, since: float) -> dict[int, float]:
    """The jobs whose code of that time has been replaced or retired, and when."""
    query = select(spans.c.job_id, claims.c.code_id).join_from(spans, claims, claims.c.id == spans.c.claim_id)
    closed = query.add_columns(spans.c.valid_to).where(spans.c.valid_to > since).order_by(spans.c.valid_to)
    ended = lens.connection.execute(closed).all()
    current = {*map(tuple, lens.fetch(query.where(lens.holds), spans.c.job_id, {row[0] for row in ended}))}
    return {job_id: at for job_id, code_id, at in ended if (job_id, code_id) not in current}

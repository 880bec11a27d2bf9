"""Backlog, lag and losses, for the health route, Airflow's metrics and `lineal doctor`."""

import time

from lineal.analysis.lens import Lens
from lineal.analysis.rights import Rights, Viewer, rights_of
from lineal.analysis.tasks import UNDELIVERED_REMEDY, current_tasks, ended_runs, undelivered
from lineal.ingest.inbox import other_owner, queues_of
from lineal.model.health import Backlog, Health
from lineal.store.database import Store

_MOST_LAG_SECONDS = 60
_TASKS_LISTED = 20


def health_of(store: Store, viewer: Viewer | None = None) -> Health:
    with store.read() as connection:
        rights = rights_of(viewer, connection) if viewer else Rights()
        tasks = undelivered_tasks(Lens(connection, store.settings.environment, rights))
    backlog = None if rights.hidden_dags else _backlog(store)
    remedies = []
    if backlog and backlog.lag_seconds > _MOST_LAG_SECONDS:
        remedies.append("Ingest is behind. See the API server's log, or run `lineal doctor` there.")
    if backlog and backlog.quarantined:
        remedies.append("Some observations were set aside. `lineal quarantine list` says why.")
    if other_owner(store):
        remedies.append("This server's inbox belongs to another store. Run `lineal doctor` there.")
    if tasks:
        remedies.append(f"Some tasks sent no lineage. {UNDELIVERED_REMEDY}")
    return Health(
        status="degraded" if remedies else "ok",
        store="airflow" if store.settings.schema else "sqlite" if store.is_sqlite else "postgresql",
        backlog=backlog,
        undelivered=len(tasks),
        undelivered_tasks=tasks[:_TASKS_LISTED],
        remedies=remedies,
    )


def undelivered_tasks(lens: Lens) -> list[str]:
    names = {task.id: task.name for task in current_tasks(lens)}
    return sorted(names[job] for job in undelivered(lens, ended_runs(lens, names)))


def _backlog(store: Store) -> Backlog:
    queues, now = queues_of(store), time.time()
    arrivals = [item.arrived_at or now for queue in queues for item in queue.waiting()]
    return Backlog(
        waiting=len(arrivals),
        lag_seconds=round(now - min([now, *arrivals]), 1),
        quarantined=sum(len(queue.quarantined()) for queue in queues),
    )

"""Which Airflow tasks run a job."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.store.tables import jobs, launches, scopes, timelines


class Task(NamedTuple):
    id: int
    name: str
    dag_id: str
    task_id: str


def current_tasks(lens: Lens, dag_ids: Collection[str] | None = None) -> list[Task]:
    """The tasks of these DAGs, or of all, that have not retired and that the viewer may see."""
    query = (
        select(jobs.c.id, jobs.c.name, scopes.c.dag_id, jobs.c.key)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .outerjoin(timelines, timelines.c.id == jobs.c.id)
        .where(scopes.c.environment == lens.environment, scopes.c.dag_id.is_not(None))
        .where(timelines.c.retired.is_not(True))
    )
    rows = lens.connection.execute(query) if dag_ids is None else lens.fetch(query, scopes.c.dag_id, dag_ids)
    return [Task(*row) for row in rows if row.id not in lens.rights.hidden_jobs]


def launching_tasks(lens: Lens, job_ids: Collection[int]) -> dict[int, list[Task]]:
    """For each job, such as a dbt model, the current tasks other than itself that have run it."""
    rows = lens.fetch(launches.select(), launches.c.job_id, job_ids)
    tasks = {(task.dag_id, task.task_id): task for task in current_tasks(lens, {row.dag_id for row in rows})}
    launchers = defaultdict(list)
    for job_id, dag_id, task_id in rows:
        if (task := tasks.get((dag_id, task_id))) and task.id != job_id:
            launchers[job_id].append(task)
    return dict(launchers)

"""Airflow's tasks: which there are, which run a job, and whose lineage is missing."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import select

from lineal.analysis.code_gaps import code_gaps
from lineal.analysis.lens import ENVIRONMENT, Lens, held
from lineal.analysis.runs import last_runs
from lineal.analysis.unreported_dbt import without_dbts_report
from lineal.model.observation import PASSING_STATES
from lineal.model.reasons import LAUNCHED_DBT
from lineal.store.ids import NOTHING
from lineal.store.keys import one_of
from lineal.store.tables import claims, jobs, launches, runs, scopes, spans, timelines

UNDELIVERED_REMEDY = (
    "See the task's log. If it ran on another host than the API server, run `lineal workers setup` once; "
    "`lineal workers send` on that host sends what waits there."
)
_SILENT_DBT = (
    "Its last try ran dbt, which sent no lineage. Unless dbt selected nothing, run `lineal doctor` in dbt's "
    "project and environment. dbt in a container of its own needs what `lineal workers setup` prints."
)
_DELIVERY_SECONDS = 30
"""The scheduler's word that a task ended can overtake the task's own."""

_TASKS = (
    select(jobs.c.id, jobs.c.name, scopes.c.dag_id, jobs.c.key)
    .join(scopes, scopes.c.id == jobs.c.scope_id)
    .outerjoin(timelines, timelines.c.id == jobs.c.id)
    .where(scopes.c.environment == ENVIRONMENT, scopes.c.dag_id.is_not(None))
    .where(timelines.c.retired.is_not(True))
)
_TASKS_OF_DAGS = _TASKS.where(one_of(scopes.c.dag_id))
_LAUNCHES = launches.select().where(one_of(launches.c.job_id))
_UNREAD = held(select(spans.c.job_id, claims.c.gap).select_from(claims), claims.c.id).where(
    one_of(spans.c.job_id), claims.c.output_id == NOTHING, claims.c.gap.startswith("unparsed")
)
_HAS_ENDED = runs.c.executed & runs.c.state.not_in(PASSING_STATES)


class Task(NamedTuple):
    id: int
    name: str
    dag_id: str
    task_id: str


def current_tasks(lens: Lens, dag_ids: Collection[str] | None = None) -> list[Task]:
    """The tasks of these DAGs, or of all, that have not retired and that the viewer may see."""
    rows = lens.run(_TASKS).all() if dag_ids is None else lens.rows(_TASKS_OF_DAGS, dag_ids)
    shown = {row[0] for row in rows} - lens.rights.hidden_jobs
    return [Task(*row) for row in rows if row[0] in shown]


def launching_tasks(lens: Lens, job_ids: Collection[int]) -> dict[int, list[Task]]:
    """For each job, such as a dbt model, the current tasks other than itself that have run it."""
    rows = lens.rows(_LAUNCHES, job_ids)
    tasks = {(task.dag_id, task.task_id): task for task in current_tasks(lens, {row.dag_id for row in rows})}
    launchers = defaultdict(list)
    for job_id, dag_id, task_id in rows:
        if (task := tasks.get((dag_id, task_id))) and task.id != job_id:
            launchers[job_id].append(task)
    return dict(launchers)


def ended_runs(lens: Lens, job_ids: Collection[int]) -> dict[int, Any]:
    """Each task's last try that ran and ended."""
    return last_runs(lens, job_ids, _HAS_ENDED)


def undelivered(lens: Lens, ended: dict[int, Any]) -> dict[int, str]:
    """For the tasks whose ended try still owes lineage, the reason and the remedy."""
    due = [
        run
        for run in ended.values()
        if run.state != "success" or run.reported_at < lens.now - _DELIVERY_SECONDS
    ]
    silent_dbt = without_dbts_report(lens, [run for run in due if run.gap == LAUNCHED_DBT])
    return dict.fromkeys(silent_dbt, _SILENT_DBT) | {
        run.job_id: f"Its last try ({run.state}) sent no lineage. {UNDELIVERED_REMEDY}"
        for run in due
        if not run.sent_lineage
    }


def task_gaps(lens: Lens, job_ids: Collection[int]) -> dict[int, str]:
    """Why a task's lineage is missing, in whole or in part."""
    reasons = code_gaps(lens, job_ids)
    for job_id, gap in lens.rows(_UNREAD, job_ids):
        reasons[job_id] = f"Some of its SQL could not be read ({gap})."
    ended = ended_runs(lens, job_ids)
    reasons |= {job_id: run.gap for job_id, run in ended.items() if run.gap and run.gap != LAUNCHED_DBT}
    return reasons | undelivered(lens, ended)

"""Describes Airflow's tasks, tries and DAG runs as observations."""

import time
from datetime import datetime
from typing import Any

from lineal.model.observation import (
    PASSING_STATES,
    DatasetReport,
    JobReport,
    Observation,
    Run,
    RunState,
    Scope,
    TaskTry,
)

RUN_STATES: dict[str, RunState] = {
    "running": "running",
    "deferred": "deferred",
    "up_for_reschedule": "deferred",
    "awaiting_input": "deferred",
    "success": "success",
    "failed": "failed",
    "skipped": "skipped",
    "upstream_failed": "upstream_failed",
}
"""Airflow's other states are those of a try that has not begun."""


def observation(
    dag_id: str,
    jobs: list[JobReport],
    datasets: list[DatasetReport] | None = None,
    members: list[str] | None = None,
) -> Observation:
    scope = Scope(key=f"airflow:{dag_id}", name=dag_id, dag_id=dag_id, members=members)
    return Observation("airflow", time.time(), scope, jobs, datasets or [])


def run_of(task_instance: Any, state: RunState, task: Any) -> Run:
    # In the database, the iterations of a loop share a column with map indexes.
    is_mapped = task is None or not is_stored(task_instance) or task.get_needs_expansion()
    index = task_instance.map_index
    map_index = index if is_mapped and index is not None and index >= 0 else None
    return Run(
        key=str(task_instance.id),
        state=state,
        name=task_instance.run_id,
        started_at=_seconds(task_instance.start_date),
        ended_at=None if state in PASSING_STATES else _seconds(task_instance.end_date),
        task=TaskTry(
            task_instance.dag_id,
            task_instance.task_id,
            task_instance.run_id,
            task_instance.try_number,
            map_index,
        ),
    )


def job_of(task_instance: Any, run: Run, task: Any) -> JobReport:
    return task_job(task_instance.dag_id, task_instance.task_id, task, run)


def task_job(dag_id: str, task_id: str, task: Any, run: Run | None = None) -> JobReport:
    """`task` is the operator, real or serialized. It is None when the DAG no longer has the task."""
    job = JobReport(key=task_id, name=f"{dag_id}.{task_id}", kind="task", run=run)
    if task is not None:
        job.operator = task.operator_name
        # "airflow" is what an operator is given when nobody is named.
        owners = (owner.strip() for owner in (task.owner or "").split(","))
        job.owners = [owner for owner in owners if owner not in ("", "airflow")]
        job.schedule = _schedule(task.dag) if task.dag else None
    return job


def is_stored(task_instance: Any) -> bool:
    """True for the database's row, which the scheduler and the API server have; False inside the task."""
    return hasattr(task_instance, "_sa_instance_state")


def _schedule(dag: Any) -> str | None:
    # A task's timetable has no summary. The scheduler supplies that when the DAG run ends.
    summary = getattr(dag.timetable, "summary", None) or getattr(dag.timetable, "expression", None)
    return "manual" if type(dag.timetable).__name__ == "NullTimetable" else summary


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None

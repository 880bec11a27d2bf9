"""Reports tries as Airflow's database has them. Runs in the scheduler and the API server, never in a task.

No listener hears of an empty operator, a task whose upstream failed or one that was killed on its last
try, so the end of each DAG run settles them all. It only reads, in the transaction that is under way.
"""

from typing import Any

from airflow import settings
from airflow.models.dag_version import DagVersion
from airflow.models.taskinstance import TaskInstance
from sqlalchemy import inspect, select
from sqlalchemy.orm import object_session

from airflow_plugin.reports import RUN_STATES, job_of, observation, run_of
from lineal.model.observation import JobReport, Observation, RunState


def ended_dag_run(dag_run: Any) -> Observation:
    # `airflow dags test` hands over a detached run, while it works in the thread's session.
    session = object_session(dag_run) or settings.get_session()()  # type: ignore[no-untyped-call]
    of_run = select(TaskInstance).where(
        TaskInstance.dag_id == dag_run.dag_id, TaskInstance.run_id == dag_run.run_id
    )
    tries = session.scalars(of_run.execution_options(include_all_attempts=True)).unique().all()
    dag = dag_run.dag
    tasks = dag.task_dict if dag else {}
    jobs = [
        _stored_try(each, RUN_STATES[each.state], tasks.get(each.task_id))
        for each in tries
        if each.state in RUN_STATES
    ]
    latest = DagVersion.get_latest_version(dag_run.dag_id, session=session)
    is_latest = latest is not None and any(each.dag_version_id == latest.id for each in tries)
    members = sorted(tasks) if is_latest and dag and not dag.partial else None
    return observation(dag_run.dag_id, jobs, members=members)


def changed_try(task_instance: Any, state: RunState, manual: bool) -> Observation:
    """A try whose state a person set, or that the scheduler found dead."""
    # Airflow 3.2 has already given the row the next try's id, though not yet in the database.
    (key,) = inspect(task_instance).identity or (task_instance.id,)
    job = _stored_try(task_instance, state, getattr(task_instance, "task", None), manual)
    if job.run:
        job.run.key = str(key)
    return observation(task_instance.dag_id, [job])


def _stored_try(task_instance: Any, state: RunState, task: Any, manual: bool = False) -> JobReport:
    run = run_of(task_instance, state, task)
    run.manual = manual
    run.executed = task_instance.pid is not None
    if object_session(task_instance) and (version := task_instance.dag_version):
        run.dag_version = str(version.version_number)
    return job_of(task_instance, run, task)

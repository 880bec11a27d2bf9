"""Airflow's listener hooks. Nothing that goes wrong below them reaches Airflow or another listener."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pluggy import HookimplMarker

from airflow_plugin.capture.task_capture import TaskCapture
from airflow_plugin.configuration import capture_settings
from airflow_plugin.reports import RUN_STATES, is_stored, job_of, observation, run_of
from lineal.emit import deliver
from lineal.errors import LinealError, loggable
from lineal.git import commit_of
from lineal.model.observation import JobReport, RunState

log = logging.getLogger(__name__)
# First, because a listener that raises skips those after it, and OpenLineage's runs SQL of its own.
hookimpl = HookimplMarker("airflow")(tryfirst=True)


class LinealListener:
    def __init__(self) -> None:
        # One process runs one try at a time, also under `airflow dags test`.
        self._running: tuple[Any, TaskCapture] | None = None
        self._last_complaint: tuple[str, str] | None = None

    @hookimpl
    def on_task_instance_running(self, task_instance: Any) -> None:
        with self._guard(task_instance):
            settings = capture_settings()
            capture = TaskCapture(task_instance, settings.deadline)
            self._running = task_instance, capture
            capture.start()
            deliver(observation(task_instance.dag_id, [_own_try(task_instance, "running")]), settings)

    @hookimpl
    def on_task_instance_success(self, previous_state: Any, task_instance: Any) -> None:
        self._ended(task_instance, "success", manual=previous_state is None)

    @hookimpl
    def on_task_instance_skipped(self, previous_state: Any, task_instance: Any) -> None:
        self._ended(task_instance, "skipped", manual=previous_state is None)

    @hookimpl
    def on_task_instance_failed(self, previous_state: Any, task_instance: Any, error: Any) -> None:
        kind = type(error).__name__ if isinstance(error, BaseException) else None
        self._ended(task_instance, "failed", manual=previous_state is None, error=kind)

    @hookimpl
    def before_stopping(self) -> None:
        """The only sign that a task deferred or was rescheduled."""
        if self._running:
            task_instance, _ = self._running
            self._ended(task_instance, RUN_STATES.get(task_instance.state, "deferred"))

    @hookimpl
    def on_dag_run_success(self, dag_run: Any) -> None:
        self._dag_run_ended(dag_run)

    @hookimpl
    def on_dag_run_failed(self, dag_run: Any) -> None:
        self._dag_run_ended(dag_run)

    def _ended(
        self, task_instance: Any, state: RunState, manual: bool = False, error: str | None = None
    ) -> None:
        with self._guard(task_instance):
            if is_stored(task_instance):
                from airflow_plugin.core_delivery import deliver_from_core
                from airflow_plugin.reconcile import changed_try

                deliver_from_core(changed_try(task_instance, state, manual))
                return
            running, self._running = self._running, None
            settings = capture_settings()
            is_followed = running and running[0].id == task_instance.id
            capture = running[1] if running and is_followed else TaskCapture(task_instance, settings.deadline)
            job = _own_try(task_instance, state, error)
            job.code, job.lineage, datasets = capture.finish(state)
            report = observation(task_instance.dag_id, [job], datasets)
            if state == "failed":
                # Marking a running task stops it, and it then fails. The mark must count as the later word.
                report.at = task_instance.start_date.timestamp()
            deliver(report, settings)

    def _dag_run_ended(self, dag_run: Any) -> None:
        with self._guard(dag_run):
            from airflow_plugin.core_delivery import deliver_from_core
            from airflow_plugin.reconcile import ended_dag_run

            deliver_from_core(ended_dag_run(dag_run))

    @contextmanager
    def _guard(self, subject: Any) -> Iterator[None]:
        """Turn any failure into one log line for each try or DAG run."""
        try:
            yield
        except Exception as error:
            is_foreseen = isinstance(error, LinealError)
            cause = (
                str(error) if is_foreseen else f"unexpected {type(error).__name__}. Debug logging has more."
            )
            if (complaint := (str(subject.id), cause)) != self._last_complaint:
                self._last_complaint = complaint
                log.warning("Lineal did not record this run of %s: %s", subject.dag_id, cause)
                log.debug("Lineal's traceback: %s", loggable(error))


def _own_try(task_instance: Any, state: RunState, error: str | None = None) -> JobReport:
    run = run_of(task_instance, state, task_instance.task)
    run.error = error
    # `airflow dags test` has no bundle, and a local folder has no version.
    bundle_version = getattr(getattr(task_instance, "bundle_instance", None), "version", None)
    run.commit = bundle_version or commit_of(Path(task_instance.task.dag.fileloc))
    return job_of(task_instance, run, task_instance.task)

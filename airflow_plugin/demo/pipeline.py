"""Runs a chain of DAGs through Airflow's REST API."""

from collections.abc import Callable, Sequence
from typing import Any

from airflow_plugin.demo.errors import DemoError
from airflow_plugin.demo.local_airflow import LocalAirflow


class Pipeline:
    """DAGs of which the first has a time schedule, and each later one follows by an asset."""

    def __init__(self, airflow: LocalAirflow, dag_ids: Sequence[str]) -> None:
        self._airflow = airflow
        self._dag_ids = dag_ids
        self._wait_until = airflow.processes.wait_until

    def wait_until_parsed(self) -> None:
        self._wait_until(lambda: set(self._dag_ids) <= self._parsed().keys(), "the DAGs to be parsed")

    def version(self, dag_id: str) -> int:
        return int(
            self._airflow.rest("GET", f"/dags/{dag_id}/details")["latest_dag_version"]["version_number"]
        )

    def reparse(self, dag_id: str, after_version: int) -> None:
        """Have Airflow read an edited DAG now, so that the next run belongs to its new version."""
        self._airflow.rest("PUT", f"/parseDagFile/{self._parsed()[dag_id]['file_token']}")
        self._wait_until(
            lambda: self._parsed() and self.version(dag_id) > after_version, f"a new version of {dag_id}"
        )

    def run(self, on_dag: Callable[[str], None] = lambda dag_id: None) -> dict[str, str]:
        """Run every DAG once, and return their run ids. `on_dag` hears which one is awaited."""
        earlier = {dag_id: len(self._runs(dag_id)) for dag_id in self._dag_ids}
        first = self._dag_ids[0]
        if earlier[first]:
            self._airflow.rest("POST", f"/dags/{first}/dagRuns", {"logical_date": None})
        else:
            # The schedule starts the first run. A paused DAG misses asset events, so go backwards.
            for dag_id in reversed(self._dag_ids):
                self._airflow.rest("PATCH", f"/dags/{dag_id}", {"is_paused": False})
        run_ids = {}
        for dag_id, position in earlier.items():
            on_dag(dag_id)
            run_ids[dag_id] = self._successful_run(dag_id, position)
        return run_ids

    def _parsed(self) -> dict[str, Any]:
        for error in self._airflow.rest("GET", "/importErrors")["import_errors"]:
            cause = error["stack_trace"].strip().splitlines()[-1]
            raise DemoError(f"{error['filename']} does not import ({cause}). See {self._airflow.logs}")
        return {dag["dag_id"]: dag for dag in self._airflow.rest("GET", "/dags")["dags"]}

    def _runs(self, dag_id: str) -> list[dict[str, Any]]:
        return list(self._airflow.rest("GET", f"/dags/{dag_id}/dagRuns?order_by=id")["dag_runs"])

    def _successful_run(self, dag_id: str, position: int) -> str:
        def has_ended() -> bool:
            return any(run["state"] in ("success", "failed") for run in self._runs(dag_id)[position:])

        self._wait_until(has_ended, f"a run of {dag_id}")
        run = self._runs(dag_id)[position]
        if run["state"] != "success":
            logs = self._airflow.logs / f"dag_id={dag_id}" / f"run_id={run['dag_run_id']}"
            raise DemoError(f"The DAG {dag_id} failed. See its tasks' logs in {logs}")
        return str(run["dag_run_id"])

"""A real Airflow on loopback that shares nothing with the user's own."""

import json
import os
import secrets
import socket
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx2

from airflow_plugin.demo.errors import DemoError
from airflow_plugin.demo.processes import Processes
from lineal.emit import write_private
from lineal.errors import InputError

HOST = "127.0.0.1"
_FOREIGN_VARIABLES = ("AIRFLOW", "LINEAL_", "DBT_", "OPENLINEAGE", "GIT_")
_AIRFLOW = (sys.executable, "-m", "airflow")
_SERVICES = {
    "api-server": (),
    # The log server would listen on every interface.
    "scheduler": ("--skip-serve-logs",),
    "dag-processor": (),
}
_SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    "AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
    # One task at a time, across DAGs: DuckDB admits one writing process.
    "AIRFLOW__CORE__PARALLELISM": "1",
    "AIRFLOW__DAG_PROCESSOR__PARSING_PROCESSES": "1",
    "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.3",
    # An ended task can hold its slot until its next heartbeat.
    "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
    "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "60",
    "AIRFLOW__OPENLINEAGE__DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "SCARF_NO_ANALYTICS": "true",
    "no_proxy": HOST,
    "NO_PROXY": HOST,
}


def available_port(port: int = 0) -> int:
    """The port, if nothing listens on it. 0 picks a free one."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise InputError(
                f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
            ) from None
        return int(probe.getsockname()[1])


class LocalAirflow:
    """An API server, a scheduler and a DAG processor, with Lineal's store in `folder/lineal`.

    `variables` adds to, or overrides, their environment. Call `stop`, also after `start` has failed.
    """

    user = "admin"

    def __init__(
        self, folder: Path, dags: Path, port: int = 0, variables: Mapping[str, str] | None = None
    ) -> None:
        self.folder = folder
        self.home = folder / "airflow"
        self.port = available_port(port)
        self.url = f"http://{HOST}:{self.port}"
        self.password = secrets.token_hex(8)
        self.lineal_home = folder / "lineal"
        self.logs = folder / "logs"
        self._passwords = self.home / "passwords.json"
        self.environment = self._environment(dags) | dict(variables or {})
        self.processes = Processes(self.logs, self.environment)
        self.client = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)
        """Logged in once `start` returns."""

    def create_database(self, *other_users: str) -> None:
        passwords = dict.fromkeys([self.user, *other_users], self.password)
        write_private(self._passwords, json.dumps(passwords).encode())
        self.processes.run("db-migrate", [*_AIRFLOW, "db", "migrate"])

    def start(self) -> None:
        """Start the services on the database that `create_database` made, and log in."""
        for service, options in _SERVICES.items():
            self.processes.start(service, [*_AIRFLOW, service, *options])
        self.log_in()

    def log_in(self) -> None:
        """Wait for the API server, then have `client` and `rest` act as `user`."""
        self.processes.wait_until(self._answers, "the API server")
        self.client.headers["Authorization"] = f"Bearer {self.token(self.user)}"

    def token(self, user: str) -> str:
        login = self._request("POST", "/auth/token", {"username": user, "password": self.password})
        return str(login["access_token"])

    def stop(self) -> None:
        self.processes.stop()
        self.client.close()

    def rest(self, method: str, path: str, body: object = None) -> Any:
        """Call Airflow's REST API. The path starts after `/api/v2`."""
        return self._request(method, f"/api/v2{path}", body)

    def _request(self, method: str, path: str, body: object) -> Any:
        try:
            response = self.client.request(method, path, json=body)
        except httpx2.TransportError as error:
            problem = repr(error)
        else:
            if response.is_success:
                return response.json()
            problem = f"status {response.status_code}"
        raise DemoError(f"{method} {path} failed ({problem}). See {self.logs / 'api-server.log'}")

    def _answers(self) -> bool:
        try:
            return self.client.get("/api/v2/version").is_success
        except httpx2.TransportError:
            return False

    def _environment(self, dags: Path) -> dict[str, str]:
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_VARIABLES)
        }
        return {
            **inherited,
            **_SETTINGS,
            # Tasks must find this environment's dbt, also when it was never activated.
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "LINEAL_HOME": str(self.lineal_home),
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__API__HOST": HOST,
            "AIRFLOW__API__PORT": str(self.port),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__CORE__DAGS_FOLDER": str(dags),
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(self._passwords),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(self.logs),
        }

"""A real Airflow on loopback: API server, scheduler and, if asked for, triggerer."""

import json
import os
import secrets
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil

from tests.support.postgres import free_port

PATIENCE = 300
"""Seconds after which a wait counts as a hang."""


class Airflow:
    """One installation. Everything lives under `folder`, and Lineal's data under `lineal_home`.

    `env` adds to or overrides the environment, as in `AIRFLOW_CONN_SHOP` or `AIRFLOW__CORE__PARALLELISM`.
    `users` maps names to roles of the simple auth manager; all have the same `password`.
    """

    def __init__(self, folder, dags, env=None, users=None, base_path=""):
        self.folder = Path(folder)
        self.home = self.folder / "airflow"
        self.lineal_home = self.folder / "lineal"
        self.users = users or {"admin": "admin"}
        self.password = secrets.token_hex(8)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}{base_path}"
        self.env = {**os.environ, **self._configuration(dags), **(env or {})}
        self.processes = {}
        self.client = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    def _configuration(self, dags):
        options = {
            "API__BASE_URL": self.url,
            "API__HOST": "127.0.0.1",
            "API__PORT": self.port,
            "API__WORKERS": 1,
            "API_AUTH__JWT_SECRET": secrets.token_hex(32),
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            "CORE__DAGS_FOLDER": dags,
            "CORE__DAGBAG_IMPORT_TIMEOUT": PATIENCE,
            "CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "CORE__LOAD_EXAMPLES": False,
            "CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": 0,
            "CORE__PARALLELISM": 2,
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": self.home / "passwords.json",
            "CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(
                f"{name}:{role}" for name, role in self.users.items()
            ),
            "COSMOS__ENABLE_TELEMETRY": False,
            "DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": PATIENCE,
            "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": 0.3,
            "WORKERS__MIN_HEARTBEAT_INTERVAL": 1,
        }
        return {
            "AIRFLOW_HOME": str(self.home),
            "LINEAL_HOME": str(self.lineal_home),
            "DO_NOT_TRACK": "1",
            **{f"AIRFLOW__{name}": str(value) for name, value in options.items()},
        }

    def install(self):
        """Create the database and parse the DAGs. Enough for `cli("dags", "test", ...)`."""
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "passwords.json").write_text(json.dumps(dict.fromkeys(self.users, self.password)))
        self.cli("db", "migrate")
        self.parse()

    def parse(self):
        """No DAG processor runs, so call this after editing a DAG."""
        self.cli("dags", "reserialize")

    def cli(self, *arguments, env=None, status=0):
        return self.command("airflow", *arguments, env=env, status=status)

    def lineal(self, *arguments):
        """Run `lineal` on this Airflow's store. With `--json` it returns the parsed output."""
        done = self.command("lineal", *arguments)
        return json.loads(done.stdout) if "--json" in arguments else done

    def command(self, *arguments, env=None, status=0):
        done = subprocess.run(
            list(map(str, arguments)),
            env={**self.env, **(env or {})},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stdout[-5000:] + done.stderr[-5000:]
        return done

    @contextmanager
    def component(self, name, env=None, arguments=None):
        """Run `api-server`, `scheduler`, `triggerer` or `arguments`, and leave no process behind."""
        # The log servers would listen on every interface.
        flags = [] if name == "api-server" else ["--skip-serve-logs"]
        with open(self.folder / f"{name}.log", "ab") as log:
            process = self.processes[name] = subprocess.Popen(
                ["airflow", *(arguments or [name, *flags])],
                env={**self.env, **(env or {})},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            _stop(self.processes.pop(name))

    def log_in(self):
        """Wait for the API server, then make `client` and `api` act as the first user."""

        def token():
            with suppress(httpx.TransportError):
                return self.token(next(iter(self.users)))

        self.client.headers["Authorization"] = f"Bearer {self.wait_until(token, 'the API server')}"

    def token(self, user):
        response = self.client.post("/auth/token", json={"username": user, "password": self.password})
        return response.raise_for_status().json()["access_token"]

    def api(self, method, path, **body):
        response = self.client.request(method, f"/api/v2{path}", json=body or None)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def trigger(self, dag_id, run_id=None, **conf):
        run_id = run_id or f"test_{secrets.token_hex(4)}"
        self.api("POST", f"/dags/{dag_id}/dagRuns", dag_run_id=run_id, logical_date=None, conf=conf)
        return run_id

    def wait(self, dag_id, run_id):
        """The final state of a DAG run."""

        def final_state():
            state = self.api("GET", run_path(dag_id, run_id))["state"]
            return state if state in ("success", "failed") else None

        return self.wait_until(final_state, f"the end of {dag_id} {run_id}")

    def run(self, dag_id, run_id=None, **conf):
        """Run a DAG that must succeed, and return the run's id."""
        run_id = self.trigger(dag_id, run_id, **conf)
        assert self.wait(dag_id, run_id) == "success", self.task_log(dag_id, run_id)[-8000:]
        return run_id

    def task_instances(self, dag_id, run_id):
        return self.api("GET", f"{run_path(dag_id, run_id)}/taskInstances")["task_instances"]

    def task_log(self, dag_id, run_id, task_id="*"):
        folder = self.home / "logs" / f"dag_id={dag_id}" / f"run_id={run_id}"
        return "".join(path.read_text() for path in sorted(folder.glob(f"task_id={task_id}/**/*.log")))

    def wait_until(self, condition, what):
        """The first true value of `condition()`. Fails at once if a component has died."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            for name, process in self.processes.items():
                assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-5000:]
            assert time.monotonic() < deadline, f"gave up waiting for {what}; see the logs in {self.folder}"
            time.sleep(0.4)
        return result


def run_path(dag_id, run_id):
    return f"/dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"


@contextmanager
def running_airflow(folder, dags, *, triggerer=False, **options):
    """A started `Airflow` that has parsed `dags`, with its first user logged in."""
    airflow = Airflow(folder, dags, **options)
    airflow.install()
    with ExitStack() as stack, airflow.client:
        for name in ("api-server", "scheduler", *(["triggerer"] if triggerer else [])):
            stack.enter_context(airflow.component(name))
        airflow.log_in()
        yield airflow


def _stop(process):
    # Tasks start sessions of their own, so the process group alone would miss them.
    family = []
    with suppress(psutil.NoSuchProcess):
        family = psutil.Process(process.pid).children(recursive=True)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()

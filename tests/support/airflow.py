"""The demo's Airflow for tests, which start only the components that they need and run DAGs by hand."""

import json
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from airflow_plugin.demo.local_airflow import LocalAirflow

PATIENCE = 300
"""Seconds after which a wait counts as a hang."""


class Airflow(LocalAirflow):
    """`env` adds to or overrides the environment, as in `AIRFLOW_CONN_SHOP` or `AIRFLOW__CORE__PARALLELISM`.

    `users` maps names to roles of the simple auth manager; all have the same `password`.
    """

    def __init__(self, folder, dags, env=None, users=None):
        self.users = users or {self.user: "admin"}
        self.user = next(iter(self.users))
        options = {
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            "CORE__DAGBAG_IMPORT_TIMEOUT": PATIENCE,
            "CORE__PARALLELISM": 2,
            "CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(map(":".join, self.users.items())),
            "COSMOS__ENABLE_TELEMETRY": False,
            "DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": PATIENCE,
            "OPENLINEAGE__DISABLED": False,
        }
        variables = {f"AIRFLOW__{name}": str(value) for name, value in options.items()}
        super().__init__(Path(folder), dags, variables=variables | (env or {}))
        self.wait_until = self.processes.wait_until

    def install(self):
        """Create the database and parse the DAGs. Enough for `cli("dags", "test", ...)`."""
        self.create_database(*self.users)
        self.parse()

    def parse(self):
        """No DAG processor runs, so call this after editing a DAG."""
        self.cli("dags", "reserialize")

    def cli(self, *arguments):
        return self.command("airflow", *arguments)

    def lineal(self, *arguments):
        """Run `lineal` on this Airflow's store. With `--json` it returns the parsed output."""
        done = self.command("lineal", *arguments)
        return json.loads(done.stdout) if "--json" in arguments else done

    def command(self, *arguments, env=None, status=0):
        done = subprocess.run(
            list(map(str, arguments)),
            env=self.environment | (env or {}),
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
        self.processes.start(name, ["airflow", *(arguments or [name, *flags])], env)
        try:
            yield
        finally:
            self.processes.stop(name)

    def api(self, method, path, **body):
        return self.rest(method, path, body or None)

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

    def task_log(self, dag_id, run_id, task_id="*"):
        folder = self.logs / f"dag_id={dag_id}" / f"run_id={run_id}"
        return "".join(path.read_text() for path in sorted(folder.glob(f"task_id={task_id}/**/*.log")))


def run_path(dag_id, run_id):
    return f"/dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"


@contextmanager
def running_airflow(folder, dags, env):
    """A started `Airflow` that has parsed `dags`, with its user logged in."""
    airflow = Airflow(folder, dags, env)
    airflow.install()
    with ExitStack() as stack, airflow.client:
        for name in ("api-server", "scheduler", "triggerer"):
            stack.enter_context(airflow.component(name))
        airflow.log_in()
        yield airflow

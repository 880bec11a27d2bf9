"""CeleryExecutor, Redis, PostgreSQL, two workers and two API servers, none of which share a Lineal folder.

It is outside the default suite. `make test-celery` runs it.
"""

import json
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.support.airflow import PATIENCE, Airflow
from tests.support.postgres import free_port

HERE = Path(__file__).parent
CONNECTION = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"
WORKERS = ("first", "second")
TABLES = """
    create table orders (id int, amount numeric, note text);
    create table staged (id int, amount numeric);
"""


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        yield f"redis://127.0.0.1:{port}/0"
        server.kill()


@pytest.fixture
def statsd():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(PATIENCE)
        yield listener


@pytest.fixture
def airflow(tmp_path, postgres, redis):
    with postgres.connect(postgres.create_database("warehouse")) as connection:
        connection.execute(TABLES)
    env = {
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__CELERY__BROKER_URL": redis,
        "AIRFLOW__CELERY__RESULT_BACKEND": redis,
        "AIRFLOW__CELERY__OPERATION_TIMEOUT": "60",
        CONNECTION: postgres.url(postgres.create_database(), "postgresql+psycopg2"),
        "AIRFLOW__LINEAL__DEADLINE": "15",
        "AIRFLOW_CONN_WAREHOUSE": postgres.url("warehouse", "postgres"),
        "PROJECT": str(shutil.copytree(HERE / "project", tmp_path / "project")),
        "WAREHOUSE_PORT": str(postgres.port),
    }
    installation = Airflow(tmp_path, HERE / "dags", env)
    installation.install()
    yield installation
    installation.stop()


class Hosts:
    """Starts components, each with folders of its own."""

    def __init__(self, airflow):
        self._airflow = airflow

    def variables(self, name):
        folder = self._airflow.folder / f"{name}-disk"
        own = {"LINEAL_HOME": str(folder)}
        no_database = {CONNECTION: f"sqlite:///{folder}.db", "AIRFLOW_HOME": f"{folder}-airflow"}
        return own | no_database if name in WORKERS else own

    def start(self, name, *arguments, **variables):
        self._airflow.processes.start(name, ["airflow", *arguments], self.variables(name) | variables)

    def start_worker(self, name, **variables):
        pid = self._airflow.folder / f"{name}-{free_port()}.pid"
        options = f"--queues {name} --concurrency 1 --celery-hostname {name} --skip-serve-logs --pid"
        self.start(name, "celery", "worker", *options.split(), str(pid), **variables)

    def spooled(self, name):
        return [*self._airflow.folder.glob(f"{name}-disk/inbox/*.json")]


def test_lineage_crosses_hosts(airflow, statsd, tmp_path):
    def get(server, path):
        with suppress(httpx2.TransportError):
            return airflow.client.get(f"{server}/lineal/api/v1{path}").json()

    def wait_for_undelivered(*tasks):
        airflow.wait_until(lambda: get(airflow.url, "/health")["undelivered_tasks"] == [*tasks], f"{tasks}")

    def set_up(*options):
        done = airflow.lineal("workers", "setup", replica, *options)
        return dict(line.split("=") for line in done.stdout.split()), done.stderr

    hosts, port = Hosts(airflow), free_port()
    replica = f"http://127.0.0.1:{port}"
    metrics = {"ON": "True", "HOST": "127.0.0.1", "PORT": str(statsd.getsockname()[1])}
    metrics = {f"AIRFLOW__METRICS__STATSD_{name}": value for name, value in metrics.items()}
    hosts.start("api-server", "api-server")
    hosts.start("replica", "api-server", "--port", str(port), **metrics)
    hosts.start("scheduler", "scheduler", "--skip-serve-logs")
    hosts.start_worker("first")
    airflow.log_in()
    assert airflow.wait_until(lambda: get(replica, "/health"), "the replica")["store"] == "airflow"
    while b"airflow.lineal.waiting:0|g" not in statsd.recv(4096):
        pass

    # With nothing set up, the task's lineage is stranded, and the tab says so.
    airflow.run("load")
    wait_for_undelivered("load.stage")
    assert "lineal workers setup" in json.dumps(get(airflow.url, "/dags/load/graph"))

    # After one command, the next task there sends it too.
    old, _ = set_up("--guard")
    airflow.processes.stop("first")
    hosts.start_worker("first", **old)
    airflow.run("load")
    wait_for_undelivered()
    airflow.wait_until(lambda: not hosts.spooled("first"), "the stranded reports")

    # The second worker has the rotated tokens, for its guard and for dbt, and the first is left behind.
    new, advice = set_up()
    airflow.command(*advice.partition("Then run: ")[2].split())
    hosts.start_worker("second", **new, AIRFLOW__LOGGING__LOGGING_LEVEL="DEBUG")
    log = airflow.task_log("transform", airflow.run("transform")) + (airflow.logs / "second.log").read_text()
    assert "AIRFLOW_CTX_LINEAL_TOKEN='***'" in log
    assert [name for name in ("TOKEN", "CI_TOKEN") if new[f"AIRFLOW__LINEAL__{name}"] in log] == []
    assert "revoked" in airflow.task_log("load", airflow.run("load"))
    wait_for_undelivered("load.stage")
    airflow.command("lineal", "workers", "send", env=hosts.variables("first") | new)
    airflow.wait_until(lambda: get(airflow.url, "/health")["status"] == "ok", "the last reports")

    trace = "/trace?name=doubled.twice"
    assert "orders.amount" in json.dumps(get(airflow.url, trace))
    assert "orders.amount" in airflow.lineal("trace", "doubled.twice").stdout
    assert get(replica, trace) == get(airflow.url, trace)
    assert not [*tmp_path.glob("*/lineal.db"), *hosts.spooled("*")]
    database = airflow.environment[CONNECTION].rpartition("/")[2]
    assert not any(database in str(each.environ()) for each in airflow.processes.family(*WORKERS))
    assert not any(database in path.read_text() for path in tmp_path.glob("*-disk-airflow/airflow.cfg"))

"""CeleryExecutor, Redis, PostgreSQL, two workers and two API servers, none of which share a Lineal folder.

It is outside the default suite. `make test-celery` runs it.
"""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from tests.support.airflow import PATIENCE, Airflow
from tests.support.postgres import free_port

HERE = Path(__file__).parent
TABLES = """
    create table orders (id int, amount numeric, note text);
    create table staged (id int, amount numeric);
"""


@pytest.fixture
def running():
    with ExitStack() as stack:
        yield stack.enter_context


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
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": postgres.url(
            postgres.create_database(), "postgresql+psycopg2"
        ),
        "AIRFLOW__LINEAL__DEADLINE": "15",
        "AIRFLOW_CONN_WAREHOUSE": postgres.url("warehouse", "postgres"),
        "PROJECT": str(shutil.copytree(HERE / "project", tmp_path / "project")),
        "WAREHOUSE_PORT": str(postgres.port),
    }
    installation = Airflow(tmp_path, HERE / "dags", env)
    installation.install()
    return installation


def test_lineage_crosses_hosts(airflow, statsd, running, tmp_path):
    def host(name):
        return {"LINEAL_HOME": str(tmp_path / f"{name}-disk")}

    def worker(queue, env):
        no_database = {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{tmp_path}/none.db"}
        options = [
            "-q",
            queue,
            "-c",
            "1",
            "-H",
            queue,
            "--pid",
            f"{tmp_path}/{queue}.pid",
            "--skip-serve-logs",
        ]
        running(airflow.component(queue, host(queue) | no_database | env, ["celery", "worker", *options]))
        return host(queue) | no_database

    def get(server, path):
        with suppress(httpx.TransportError):
            return airflow.client.get(f"{server}/lineal/api/v1{path}").json()

    port = free_port()
    replica = f"http://127.0.0.1:{port}"
    metrics = {"ON": "True", "HOST": "127.0.0.1", "PORT": str(statsd.getsockname()[1])}
    metrics = {f"AIRFLOW__METRICS__STATSD_{name}": value for name, value in metrics.items()}
    running(airflow.component("api-server", host("api")))
    running(airflow.component("replica", host("replica") | metrics, ["api-server", "--port", str(port)]))
    running(airflow.component("scheduler", host("scheduler")))
    first = worker("first", {})
    airflow.log_in()
    assert airflow.wait_until(lambda: get(replica, "/health"), "the replica")["store"] == "airflow"
    while b"airflow.lineal.waiting:0|g" not in statsd.recv(4096):
        pass

    # With nothing set up, the task's lineage is stranded, and the tab says so.
    airflow.run("load")
    stranded = airflow.wait_until(lambda: get(replica, "/health")["undelivered_tasks"], "the gap")
    assert stranded == ["load.stage"]
    assert "lineal workers setup" in json.dumps(get(airflow.url, "/dags/load/graph"))

    setup = dict(line.split("=") for line in airflow.lineal("workers", "setup", replica).stdout.split())
    worker("second", setup | {"AIRFLOW__LOGGING__LOGGING_LEVEL": "DEBUG"})
    airflow.command("lineal", "workers", "send", env=first | setup)
    log = airflow.task_log("transform", airflow.run("transform"))
    assert "AIRFLOW_CTX_LINEAL_TOKEN='***'" in log
    assert setup["AIRFLOW__LINEAL__TOKEN"] not in log + (tmp_path / "second.log").read_text()

    trace = "/trace?name=doubled.twice"
    airflow.wait_until(lambda: "orders" in json.dumps(get(airflow.url, trace)), "the lineage")
    assert "orders.amount" in airflow.lineal("trace", "doubled.twice").stdout
    airflow.wait_until(lambda: get(airflow.url, "/health")["status"] == "ok", "the last reports")
    assert get(replica, trace) == get(airflow.url, trace)
    assert not [*tmp_path.glob("*/lineal.db"), *tmp_path.glob("*-disk/inbox/*.json")]

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.location import located
from tests.operations.pipeline import history, picture, wait_until
from tests.support.observations import store_all
from tests.support.postgres import free_port, running_postgres


@pytest.fixture(scope="session")
def own_postgres():
    """Not the shared one, as tests crash it."""
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    with Store(Settings(home=tmp_path_factory.mktemp("undisturbed"))) as store:
        store_all(store, *history())
        return picture(store)


@pytest.fixture
def database(own_postgres):
    """Emptied for each test, which costs far less than a new one."""
    with own_postgres.connect() as connection:
        connection.execute("drop schema if exists lineal cascade")
    return "postgres"


@pytest.fixture
def airflow_database(own_postgres, database, home, monkeypatch):
    """This host is configured as one of an Airflow on PostgreSQL."""
    url = own_postgres.url(database, "postgresql+psycopg2")
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", url)
    return url


@pytest.fixture
def shared_store(airflow_database):
    with Store(located(Settings.load())) as store:
        yield store


@pytest.fixture(params=["store", "shared_store"])
def either_store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def start_servers(airflow_database, tmp_path):
    """Starts replicas together, each with an empty folder like a new container's. Gives (process, URL)s."""
    started = []

    def answers(process, url):
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False) is not None

    def start(count):
        for port in [free_port() for _ in range(count)]:
            process = subprocess.Popen(
                [sys.executable, "-m", "tests.operations.server", str(port)],
                env={**os.environ, "LINEAL_HOME": str(tmp_path / f"container-{port}")},
                cwd=Path(__file__).parents[2],
            )
            started.append((process, f"http://127.0.0.1:{port}"))
        wait_until(lambda: all(answers(*server) for server in started[-count:]))
        return started[-count:]

    yield start
    for process, _ in started:
        process.kill()
        process.wait()

"""One Airflow for the whole folder. Each DAG runs once, when the first test asks for it."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import pytest

from tests.airflow.under_scheduler.recorded import Recorded
from tests.support.airflow import running_airflow

POSTGRES_TABLES = """
    create table orders (id int, dropped int, customer varchar(20), amount numeric(8, 2));
    alter table orders drop column dropped;
    insert into orders values (1, 'a', 10), (2, 'a', 20), (3, 'b', 30);
    create table totals (day text, customer text, total numeric);
    create table big_orders (id int, amount numeric);
    create table admin_users as select 1 as id;
    create table audit (note text);
    create table copied (id int);
    create schema archive;
    create table archive."Old Orders" ("Id" int);
"""
SQLITE_TABLES = """
    create table notes (id integer, body text);
    insert into notes values (1, 'one'), (2, 'three');
    create table shouted (id integer, loud text);
    create table doubled (order_id integer, twice real);
"""
LOCAL_SETTINGS = """
def get_airflow_context_vars(context):
    return {"cluster": "blue"}
"""


@pytest.fixture(scope="package")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data").resolve()
    with closing(sqlite3.connect(folder / "notes.db")) as connection:
        connection.executescript(SQLITE_TABLES)
    with duckdb.connect(folder / "store.duckdb") as connection:
        connection.execute("create table raw_notes (note_id integer, text varchar)")
    shutil.copytree(Path(__file__).with_name("dags"), folder / "dags")
    shutil.move(folder / "dags" / "project", folder)
    (folder / "plugins").mkdir()
    (folder / "plugins" / "airflow_local_settings.py").write_text(LOCAL_SETTINGS)
    return folder


@pytest.fixture(scope="package")
def airflow(tmp_path_factory, data):
    env = {
        "DATA": str(data),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(data / "plugins"),
        "AIRFLOW_CONN_NOTES": json.dumps({"conn_type": "sqlite", "host": str(data / "notes.db")}),
        "AIRFLOW_CONN_WAREHOUSE": json.dumps({"conn_type": "duckdb", "host": str(data / "store.duckdb")}),
        "AIRFLOW__CORE__XCOM_BACKEND": "airflow.providers.common.io.xcom.backend.XComObjectStorageBackend",
        "AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_PATH": f"file://{data}/xcoms",
        "AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_THRESHOLD": "1000",
        "AIRFLOW__COSMOS__ENABLE_CACHE": "False",
        "AIRFLOW_VAR_API_SECRET": "hunter2-variable",
        # A busy test machine must not turn into missing schemas.
        "AIRFLOW__LINEAL__DEADLINE": "15",
        "AIRFLOW__LINEAL__ENV": "staging",
        "AIRFLOW__LOGGING__NAMESPACE_LEVELS": "lineal=DEBUG airflow_plugin=DEBUG",
    }
    with running_airflow(tmp_path_factory.mktemp("airflow"), data / "dags", env) as started:
        yield started


@pytest.fixture(scope="package")
def shop(airflow, postgres):
    """A PostgreSQL database whose connection tasks fetch from the API server. Its password is `admin`."""
    database = postgres.create_database("listener_shop")
    with postgres.connect(database) as connection:
        connection.execute(POSTGRES_TABLES)
        address = {"host": postgres.host, "port": postgres.port, "login": postgres.user, "schema": database}
        airflow.api(
            "POST", "/connections", connection_id="shop", conn_type="postgres", password="admin", **address
        )
        yield connection


@pytest.fixture(scope="package")
def recorded(airflow):
    return Recorded(airflow)


@pytest.fixture(scope="package")
def ran(airflow, recorded):
    @cache
    def run_once(dag_id, state="success"):
        run_id = airflow.trigger(dag_id, "first")
        assert airflow.wait(dag_id, run_id) == state, airflow.task_log(dag_id, run_id)[-8000:]
        return recorded

    return run_once

"""dbt-ol and Airflow's provider, pointed at Lineal while its own capture runs beside them."""

import json
import os
import shutil
import subprocess

from lineal.analysis.export import export
from lineal.ingest.inbox import drain, waiting
from tests.openlineage.events import everything_in, runs
from tests.support.airflow import Airflow
from tests.support.observations import ask, flows

DAG = """
import pandas
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import DAG, task

import lineal

with DAG("shop.daily"):

    @task
    def score():
        hook = PostgresHook("shop")
        with lineal.job("score") as job:
            job.read("paid", database=hook.get_uri())
            frame = pandas.DataFrame({"points": [1]})
            hook.insert_rows("scores", [[1]], ["points"])
            job.write("scores", database=hook.get_uri(), schema=frame, columns={"points": ["paid.cents"]})

    sql = [
        "create table orders (cents int, note text)",
        "create table scores (points int)",
        "create table paid as select cents from orders where note = 'hunter2'",
    ]
    SQLExecuteQueryOperator(task_id="load", conn_id="shop", sql=sql) >> score()
"""


def transport(endpoint):
    url, key = endpoint
    return json.dumps({"type": "http", "url": url, "timeout": 60, "auth": {"type": "api_key", "apiKey": key}})


def replayed(store, new_store, *kinds):
    """A new store that got what waits in the inbox, in the order of `kinds`: "own" and "told"."""
    copy = new_store()
    copy.settings.inbox.mkdir()
    for kind in kinds:
        for path in waiting(store.settings):
            if (".events" in path.name) == (kind == "told"):
                shutil.copy(path, copy.settings.inbox)
        drained = drain(copy)
        assert drained.stored
        assert not drained.quarantined
    return copy


def assert_our_own_report_stands(store, new_store):
    own = replayed(store, new_store, "own")
    for kinds in (("own", "told"), ("told", "own"), ("told", "own", "told")):
        both = replayed(store, new_store, *kinds)
        assert runs(both) == runs(own)
        assert ask(both, export) == ask(own, export)
        assert "hunter2" not in everything_in(both)
    return own


def test_dbt_ol(store, new_store, endpoint, tmp_path):
    output = {"type": "duckdb", "path": str(tmp_path / "shop.duckdb")}
    files = {
        "dbt_project.yml": """{name: shop, profile: shop, on-run-end: ["{{ log('dbt_hooks.capture') }}"]}""",
        "profiles.yml": json.dumps({"shop": {"target": "prod", "outputs": {"prod": output}}}),
        "models/orders.sql": "select 1 as id, '{{ var('note') }}' as note",
        "models/passing.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}",
        "models/paid.sql": "select * from {{ ref('passing') }}",
        "models/shop.yml": "models: [{name: paid, columns: [{name: id, data_tests: [not_null]}]}]",
    }
    (tmp_path / "models").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    environment = os.environ | {"OPENLINEAGE__TRANSPORT": transport(endpoint)}
    subprocess.run(["dbt-ol", "build", "--vars", "note: hunter2"], cwd=tmp_path, env=environment, check=True)

    own, told = assert_our_own_report_stands(store, new_store), replayed(store, new_store, "told")
    assert (
        flows(told)
        == flows(own)
        == {f"shop.main.orders.{name} -> shop.main.paid.{name}" for name in ("id", "note")}
    )
    assert [each.name for each in ask(told, export).datasets] == ["shop.main.orders", "shop.main.paid"]
    assert runs(told) == [("shop.orders", "success"), ("shop.paid", "success"), ("shop.paid", "success")]


def test_airflows_provider_and_the_python_api_in_a_task(store, new_store, endpoint, postgres, tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "shop.py").write_text(DAG)
    database = postgres.create_database()
    environment = {
        "AIRFLOW__OPENLINEAGE__TRANSPORT": transport(endpoint),
        "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "120",
        "AIRFLOW_CONN_SHOP": postgres.url(database, "postgres"),
        "LINEAL_HOME": str(store.settings.home),
        "LINEAL_DEADLINE": "60",
    }
    airflow = Airflow(tmp_path, tmp_path / "dags", environment)
    airflow.cli("db", "migrate")
    airflow.cli("dags", "test", "shop.daily")

    def flow(source, target):
        return f"{database}.public.{source} -> {database}.public.{target}"

    own, told = assert_our_own_report_stands(store, new_store), replayed(store, new_store, "told")
    assert runs(own) == runs(told) == [("shop.daily.load", "success"), ("shop.daily.score", "success")]
    assert flows(own) == {flow("orders.cents", "paid.cents"), flow("paid.cents", "scores.points")}
    assert flows(told) == {flow("orders.cents", "paid.cents")}

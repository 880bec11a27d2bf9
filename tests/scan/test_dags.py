"""DAG files under a real DAG processor and API server, and under `lineal scan`."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.airflow import Airflow

SMALL_DAG = """
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

with DAG({name!r}):
    for table, column in {tasks!r}.items():
        sql = f"create table {{table}} as select {{column}} from orders"
        SQLExecuteQueryOperator(task_id=table, conn_id="shop", sql=sql)
"""
GAPS = {
    "branching": "its template branches or loops on a value of the run",
    "computed": "its SQL or its connection is computed in the run",
    "dated": "a name in its `sql` depends on the date or another value of the run",
    "malformed": "its template has a syntax error in line 2",
    "mapped_over_result": "its SQL or its connection is computed in the run",
    "named_by_xcom": "a name in its `sql` depends on the date or another value of the run",
    "no_connection": "the connection absent is not defined here",
    "no_file": "its template sql/missing.sql was not found",
    "no_variable": "the variable absent is not defined here",
    "querying": "its template uses a hook on the connection shop",
    "undefined": "its template cannot be rendered: 'nonsense' is undefined",
}


def write_dag(folder, name, **tasks):
    (folder / f"{name}.py").write_text(SMALL_DAG.format(name=name, tasks=tasks))


def rows(airflow, sql):
    with closing(sqlite3.connect(airflow.lineal_home / "lineal.db")) as connection:
        return connection.execute(sql).fetchall()


def claims(airflow):
    """The claims that hold for the shop's tasks, as their task, output, basis and id."""
    return rows(
        airflow,
        """select jobs.key, datasets.label, spans.basis, claims.id from spans
        join jobs on jobs.id = job_id join claims on claims.id = claim_id
        left join datasets on datasets.id = output_id
        where valid_to is null and jobs.name like 'shop.%' order by 1, 2""",
    )


def graph(airflow, dag_id):
    airflow.wait_until(lambda: not any((airflow.lineal_home / "inbox").glob("*.json")), "the ingest")
    return airflow.client.get(f"/lineal/api/v1/dags/{dag_id}/graph").raise_for_status().json()


def written(airflow, dag_id):
    return sorted(node["label"] for node in graph(airflow, dag_id)["nodes"] if node["written_by_dag"])


def sources(airflow, column):
    found = airflow.client.get("/lineal/api/v1/trace", params={"name": column, "direction": "up"})
    return [node["name"] for node in found.raise_for_status().json()["nodes"][1:]]


@pytest.fixture(scope="module")
def dags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scanned").resolve() / "dags"
    shutil.copytree(Path(__file__).with_name("dags"), folder)
    write_dag(folder, "edited", kept="id", dropped="id")
    write_dag(folder, "deleted", of_deleted="id")
    write_dag(folder, "broken", of_broken="id")
    return folder


@pytest.fixture(scope="module")
def airflow(dags):
    """The DAG processor has parsed each file twice, and nothing has run."""
    folder = dags.parent
    with closing(sqlite3.connect(folder / "shop.db")) as connection:
        connection.executescript("create table orders (id, customer, amount, day); create table recent (id)")
    vault = {"conn_type": "sqlite", "host": str(folder / "vault.db"), "password": "hunter2-password"}
    env = {
        "AIRFLOW_CONN_SHOP": json.dumps({"conn_type": "sqlite", "host": str(folder / "shop.db")}),
        "AIRFLOW_CONN_VAULT": json.dumps(vault),
        "AIRFLOW_VAR_TABLE": "named",
        "AIRFLOW_VAR_PLAIN": "plain-value",
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "0",
        "AIRFLOW__LINEAL__DEADLINE": "15",
    }
    started = Airflow(folder, dags, env)
    started.home.mkdir()
    (started.home / "passwords.json").write_text(json.dumps({"admin": started.password}))
    started.cli("db", "migrate")
    with started.component("api-server"), started.client:
        started.log_in()
        archive = {"connection_id": "archive", "conn_type": "sqlite", "host": str(folder / "archive.db")}
        started.api("POST", "/connections", **archive)
        started.cli("dag-processor", "--num-runs", "2")
        yield started


def test_a_dag_shows_its_lineage_before_its_first_run(airflow, dags):
    shop = graph(airflow, "shop")
    assert (shop["has_runs"], shop["basis"], shop["gaps"]) == (False, "code", [])
    assert len(shop["tasks_from_code"]) == 7
    made = {node["label"]: node["from_code"] for node in shop["nodes"] if node["written_by_dag"]}
    assert made == dict.fromkeys(
        ["east", "kept", "named", "orders", "recent", "totals", "west", "wide"], True
    )
    assert sources(airflow, "totals.total") == ["main.orders.amount"]
    assert sources(airflow, "kept.value") == ["main.orders.amount"]
    # Airflow's own copy of this SQL is cut at 4,096 characters.
    assert sources(airflow, "wide.amount_plus_199") == ["main.orders.amount"]
    assert not (dags.parent / "archive.db").exists()


def test_what_only_a_run_can_tell_is_a_gap_with_its_reason(airflow):
    gaps = {gap["task_id"]: gap["reason"] for gap in graph(airflow, "awkward")["gaps"]}
    assert gaps == {task: f"Unknown until it runs: {reason}." for task, reason in GAPS.items()}
    assert written(airflow, "awkward") == []


def test_an_unchanged_dag_is_reported_once(airflow):
    graph(airflow, "shop")
    assert rows(airflow, "select count(*), count(distinct scope_id) from listings") == [(5, 5)]


def test_a_run_confirms_the_scan_and_a_later_scan_erases_nothing(airflow, dags):
    scanned = claims(airflow)
    codes = rows(airflow, "select id from codes order by id")
    airflow.cli("dags", "test", "shop")
    assert graph(airflow, "shop")["basis"] == "runs"
    ran = claims(airflow)
    assert rows(airflow, "select id from codes order by id") == codes
    assert [each[:2] for each in ran if each[0] != "python"] == [
        each[:2] for each in scanned if each[0] != "python"
    ]
    assert ("python", "by_hook", "run") in [each[:3] for each in ran]
    airflow.lineal("scan", dags)
    assert claims(airflow) == ran


def test_a_deploy_retires_what_it_removed_but_not_what_fails_to_import(airflow, dags):
    write_dag(dags, "edited", kept="amount")
    (dags / "deleted.py").unlink()
    (dags / "broken.py").write_text("from airflow.sdk import DAG\nraise ValueError('oops')")
    airflow.cli("dag-processor", "--num-runs", "1")
    airflow.wait_until(lambda: not written(airflow, "deleted"), "the deleted DAG to retire")
    assert written(airflow, "edited") == ["kept"]
    assert written(airflow, "broken") == ["of_broken"]


def test_a_state_is_the_same_from_any_checkout_and_holds_no_secret(airflow, tmp_path):
    checkouts = [shutil.copytree(Path(__file__).with_name("dags"), tmp_path / name) for name in ("a", "b")]
    airflow.lineal("scan", *checkouts, "--output", tmp_path / "state.jsonl")
    text = (tmp_path / "state.jsonl").read_text()
    states = [json.loads(line) | {"at": 0} for line in text.splitlines()]
    assert len(states) == 4
    assert states[:2] == states[2:]
    assert "hunter2" not in text
    assert "plain-value" not in text


def test_the_command_retires_only_its_own_folders_dags(airflow, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "ours-too"
    for folder, names in ((ours, ("staying", "leaving")), (theirs, ("foreign",))):
        folder.mkdir()
        for name in names:
            write_dag(folder, name, **{f"of_{name}": "id"})
    airflow.lineal("scan", theirs, ours)
    (ours / "leaving.py").write_text("import airflow.no_such_dag_module")
    failed = airflow.command("lineal", "scan", ours, status=1)
    assert "leaving.py failed to import: ModuleNotFoundError" in failed.stderr
    assert written(airflow, "leaving") == ["of_leaving"]
    (ours / "leaving.py").unlink()
    assert "Retired leaving." in airflow.lineal("scan", ours).stdout
    assert [written(airflow, name) for name in ("leaving", "staying", "foreign")] == [
        [],
        ["of_staying"],
        ["of_foreign"],
    ]


def test_a_value_that_python_puts_into_a_tasks_sql_stays_out_of_the_state(airflow, tmp_path):
    write_dag(tmp_path, "salted", of_salted="md5('SALT' || 'pepper')")
    file = tmp_path / "salted.py"
    file.write_text(file.read_text().replace("SALT", '" + "2retnuh"[::-1] + "'))
    airflow.lineal("scan", file, "--output", tmp_path / "state.jsonl")
    text = (tmp_path / "state.jsonl").read_text()
    assert "hunter2" not in text
    assert len(re.findall(r"md5\('\*{3}\w{4}' \|\| 'pepper'\)", text)) == 2

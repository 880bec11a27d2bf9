"""Each host finds the one store, or reports to it."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from lineal import emit
from lineal.analysis.export import export
from lineal.analysis.rights import Caller
from lineal.analysis.tasks import current_tasks, task_gaps
from lineal.analysis.vitals import health_of
from lineal.api.dependencies import TokenViewer
from lineal.cli.session import submit
from lineal.errors import StoreError
from lineal.ingest.inbox import claim_inbox, drain, waiting
from lineal.ingest.parsing import parse_observation
from lineal.ingest.queues import leave
from lineal.model import identity
from lineal.model.reasons import LAUNCHED_DBT
from lineal.remote import call
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.location import located
from tests.operations.pipeline import PATIENCE, cli, history, picture
from tests.support.api import new_token, served
from tests.support.observations import WAREHOUSE, ask, flows, project, store_all, task_run

CONNECTION = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"
COPY = "insert into t (x) select x from a"


def findings(status=0):
    found = json.loads(cli("doctor", "--json", status=status).stdout)
    return {each["subject"]: f"{each['detail']} {each['remedy']}" for each in found}


def test_the_store_takes_a_schema_of_airflows_database(shared_store, own_postgres, database, undisturbed):
    store_all(shared_store, *history())
    with own_postgres.connect(database) as connection:
        query = "select distinct schemaname from pg_stat_user_tables"
        assert connection.execute(query).fetchall() == [("lineal",)]
    assert picture(shared_store) == undisturbed
    assert "raw.z" in cli("trace", "t.x").stdout
    assert f"{database}, schema lineal (Airflow's database)" in findings()["Store"]
    assert not (shared_store.settings.home / "lineal.db").exists()


@pytest.mark.parametrize(
    ("variables", "file"),
    [
        ({CONNECTION: "postgresql+asyncpg://u:p%40@db/airflow?ssl=require"}, ""),
        ({f"{CONNECTION}_CMD": "echo postgres://u:p%40@db/airflow?sslmode=require"}, "sql_alchemy_conn = x"),
        ({}, "sql_alchemy_conn_cmd = echo postgresql://u:p%40@db/airflow?sslmode=require"),
        (
            {"WORD": "p%40"},
            "sql_alchemy_conn = postgresql+psycopg_async://u:${WORD}@db/airflow?sslmode=require",
        ),
    ],
)
def test_airflows_database_is_found_however_it_is_given(home, monkeypatch, tmp_path, variables, file):
    (tmp_path / "airflow.cfg").write_text(f"[database]\n{file}")
    for name, value in {"AIRFLOW_CONFIG": str(tmp_path / "airflow.cfg"), **variables}.items():
        monkeypatch.setenv(name, value)
    assert located(Settings.load()).db == "postgresql+psycopg://u:p%40@db/airflow?sslmode=require"
    assert located(Settings(home, db="sqlite:///own.db")).schema is None
    monkeypatch.setenv("AIRFLOW_CTX_TASK_ID", "load")
    assert located(Settings.load()).db is None


def test_a_task_makes_no_store_of_its_own(shared_store, monkeypatch):

    claim_inbox(shared_store)
    monkeypatch.setenv(CONNECTION, "airflow-db-not-allowed:///")
    with pytest.raises(StoreError, match="lineal workers setup"):
        cli("trace", "t.x")
    submit(task_run("d.t", 1, COPY))
    assert (drain(shared_store).stored, flows(shared_store)) == (1, {"a.x -> t.x"})


def test_the_guard_names_its_set_up_where_tasks_cannot_open_the_store(home, monkeypatch):
    from airflow.sdk.exceptions import AirflowFailException

    from airflow_plugin.operators.guard import SchemaGuardOperator

    monkeypatch.setenv(CONNECTION, "airflow-db-not-allowed:///")
    with pytest.raises(AirflowFailException, match="lineal workers setup URL --guard"):
        SchemaGuardOperator(task_id="guard", conn_id="shop", table="t").execute({})


def test_a_user_who_may_not_create_a_schema_can_be_given_one(own_postgres, database, home):
    url = f"postgresql://tenant@127.0.0.1:{own_postgres.port}/{database}"
    with own_postgres.connect(database) as administrator:
        administrator.execute("create role tenant login")
        with pytest.raises(StoreError, match="create a schema `lineal`"):
            Store(located(Settings(home), url))
        administrator.execute("create schema lineal authorization tenant")
    with Store(located(Settings(home), url)) as store:
        assert flows(store) == set()


def test_workers_are_set_up_rotated_and_emptied(store, monkeypatch, tmp_path):
    def as_worker(host, printed):
        host.setenv("LINEAL_HOME", str(tmp_path / "worker"))
        for line in printed.splitlines():
            host.setenv(*line.split("=", 1))

    with served(store) as url:
        first = cli("workers", "setup", url).stdout
        cli("token", "revoke", cli("token", "list").stdout.split()[-1])
        with monkeypatch.context() as host:
            as_worker(host, first)
            with suppress(StoreError):
                emit.deliver(task_run("d.t", 1, COPY), Settings.load())
            found = findings(status=1)
            assert "revoked" in found["API"]
            assert "lineal workers send" in found["Inbox"]
        second = cli("workers", "setup", url).stdout
        with monkeypatch.context() as host:
            as_worker(host, second)
            assert "Sent 1 observation" in cli("workers", "send").stdout
            assert "takes reports" in findings()["API"]
            assert waiting(Settings.load()) == []
            drain(store)
            with monkeypatch.context() as task:
                task.setenv("AIRFLOW_CTX_LINEAL_URL", url)
                with pytest.raises(StoreError, match=r"not an ingest token.*--guard"):
                    cli("trace", "t.x")
                task.setenv("LINEAL_CI_TOKEN", new_token(store, "ci"))
                assert "a.x" in cli("trace", "t.x").stdout
            host.setenv("LINEAL_HOME", str(store.settings.home))
            # Beside the store, the same variables leave commands able to read.
            assert "a.x" in cli("trace", "t.x").stdout


def test_only_the_guard_option_prints_a_token_that_reads_and_rotation_keeps_it(store):
    printed = [
        cli("workers", "setup", "http://airflow", *options).stdout for options in ([], ["--guard"], [])
    ]
    assert ["CI_TOKEN=" in each for each in printed] == [False, True, True]


def test_events_that_their_sender_waits_for_are_stored_on_return(either_store):
    inputs, outputs = ([{"namespace": WAREHOUSE, "name": f"shop.public.{name}"}] for name in "at")
    job = {"namespace": "etl", "name": "copy"}
    event = {"eventTime": "2024-01-01T00:00:00Z", "job": job, "inputs": inputs, "outputs": outputs}
    with served(either_store) as url:
        sender = Settings(either_store.settings.home, url=url, token=new_token(either_store, "ingest"))
        call(sender, "/lineage/batch?wait=true", json.dumps([event]).encode())
    assert ask(either_store, export).datasets[-1].inputs == ["shop.public.a"]
    assert drain(either_store).stored == 0


def test_dbt_gets_the_url_and_a_token_that_logs_hide(home):
    script = """
import json, types
from airflow.sdk.execution_time.context import context_to_airflow_vars
from airflow.sdk._shared.secrets_masker import redact
context = {"task_instance": types.SimpleNamespace(map_index=-1)}
given = context_to_airflow_vars(context, in_env_var_format=True)
print(json.dumps([given, redact(f"Exporting {given}")]))
"""
    options = {
        "AIRFLOW__LINEAL__URL": "http://127.0.0.1:1",
        "AIRFLOW__LINEAL__TOKEN_CMD": "echo lineal_s3cret",
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | options, timeout=PATIENCE
    )
    given, logged = json.loads(printed.splitlines()[-1])
    assert given["AIRFLOW_CTX_LINEAL_URL"] == "http://127.0.0.1:1"
    assert given["AIRFLOW_CTX_LINEAL_TOKEN"] == "lineal_s3cret"
    assert "s3cret" not in logged


def test_health_counts_backlog_and_losses_and_the_gap_names_the_remedy(either_store):
    store, silent = either_store, task_run("d.far", 1)
    silent.jobs[0].lineage = None
    with served(store) as url:
        bearer = {kind: {"Authorization": f"Bearer {new_token(store, kind)}"} for kind in ("ci", "ingest")}

        def get(kind):
            return httpx.get(f"{url}/lineal/api/v1/health", headers=bearer[kind])

        assert (get("ci").json()["status"], get("ingest").status_code) == ("ok", 403)
        leave(store, emit.encode(silent))
        leave(store, b"'hunter2")
        assert get("ci").json()["backlog"]["waiting"] == 2
        drain(store)
        answer = get("ci")
    health = answer.json()
    assert "hunter2" not in answer.text
    assert health["backlog"] == {"waiting": 0, "lag_seconds": 0, "quarantined": 1}
    assert (health["status"], health["undelivered_tasks"]) == ("degraded", ["d.far"])
    assert health["store"] == ("sqlite" if store.is_sqlite else "airflow")
    [task] = ask(store, current_tasks)
    assert "lineal workers setup" in ask(store, task_gaps, [task.id])[task.id]


@pytest.mark.parametrize("arrives", ["untied", "tied", "relayed"])
def test_dbt_that_did_not_report_is_named_until_it_does(either_store, arrives):
    def built(hour, task):
        observation = project(hour, {"m": "select x from a"}, launched_by=task)
        if arrives != "relayed":
            observation.jobs[0].key = "invocation.shop"
        return observation

    launching = task_run("d.dbt", 2, gap=LAUNCHED_DBT)
    store_all(either_store, built(1, "d.dbt"), built(2.001, "other.dbt"), launching)
    [task] = ask(either_store, current_tasks)
    assert "ran dbt, which sent no lineage" in ask(either_store, task_gaps, [task.id])[task.id]
    assert health_of(either_store).undelivered_tasks == ["d.dbt"]
    store_all(either_store, built(2, None if arrives == "untied" else "d.dbt"))
    assert (ask(either_store, task_gaps, [task.id]), health_of(either_store).status) == ({}, "ok")


def test_an_upload_is_stored_on_return_and_finds_its_instance(store, monkeypatch, tmp_path, capsys):

    store_all(store, task_run("d.t", 1, COPY))
    provisional = identity.provisional_instance("postgres")
    content = emit.encode(project(2, {"m": "select x from t"}))
    observation = parse_observation(content.replace(WAREHOUSE.encode(), provisional.encode()))
    observation.scope.key = f"dbt:shop@{provisional}/shop.public"
    with served(store) as url:
        monkeypatch.setenv("LINEAL_TOKEN", new_token(store, "ingest"))
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_HOME", str(tmp_path / "laptop"))
        submit(observation)
    assert "Stored shop in the environment prod: 1 model." in capsys.readouterr().out
    assert {each.instance for each in picture(store)[0].datasets} == {WAREHOUSE}
    assert flows(store) == {"a.x -> t.x", "t.x -> m.x"}


@pytest.mark.parametrize(("own", "expected"), [(None, "staging"), ("dev", "dev")])
def test_a_large_report_takes_the_servers_environment_unless_it_has_one(home, tmp_path, own, expected):
    observation = task_run("d.t", 1, COPY)
    observation.jobs[0].owners = ["x" * (2 << 20)]
    with Store(Settings(home, env="staging")) as store, served(store) as url:
        token = new_token(store, "ingest")
        emit.deliver(observation, Settings(tmp_path, env=own, url=url, token=token, deadline=PATIENCE))
        drain(store)
        assert flows(store, environment=expected) == {"a.x -> t.x"}


def test_health_tells_a_limited_user_only_of_their_own_dags(store):
    class Limited(TokenViewer):
        def readable_dags(self, dag_ids):
            return dag_ids & {"mine"}

    for name in ("mine.t", "theirs.t"):
        silent = task_run(name, 1)
        silent.jobs[0].lineage = None
        store_all(store, silent)
    health = health_of(store, Limited(Caller("user", "ada")))
    assert (health.backlog, health.undelivered, health.undelivered_tasks) == (None, 1, ["mine.t"])

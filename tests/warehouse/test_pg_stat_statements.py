import os
import subprocess
import time
from pathlib import Path

import pytest

from lineal.errors import InputError
from lineal.ingest.writer import ingest
from lineal.model import identity
from lineal.model.observation import JobReport, Lineage, Observation, Scope, Statement
from tests.support.postgres import running_postgres

LOAD = [
    "create temp table fresh as select id, cents from orders where cents > 5",
    "delete from sums where id in (select id from fresh)",
    "insert into sums (id, total) select id, sum(cents) from fresh group by 1",
]


@pytest.fixture(scope="module")
def server():
    with running_postgres() as started:
        with started.connect() as connection:
            connection.execute("alter system set shared_preload_libraries = pg_stat_statements")
            connection.execute("create role ana login superuser; create role guest login")
            data = Path(connection.execute("show data_directory").fetchone()[0])
        program = Path((data / "postmaster.opts").read_text().split()[0]).with_name("pg_ctl")
        restart = [program, "-D", data, "-l", data / "log", "-w", "-m", "fast", "restart"]
        user = "nobody" if os.geteuid() == 0 else None
        subprocess.run(restart, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)
        yield started


@pytest.fixture
def shop(server):
    name = server.create_database()
    with server.connect(name) as connection:
        connection.execute("""
            create extension pg_stat_statements; create schema marts;
            create table orders (id int, cents int); create table sums (id int, total int)""")
    return name


def execute(server, database, *statements, user="postgres"):
    with server.connect(database) as connection:
        for statement in (f"set session authorization {user}", *statements):
            connection.execute(statement)


def steps(run):
    return sorted((step["dataset"].partition(".")[2], step["user"]) for step in run("untracked", "--json"))


def test_readers_and_manual_writes(server, shop, run, graph, stored_bytes):
    execute(
        server,
        shop,
        "create table marts.big as select id from orders where cents::text <> 'secret-value' and id > 987654",
        "set search_path = marts, public",
        "select id from big",
        user="ana",
    )
    with pytest.raises(Exception, match="division by zero"):
        execute(server, shop, "insert into sums select id, 1 / 0 from orders")
    run("scan", "warehouse", server.url(shop), "--profile")
    for _ in range(2):
        run("ingest", "queries", server.url(shop))
    assert steps(run) == [("marts.big", "ana")]
    assert set(graph()) == {"orders", "sums", "big"}
    assert graph()["big"] == {"id": ["orders.id"]}
    affected = run("impact", "orders.id", "--change", "drop", "--json")["affected"]
    names = {f"{shop}.marts.big", f"create {shop}.marts.big by ana", "queries by ana"}
    assert {each["name"] for each in affected} == names
    assert not [word for word in (b"secret-value", b"987654") if word in stored_bytes()]


@pytest.mark.parametrize("history_first", [True, False])
def test_a_tasks_writes_are_tracked_and_a_correction_is_not(server, shop, run, graph, store, history_first):
    execute(server, shop, *LOAD)
    execute(server, shop, "update sums set total = 0 where total < 0", user="ana")
    statement = Statement(";\n".join(LOAD), identity.instance_from_url(server.url(shop)), shop, ["public"])
    task = JobReport("load", "etl.load", "task", lineage=Lineage("complete", [statement]))
    if history_first:
        run("ingest", "queries", server.url(shop))
        assert len(steps(run)) == 3
    ingest(store, Observation("airflow", time.time(), Scope("airflow:etl", "etl", "etl"), [task]))
    if not history_first:
        run("ingest", "queries", server.url(shop))
    assert steps(run) == [("public.sums", "ana")]
    assert run("untracked", "--json")[0]["also_written_by"] == ["etl.load"]
    assert [edge["jobs"] for edge in run("trace", "orders.cents", "--json")["edges"]] == [["etl.load"]]
    assert set(graph()) == {"orders", "sums"}


def test_statements_as_the_server_normalises_them(server, shop, run, graph):
    execute(
        server,
        shop,
        "insert into orders values (1,2),(3,4)",
        "insert into orders values (1,2),(3,4),(5,6)",
        """insert into sums select id+1+2, extract(day from date '2026-01-31' + interval '1 day' * cents)
           from orders where to_jsonb(id)->>'a' is null and id in (1,2) and true order by 1 limit 5""",
    )
    assert "incomplete" not in run("ingest", "queries", server.url(shop))
    assert steps(run) == [("public.orders", "postgres"), ("public.sums", "postgres")]
    assert graph()["sums"] == {"id": ["orders.id"], "total": ["orders.cents"]}


def test_the_store_may_be_postgres_too(server, shop, run, monkeypatch):
    monkeypatch.setenv("LINEAL_DB", server.url(server.create_database(), "postgresql+psycopg"))
    execute(server, shop, "create view ids as select id from orders", "delete from sums", user="ana")
    run("ingest", "queries", server.url(shop))
    assert steps(run) == [("public.ids", "ana"), ("public.sums", "ana")]
    run("scan", "warehouse", server.url(shop), "--profile")
    assert steps(run) == [("public.sums", "ana")]


def test_what_is_missing_is_explained(server, shop, run):
    with pytest.raises(InputError, match="CREATE EXTENSION"):
        run("ingest", "queries", server.url("postgres"))
    assert "pg_read_all_stats" in run("ingest", "queries", server.url(shop).replace("postgres@", "guest@"))

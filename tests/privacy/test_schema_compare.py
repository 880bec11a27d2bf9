import csv
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import duckdb
import pytest

from lineal.analysis.lens import moment
from lineal.errors import InputError
from lineal.model import identity
from tests.diff import states
from tests.support.observations import HOUR, START, WAREHOUSE, short, store_all, task_run

BEFORE = """
create schema sales;
create table sales.orders (id integer primary key, cents integer, note varchar, "Day" varchar, old boolean);
insert into sales.orders values (1, 250, 'kept', '2026-01-31', true);
create table sales.legacy (id integer primary key);
create table sales.legacy_lines (legacy_id integer references sales.legacy (id));
create table sales.single (a integer);
create table sales.same (a numeric(10, 2));
create table sales.becomes_view (a integer);
create table sales."a""; drop table sales.same; --" ("x
y" integer);
create view sales.totals as select id, cents from sales.orders;
create view sales.big as select cents from sales.totals where cents > 100;
create view sales.edited as select a from sales.same;
create view sales.gone as select old from sales.orders;
"""
AFTER = """
create schema sales;
create schema "New things";
create table sales.orders (id bigint primary key, cents numeric(12, 2), note varchar, "Day" date,
    tags varchar[]);
create table sales.single (b timestamp with time zone);
create table sales.same (a decimal(10, 2));
create view sales.becomes_view as select a from sales.same;
create table sales."a""; drop table sales.same; --" ("x
y" bigint, "'); --" varchar(20));
create table "New things"."select" (id integer primary key, "from" double precision);
create view sales.totals as select id, cents from sales.orders;
create view sales.big as select cents from sales.totals where cents > 100;
create view sales.edited as select a from sales.same where a > 0;
create view "New things".a_top as select * from sales.big;
"""


def differences(result):
    return {
        (each["dataset"].split(".", 2)[2], each["column"], each["change"]) for each in result["differences"]
    }


@pytest.fixture(params=["postgres", "duckdb"])
def make(request, tmp_path):
    """Makes a database from SQL, and returns its URL and a function that runs more."""
    return maker(request.param, request, tmp_path)


def maker(platform, request, tmp_path):
    def database(name, sql):
        if platform == "postgres":
            server = request.getfixturevalue("postgres")
            created = server.create_database()
            url, connect = server.url(created, "postgresql+psycopg"), lambda: server.connect(created)
        else:
            path = tmp_path / f"{name}.duckdb"
            url, connect = f"duckdb:///{path}", lambda: duckdb.connect(path)

        def execute(text):
            with closing(connect()) as connection:
                done = connection.execute(text)
                return done.fetchall() if text.startswith("select") else None

        execute(sql)
        return url, execute

    return database


def test_the_script_makes_the_schemas_equal_and_keeps_the_rows(run, make):
    (before, execute), (after, _) = make("before", BEFORE), make("after", AFTER)
    result = run("schema", "compare", before, after, "--json")
    assert differences(result) >= {
        ("orders", "cents", "retyped"),
        ("orders", "old", "removed"),
        ("orders", "tags", "added"),
        ("legacy", None, "removed"),
        ("select", None, "added"),
        ("edited", None, "redefined"),
    }
    assert "same" not in {name for name, *_ in differences(result)}
    assert run("schema", "compare", before, after, "--ddl") == result["ddl"], "Comparing changed something."
    execute(result["ddl"])
    assert run("schema", "compare", before, after, "--json")["differences"] == []
    assert execute('select id, cents, note, "Day"::varchar from sales.orders') == [
        (1, 250, "kept", "2026-01-31")
    ]


def test_the_script_also_leads_back(run, make):
    (before, _), (after, execute) = make("before", BEFORE), make("after", AFTER)
    execute(run("schema", "compare", after, before, "--ddl"))
    assert "No difference in 11 datasets" in run("schema", "compare", after, before)


def test_types_are_translated_between_platforms(run, request, tmp_path):
    wide = "create table t (a integer, b text, c numeric(9, 2), d timestamptz, e double precision, f bool)"
    server, _ = maker("postgres", request, tmp_path)("pg", wide)
    file, execute = maker("duckdb", request, tmp_path)("duck", "create table t (a int, b varchar, c int)")
    arguments = "schema", "compare", file, server, "--map", "main=public", "--json"
    result = run(*arguments)
    assert {column for _, column, _ in differences(result)} == set("cdef")
    execute(result["ddl"])
    assert run(*arguments)["differences"] == []
    assert run("schema", "compare", server, file, "--map", "public=main", "--json")["differences"] == []


def test_sqlite_is_retyped_by_rebuilding(run, tmp_path):
    for name, type_ in (("a", "integer"), ("b", "text")):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.execute(f"create table t (x {type_})")
    sides = [f"sqlite:///{tmp_path / name}" for name in "ab"]
    with closing(sqlite3.connect(tmp_path / "a")) as connection:
        connection.executescript(run("schema", "compare", *sides, "--ddl"))
    assert "No difference in 1 dataset" in run("schema", "compare", *sides)


def at(hour):
    return moment(START + hour * HOUR).isoformat()


def history(store, last="text"):
    load = "insert into orders select * from raw"
    store_all(
        store,
        task_run("etl.load", 1, load, schemas={"orders": "id int, cents int, day date"}),
        task_run(
            "etl.load",
            5,
            load,
            schemas={"orders": f"id bigint, total int, day date, note {last}"},
            version="v2",
        ),
        task_run("other.make", 6, "create table late as select 1 as n", schemas={"late": "n int"}),
    )


def test_two_dates_keep_a_renamed_columns_data(run, store):
    history(store)
    result = run("schema", "compare", at(2), "--json")
    assert differences(result) == {
        ("orders", "id", "retyped"),
        ("orders", "total", "renamed"),
        ("orders", "note", "added"),
        ("late", None, "added"),
    }
    assert 'RENAME COLUMN "cents" TO "total"' in result["ddl"]
    assert 'RENAME COLUMN "total" TO "cents"' in run("schema", "compare", "now", f"prod@{at(2)}", "--ddl")
    assert differences(run("schema", "compare", at(2), "--only", "late", "--json")) == {
        ("late", None, "added")
    }


def test_a_table_that_a_later_scan_lost_was_there_before(run, make):
    url, execute = make("shop", "create table kept (a int); create table lost (a int)")
    run("scan", "warehouse", url)
    then = moment(time.time()).isoformat()
    execute("drop table lost")
    run("scan", "warehouse", url)
    assert differences(run("schema", "compare", then, "--json")) == {("lost", None, "removed")}
    assert differences(run("schema", "compare", "now", url, "--json")) == set()


@pytest.mark.parametrize("type_", ["int; drop table x", "int,drop column id", "int default f()", "int --"])
def test_a_reported_type_cannot_carry_more_sql(run, store, type_):
    history(store, type_)
    script = run("schema", "compare", at(2), "--ddl")
    assert type_ not in script
    assert "-- Change shop.public.orders.note yourself" in script


def test_a_model_is_paired_across_environments_whatever_its_schema(run, store):
    def built(environment, schema, **models):
        observation = replace(states.project(models, schema=schema), environment=environment)
        observation.datasets += [
            replace(
                observation.datasets[0], ref=identity.table(WAREHOUSE, "shop", schema, name), columns=typed
            )
            for name, sql in models.items()
            if (typed := [each for each in observation.datasets[0].columns if each.name in sql.split()])
        ]
        return observation

    store_all(
        store,
        built("prod", "marts", sales="select id from @orders"),
        built("dev", "dbt_me", sales="select id , cents from @orders", days="select day from @orders"),
    )
    result = run("schema", "compare", "prod", "dev", "--json")
    assert differences(result) == {("sales", "cents", "added"), ("days", None, "added")}
    assert 'CREATE TABLE "marts"."days"' in result["ddl"]
    with pytest.raises(InputError, match="no environment 'stage'; it has dev, prod"):
        run("schema", "compare", "prod", "stage")


def test_the_change_log_of_a_dataset_and_of_a_dag(run, store, tmp_path):
    history(store)
    entries = run("schema", "log", "orders", "--json")
    assert [(each["change"], each["column"], each["commit"]) for each in entries] == [
        ("retyped", "id", "c5"),
        ("renamed", "total", "c5"),
        ("added", "note", "c5"),
        ("code", None, "c5"),
        ("first seen", None, "c1"),
    ]
    assert run("schema", "log", "--dag", "etl", "--since", at(3), "--json") == entries[:-1]
    assert "cents → total" in run("schema", "log", "orders")
    run("schema", "log", "--dag", "other", "-o", tmp_path / "log.csv")
    rows = csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines())
    assert [(short(row["dataset"]), row["job"]) for row in rows] == [("late", "other.make")]

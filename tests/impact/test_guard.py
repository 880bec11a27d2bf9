import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

from lineal.errors import InputError
from lineal.model.declared import Annotation
from lineal.model.guard import LiveSchema
from lineal.model.observation import Statement
from lineal.model.results import SchemaColumn
from lineal.questions.guard import check_schema, get_check
from tests.impact.warehouse import asset, declaring, described, effects, owned
from tests.support.api import new_token, served
from tests.support.observations import ask, columns, statement, store_all, task_run

ORDERS = "id integer, cents integer, note text"
SALES = "create table sales as select id, cents / 100 as euros from orders"
OPERATOR = """
from airflow.sdk.exceptions import AirflowFailException
from airflow_plugin.operators.guard import SchemaGuardOperator

for table, final in (("orders", None), ("staging.next_orders", "shop.public.orders")):
    guard = SchemaGuardOperator(task_id="guard", conn_id="shop", table=table, publishes_as=final)
    try:
        guard.execute({})
        print("published", table)
    except AirflowFailException as failure:
        print("stopped", table, failure)
"""


def fill(store):
    store_all(
        store,
        task_run(
            "load.orders", 1, "insert into orders (id, note) values (1, 'a')", schemas={"orders": ORDERS}
        ),
        owned(task_run("marts.sales", 2, SALES), "analytics"),
        asset("Board", "sales", owners=["finance"]),
    )
    return store


@pytest.fixture
def shop(store):
    return fill(store)


def live(text, instance=None):
    return LiveSchema(
        columns=[SchemaColumn(name=c.name, type=c.type) for c in columns(text)], instance=instance
    )


def verdict(check):
    found = {each.column: (each.change, each.breaking) for each in check.differences}
    assert check.passed != any(breaking for _, breaking in found.values())
    return found


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("note text, cents int4, id int", {}),
        (f"{ORDERS}, extra text", {"extra": ("added", False)}),
        ("id int, cents int", {"note": ("removed", False)}),
        ("id int, Cents int, note text", {"cents": ("removed", True), "Cents": ("added", False)}),
        ("id int, cents bigint, note int", {"cents": ("retyped", False), "note": ("retyped", False)}),
        ("id int, cents text, note text", {"cents": ("retyped", True)}),
        ("id smallint, cents int, note text", {"id": ("retyped", True)}),
    ],
)
def test_by_default_only_what_consumers_read_is_required(shop, schema, expected):
    assert verdict(ask(shop, check_schema, "orders", live(schema))) == expected


def test_a_failure_names_the_consumers_but_not_the_loader(either_store):
    [lost] = ask(fill(either_store), check_schema, "orders", live("cents int, note text")).differences
    assert effects(lost.consumers) == {"marts.sales": "breaks", "sales": "breaks", "Board": "blocked"}


def test_a_column_behind_a_star_is_required_only_if_something_names_it(shop):
    store_all(shop, task_run("marts.copy", 3, "create table copy as select * from orders"))
    assert ask(shop, check_schema, "orders", live("id int, cents int")).passed
    store_all(shop, task_run("marts.notes", 4, "select note from copy"))
    assert not ask(shop, check_schema, "orders", live("id int, cents int")).passed


def test_drift_that_the_load_has_stored_fails_until_a_reader_of_the_column_has_run(shop):
    store_all(shop, task_run("load.orders", 3, schemas={"orders": "id integer, cents text, note text"}))
    store_all(shop, task_run("marts.ids", 4, "select id from orders"))
    assert verdict(ask(shop, get_check, "orders")) == {"cents": ("retyped", True)}
    store_all(shop, task_run("marts.sales", 5, SALES))
    assert verdict(ask(shop, get_check, "orders")) == {}


def test_a_contract_and_a_declaration_add_to_what_consumers_need(shop):
    store_all(shop, described("orders", contract=columns("NOTE string, id int")))
    assert verdict(ask(shop, check_schema, "orders", live(ORDERS))) == {}
    assert verdict(ask(shop, check_schema, "orders", live("id bigint"))) == {
        "id": ("retyped", True),
        "cents": ("removed", True),
        "note": ("removed", True),
    }
    store_all(shop, declaring(annotations=[Annotation("ord*", expected_columns={"id": "int8", "due": None})]))
    found = verdict(ask(shop, check_schema, "orders", live("id bigint, cents int, note text")))
    assert found == {"due": ("removed", True)}


def test_the_server_tells_namesakes_apart(shop):
    other = "postgres://other:5432"
    store_all(shop, task_run("other.read", 3, statement("select label from orders", other)))
    assert ask(shop, check_schema, "shop.public.orders", live("label text", other)).passed


def test_the_command_reads_duckdb_and_exits_1_on_breaking_drift(shop, cli, tmp_path):
    path = tmp_path / "copy.duckdb"
    with duckdb.connect(path) as database:
        database.execute("create schema public; create table public.orders (id int, cents int, extra int)")
        database.execute("create table main.next_orders (id int, total int)")
    assert "extra is new" in cli("check", "orders", "--url", f"duckdb://{path}")
    text = cli("check", "orders", "--url", f"duckdb://{path}", "--table", "next_orders", status=1)
    assert "cents is missing, and its consumers read it" in text
    assert "Board  (dashboard; finance)" in text
    assert cli("check", "orders", "--json")["live"] is False


def test_the_command_reads_sqlite(shop, cli, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as database:
        database.execute("create table orders (id integer, cents integer)")
    assert "passes" in cli("check", "orders", "--url", f"sqlite://{tmp_path}/app.db", "--table", "orders")


def test_bad_input_gets_its_cause_and_no_password(shop, cli, postgres, tmp_path):
    server = f"postgresql://{postgres.user}:hunter2@{postgres.host}:{postgres.port}"
    for url, cause in (
        (f"duckdb://{tmp_path}/missing.duckdb", "no duckdb file"),
        ("hunter2", "neither a URL nor"),
        (f"{server}/postgres", "has no table shop.public.orders"),
        (f"{server}/absent", 'database "absent" does not exist'),
    ):
        with pytest.raises(InputError, match=cause) as raised:
            cli("check", "orders", "--url", url)
        assert "hunter2" not in str(raised.value)
    assert not (tmp_path / "missing.duckdb").exists()


def test_the_operator_needs_only_the_api_and_a_ci_token(shop, postgres, tmp_path):
    with postgres.connect(postgres.create_database("shop_guarded")) as database:
        database.execute(f"create table orders ({ORDERS}, extra text)")
        database.execute("create schema staging; create table staging.next_orders (id int)")
    reader = Statement(
        "select id from orders", f"postgres://localhost:{postgres.port}", "shop_guarded", ["public"]
    )
    store_all(shop, task_run("marts.read", 3, reader))
    with served(shop) as url:
        settings = {
            "LINEAL_URL": url,
            "LINEAL_TOKEN": new_token(shop, "ci"),
            "LINEAL_HOME": str(tmp_path / "worker"),
            "AIRFLOW_CONN_SHOP": postgres.url("shop_guarded", "postgres"),
        }
        done = subprocess.run(
            [sys.executable, "-c", OPERATOR],
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )
    assert "published orders" in done.stdout, done.stderr
    assert "stopped staging.next_orders" in done.stdout
    assert "marts.sales  (task; analytics)" in done.stdout
    assert not (tmp_path / "worker").exists()

import json
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass

import duckdb
import pytest
from sqlalchemy import select

from lineal.analysis.facts import describe
from lineal.errors import InputError
from lineal.ingest.inbox import drain
from lineal.ingest.names import dataset_of
from lineal.ingest.writer import ingest
from lineal.model import identity
from lineal.model.declared import Annotation, Declarations
from lineal.model.observation import (
    ColumnNote,
    DatasetReport,
    Description,
    JobReport,
    Lineage,
    Observation,
    Scope,
    Statement,
)
from lineal.sources.warehouse import inventory
from lineal.sources.warehouse.database import database_named
from lineal.store.tables import measurements
from tests.support.api import new_token, served
from tests.support.observations import ask

SHOP = """
create table customers (id integer primary key, email text, salary integer);
create table orders (id integer, line integer, customer_id integer references customers, cents integer,
                     primary key (id, line));
create table "Odd ""Name" ("a b" text);
create view paid as select o.id, cents / 100 as amount, email
                    from orders o join customers c on c.id = customer_id where email <> 'secret-literal';
insert into customers values (1, 'a', 10), (2, 'a', 20), (3, null, 30), (4, 'b', 40), (5, null, null);
"""


@dataclass
class Shop:
    url: str
    prefix: tuple
    connect: object

    def execute(self, sql):
        with closing(self.connect()) as connection:
            getattr(connection, "executescript", connection.execute)(sql)

    def ref(self, name):
        return identity.table(identity.instance_from_url(self.url), *self.prefix, name)

    def description(self, store, name):
        key = dataset_of(self.ref(name)).id
        return ask(store, describe, [key])[key].description

    def profiles(self, store, name):
        query = select(measurements).where(measurements.c.dataset_id == dataset_of(self.ref(name)).id)
        with store.read() as connection:
            row = connection.execute(query.order_by(measurements.c.at.desc())).first()
        return row.row_count, {each.pop("name"): tuple(each.values()) for each in json.loads(row.profiles)}


def on(*platforms):
    return pytest.mark.parametrize("shop", platforms, indirect=True)


@pytest.fixture(params=["postgres", "duckdb", "sqlite"])
def shop(request, tmp_path):
    path = tmp_path / f"shop.{request.param}"
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        name = server.create_database()
        made = Shop(server.url(name), (name, "public"), lambda: server.connect(name))
    elif request.param == "duckdb":
        made = Shop(f"duckdb:///{path}", ("shop", "main"), lambda: duckdb.connect(path))
    else:
        made = Shop(f"sqlite:///{path}", ("main",), lambda: sqlite3.connect(path))
    made.execute(SHOP)
    return made


def test_a_scan_gives_tables_keys_and_the_lineage_of_views(shop, run, graph, store, stored_bytes):
    assert "3 tables and 1 view in 1 schema" in run("scan", "warehouse", shop.url)
    assert graph()["paid"] == {"id": ["orders.id"], "amount": ["orders.cents"], "email": ["customers.email"]}
    assert shop.description(store, 'Odd "Name')["type"] == "table"
    orders = shop.description(store, "orders")
    assert orders["primary_key"] == ["id", "line"]
    [key] = orders["foreign_keys"]
    assert (key["columns"], key["target_columns"]) == (["customer_id"], ["id"])
    assert tuple(key["target"]["parts"]) == shop.ref("customers").parts
    assert b"secret-literal" not in stored_bytes()


def test_a_later_scan_shows_drift_and_retires_what_was_dropped(shop, run, graph):
    run("scan", "warehouse", shop.url)
    shop.execute('drop view paid; drop table "Odd ""Name"; alter table orders add column note text')
    run("scan", "warehouse", shop.url)
    assert set(graph()) == {"customers", "orders"}
    assert [(each["column"], each["change"], each["job"]) for each in run("drift", "--json")] == [
        ("note", "added", None)
    ]
    shop.execute("drop table orders; drop table customers")
    run("scan", "warehouse", shop.url)
    assert graph() == {}


@on("postgres", "duckdb")
def test_comments_are_descriptions(shop, run, store):
    shop.execute("comment on table orders is 'Sold'; comment on column paid.amount is 'In euros'")
    run("scan", "warehouse", shop.url)
    assert shop.description(store, "orders")["text"] == "Sold"
    assert shop.description(store, "paid")["columns"] == [
        {"name": "amount", "description": "In euros", "tags": []}
    ]


@on("postgres", "duckdb")
def test_filters_leave_other_schemas_alone_and_a_dropped_schema_retires(shop, run, graph):
    shop.execute("create schema marts; create view marts.totals as select sum(cents) as total from orders")
    run("scan", "warehouse", shop.url, "--exclude-schema", "MART*")
    assert "totals" not in graph()
    run("scan", "warehouse", shop.url, "--schema", "marts")
    assert graph()["totals"] == {"total": ["orders.cents"]}
    assert "paid" in graph()
    shop.execute("drop schema marts cascade")
    run("scan", "warehouse", shop.url)
    assert "totals" not in graph()
    with pytest.raises(InputError, match="has no schema mrats"):
        run("scan", "warehouse", shop.url, "--schema", "mrats")


@on("postgres")
def test_materialised_views_partitions_and_the_number_of_queries(shop, run, graph, mocker):
    shop.execute("""
        create materialized view sums as select sum(cents) as total from orders;
        create table events (day date, body json) partition by range (day);
        create table events_1 partition of events default;
        create table orders__dbt_backup (id int)""")
    assert "Profiled 5 tables" in run("scan", "warehouse", shop.url, "--profile")
    assert set(graph()) == {"customers", "orders", 'Odd "Name', "paid", "sums", "events"}
    assert graph()["sums"] == {"total": ["orders.cents"]}
    shop.execute(";".join(f"create table t{number} (id int primary key)" for number in range(30)))
    execute = mocker.spy(type(shop.connect().cursor()), "execute")
    assert len(inventory.read_inventory(database_named(shop.url)).tables) == 37
    assert 0 < execute.call_count < 20


@on("duckdb")
@pytest.mark.parametrize("scan_first", [True, False])
def test_a_view_is_its_models_for_as_long_as_there_is_one(shop, run, store, scan_first):
    def writers():
        return [edge["jobs"] for edge in run("trace", "paid.amount", "--json")["edges"]]

    view = shop.ref("paid")
    statement = Statement("select cents as amount from orders", view.instance, "shop", ["main"], target=view)
    model = JobReport("paid", "shop.paid", "model", lineage=Lineage("complete", [statement]))
    if scan_first:
        run("scan", "warehouse", shop.url)
    ingest(store, Observation("dbt", time.time(), Scope("shop", "shop", members=["paid"]), [model]))
    if not scan_first:
        run("scan", "warehouse", shop.url)
    assert writers() == [["shop.paid"]]
    ingest(store, Observation("dbt", time.time(), Scope("shop", "shop", members=[])))
    assert writers() == [["shop.main.paid"]]
    affected = run("impact", "orders.cents", "--json")["affected"]
    assert [each["name"] for each in affected] == ["shop.main.paid"]


@on("sqlite")
def test_a_broken_view_does_not_stop_the_scan(shop, run, graph):
    shop.execute("create view broken as select x from missing")
    run("scan", "warehouse", shop.url)
    assert graph()["paid"]["amount"] == ["orders.cents"]


@on("sqlite")
def test_a_scan_that_fails_halfway_retires_nothing(shop, run, graph, mocker):
    run("scan", "warehouse", shop.url)
    before = graph()
    shop.execute("drop view paid")
    mocker.patch.object(inventory, "_add_keys", side_effect=sqlite3.OperationalError("disk I/O error"))
    with pytest.raises(InputError, match="disk I/O error"):
        run("scan", "warehouse", shop.url)
    assert graph() == before


def test_profiles(shop, run, store):
    run("scan", "warehouse", shop.url, "--profile")
    rows, columns = shop.profiles(store, "customers")
    assert (rows, columns["email"]) == (5, (0.4, 2, None))
    assert columns["salary"] == (0.2, 4, pytest.approx([13, 25, 37]))
    assert shop.profiles(store, "orders") == (
        0,
        dict.fromkeys(["id", "line", "customer_id", "cents"], (None, 0, None)),
    )


@on("postgres")
@pytest.mark.parametrize("declared", [True, False])
def test_no_values_are_kept_of_a_tagged_column_or_downstream_of_it(shop, run, store, declared):
    shop.execute("create materialized view pay as select id, salary * 12 as yearly from customers")
    tags = Observation("test", 1, Scope("tags", "tags"))
    if declared:
        tags.declarations = Declarations(annotations=[Annotation("customers", "sal*", tags=["pii"])])
    else:
        description = Description(columns=[ColumnNote("SALARY", tags=["pii"])])
        tags.datasets = [DatasetReport(shop.ref("customers"), description=description)]
    ingest(store, tags)
    run("scan", "warehouse", shop.url, "--profile")
    assert shop.profiles(store, "customers")[1]["salary"] == (0.2, 4, None)
    pay = shop.profiles(store, "pay")[1]
    assert (pay["yearly"], pay["id"][2][1]) == ((0.2, 4, None), 3)


@on("sqlite")
def test_over_http_tags_are_unknown_so_no_values_are_kept(shop, run, store, monkeypatch):
    monkeypatch.setenv("LINEAL_TOKEN", new_token(store, "ingest"))
    with served(store) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        run("scan", "warehouse", shop.url, "--profile")
    drain(store)
    assert shop.profiles(store, "customers")[1]["salary"] == (0.2, 4, None)


@pytest.mark.parametrize("platform", ["duckdb", "sqlite"])
def test_a_missing_file_is_not_created(run, tmp_path, platform):
    with pytest.raises(InputError, match=f"no {platform} file"):
        run("scan", "warehouse", f"{platform}:///{tmp_path}/absent.db")
    assert not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize("password", ["hunter2", "hun@ter2", "hun/ter2#", "hun%40ter2"])
def test_no_message_holds_the_password(run, postgres, password):
    with pytest.raises(InputError) as raised:
        run("scan", "warehouse", f"postgresql://nobody:{password}@127.0.0.1:{postgres.port}/postgres")
    assert "ter2" not in str(raised.value)


@on("postgres")
def test_the_password_is_not_stored(shop, run, stored_bytes):
    assert "hunter2" not in run("scan", "warehouse", shop.url.replace("postgres@", "postgres:hunter2@"))
    assert b"hunter2" not in stored_bytes()


def test_an_airflow_connection_lands_on_the_same_datasets(shop, run, graph, monkeypatch, tmp_path):
    from airflow_plugin.operators.warehouse import WarehouseScanOperator

    platform, _, path = shop.url.partition(":///")
    monkeypatch.setenv(
        "AIRFLOW_CONN_SHOP", json.dumps({"conn_type": platform, "host": path}) if path else shop.url
    )
    monkeypatch.setenv("_AIRFLOW_PROCESS_CONTEXT", "client")
    WarehouseScanOperator(task_id="scan", conn_id="shop", schemas=shop.prefix[-1]).execute({})
    assert graph()["paid"]["amount"] == ["orders.cents"]
    exported = run("export", "json")
    for database in ("shop", shop.url):
        run("scan", "warehouse", database)
        assert run("export", "json") == exported

"""Faults that users of other lineage tools have reported, where no feature's own tests rule them out."""

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event

from lineal.analysis.alerts.notices import Audience
from lineal.analysis.alerts.outbox import alert
from lineal.analysis.drift import drift_events
from lineal.analysis.export import export
from lineal.api.app import create_api
from lineal.ingest.events import ingest_events
from lineal.model import identity
from lineal.model.observation import DatasetReport, Observation, Scope, Statement
from lineal.model.onlookers import WAREHOUSE
from lineal.questions.datasets import get_dag_graph
from lineal.questions.graph import get_trace
from lineal.sources.openlineage.events import check_event
from tests.access.company import User
from tests.incidents.test_alerts import CUT, WHOLE, clock, load, reader, rounds  # noqa: F401
from tests.openlineage import events
from tests.support.observations import (
    HOUR,
    START,
    ask,
    columns,
    dag_listing,
    flows,
    inputs,
    project,
    store_all,
    table,
    task_run,
)

ATHENA = "athena://athena.eu-west-1.amazonaws.com"
SNOWFLAKE = "snowflake://acme"


@pytest.fixture
def get(store):
    with TestClient(create_api(lambda: store, lambda: User())) as client:
        yield lambda path: client.get(f"/api/v1{path}").raise_for_status().json()


def names(store):
    return sorted(dataset.name for dataset in ask(store, export).datasets)


def tell(store, *given):
    ingest_events(store, [check_event(each) for each in given], None)


def test_athenas_short_and_long_names_are_one_table(store):
    sql = Statement("create table sales.totals as select id from sales.orders", ATHENA, "AwsDataCatalog")
    store_all(store, task_run("d.t", 1, sql))
    told = events.dataset("AwsDataCatalog.sales.orders", namespace=f"aws{ATHENA}")
    tell(store, events.event("COMPLETE", "load", 2, outputs=[told]))
    assert names(store) == ["awsdatacatalog.sales.orders", "awsdatacatalog.sales.totals"]


def test_an_event_that_spells_an_input_in_two_ways_gives_one_table(store):
    source = events.dataset("orders", namespace="postgresql://WAREHOUSE") | {"name": "shop.public.orders"}
    output = events.dataset("totals", columns={"id": ["orders.id"]})
    tell(store, events.event("COMPLETE", "sum", 1, [source], [output]))
    assert names(store) == ["shop.public.orders", "shop.public.totals"]
    assert flows(store) == {"orders.id -> totals.id"}


def test_letter_case_joins_tables_on_snowflake_and_parts_them_on_bigquery(store):
    for hour, instance in enumerate((SNOWFLAKE, "bigquery")):
        copies = (f"create table db.s.{name} as select id from db.s.raw" for name in ("Orders", "ORDERS"))
        store_all(store, task_run(f"d.t{hour}", hour, *(Statement(sql, instance) for sql in copies)))
    modelled = identity.table(SNOWFLAKE, "db", "s", "orders", exact=False)
    store_all(store, task_run("d.dbt", 3, inputs=[modelled]))
    assert names(store) == ["DB.S.ORDERS", "DB.S.RAW", "db.s.ORDERS", "db.s.Orders", "db.s.raw"]


def test_bigquery_sql_as_dbt_compiles_it_has_column_lineage(store):
    sql = """
        select safe_cast(o.id as int64) as id, item.sku
        from `my-project`.`raw`.`orders` as o, unnest(o.items) as item
        qualify row_number() over (partition by o.id order by o.placed desc) = 1
    """
    target = identity.table("bigquery", "my-project", "mart", "lines")
    store_all(store, task_run("d.dbt", 1, Statement(sql, "bigquery", target=target)))
    assert flows(store) == {
        "my-project.raw.orders.id -> my-project.mart.lines.id",
        "my-project.raw.orders.items -> my-project.mart.lines.sku",
    }


def test_after_an_edit_tables_and_columns_agree_and_the_api_serves_no_old_edge(store, get):
    for hour, source in enumerate(("before", "after")):
        store_all(store, project(hour, {"m": f"select x from {source}"}))
        assert (flows(store), inputs(store)["m"]) == ({f"{source}.x -> m.x"}, [source])
        traced = {node["name"] for node in get("/trace?name=m.x")["nodes"]}
        assert traced == {"shop.public.m.x", f"shop.public.{source}.x"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_tasks_inlets_and_outlets_add_no_edge_beside_those_of_its_dbt(either_store, order):
    launching = task_run("d.dbt", 1.1, inputs=[table("raw")], outputs=[table("mart"), table("export")])
    models = {"stage": "select x from raw", "mart": "select x from stage"}
    store_all(either_store, *[project(1, models, launched_by="d.dbt"), launching][::order])
    assert inputs(either_store) == {"raw": [], "stage": ["raw"], "mart": ["stage"], "export": ["raw"]}
    store_all(either_store, project(2, {"stage": models["stage"]}, launched_by="d.dbt"))
    assert inputs(either_store)["mart"] == ["raw"]


def test_a_task_that_moves_into_a_group_leaves_no_twin(store, get):
    sql = "insert into t (x) select x from a"
    grouped = task_run("d.copy", 2, sql)
    job = grouped.jobs[0]
    job.key, job.name, job.run.task.task_id = "group.copy", "d.group.copy", "group.copy"
    store_all(store, task_run("d.copy", 1, sql), grouped, dag_listing("d", 3, "group.copy"))
    shown = [len(get(f"/dags/d/graph?task={task}")["nodes"]) for task in ("copy", "group.copy")]
    assert shown == [0, 2]


@pytest.mark.parametrize(("question", "subject"), [(get_trace, "t.x"), (get_dag_graph, "d")])
def test_an_answer_takes_no_more_work_beside_many_other_jobs(store, question, subject):
    def steps():
        """Of SQLite's virtual machine, which unlike time does not depend on the load."""
        counted = []

        def count(connection, *_):
            connection.set_progress_handler(lambda: counted.append(1), 10)

        event.listen(store.engine, "checkout", count)
        ask(store, question, subject)
        event.remove(store.engine, "checkout", count)
        store.engine.dispose()
        return len(counted)

    def others(count):
        return project(count / 100, {f"m{number}": f"select x from s{number}" for number in range(count)})

    store_all(store, task_run("d.t", 1, "insert into t (x) select x from a"), others(10))
    few = steps()
    store_all(store, others(300))
    assert 0 < steps() < 1.5 * few


def test_new_digests_and_schemas_that_come_and_go_alert_nobody(store, clock):  # noqa: F811
    do = rounds(store, clock)
    store_all(store, reader(1), task_run("load.raw", 1, "truncate raw"))
    do(2)
    unread = task_run("load.raw", 4, "truncate raw", version="v2")
    store_all(store, load(3, WHOLE), unread, reader(5, version="v2"), load(6, WHOLE))
    assert (do(7), ask(store, drift_events)) == ([], [])


def test_a_failed_alert_logs_no_webhook_address(store, clock, caplog):  # noqa: F811
    def refuse(*_):
        raise OSError("https://hooks.example/" + "hunter2".upper())

    store_all(store, reader(1), load(2, WHOLE))
    rounds(store, clock)(3)
    store_all(store, load(4, CUT))
    clock(5)
    alert(store, Audience("http://localhost", by_slack=True), refuse)
    assert "OSError" in caplog.text
    assert "HUNTER2" not in caplog.text


def test_a_change_that_only_a_warehouse_scan_saw_is_alerted(store, clock):  # noqa: F811
    def scan(hour, schema):
        report = DatasetReport(table("raw"), columns(schema))
        return Observation(WAREHOUSE, START + hour * HOUR, Scope("scan", "scan"), datasets=[report])

    do = rounds(store, clock)
    store_all(store, reader(1), scan(2, WHOLE))
    do(3)
    store_all(store, scan(4, CUT))
    [(recipient, notice)] = do(5)
    assert (recipient, "amount was removed" in str(notice.lines)) == ("finance@example.com", True)

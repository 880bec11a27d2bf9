from itertools import permutations

import pytest

from lineal.analysis.export import export
from lineal.ingest.events import ingest_events
from lineal.model.reasons import NOT_MAPPED
from lineal.settings import Settings
from lineal.sources.openlineage.events import check_event
from lineal.store.database import Store
from tests.openlineage.events import dataset, event, everything_in, job_type, runs, tell
from tests.support.observations import ask, changes, flows, inputs, store_all, task_run

SPARK = job_type("SPARK", "SQL_JOB")


def exported(store):
    return {each.name.removeprefix("shop.public."): each for each in ask(store, export).datasets}


def test_the_parts_of_a_run_add_up_in_any_order(new_store):
    parts = [
        event("START", "load", 1, inputs=["orders", "rates"]),
        event("RUNNING", "load", 2, outputs=[dataset("totals", columns={"total": ["orders.cents"]})]),
        event("COMPLETE", "load", 3, outputs=[dataset("totals", "total int, day date")]),
    ]
    together = new_store()
    ingest_events(together, list(map(check_event, parts)), None)
    assert flows(together) == {"orders.cents -> totals.total"}
    assert inputs(together)["totals"] == ["orders", "rates"]
    assert exported(together)["totals"].columns[0].reason == NOT_MAPPED
    for order in permutations(parts):
        store = new_store()
        tell(store, *order, order[0])
        assert exported(store) == exported(together)
        assert runs(store) == [("load", "success")]


def test_a_later_success_replaces_an_outputs_lineage_and_a_failure_does_not(new_store):
    history = [
        event("COMPLETE", "load", 1, ["old"], ["totals"], run="1"),
        event("COMPLETE", "load", 2, ["new"], ["totals"], run="2"),
        event("FAIL", "load", 3, ["broken"], ["totals"], run="3"),
        event("COMPLETE", "load", 4, run="4"),
    ]
    for order in (history, history[::-1]):
        store = new_store()
        tell(store, *order)
        assert inputs(store) == {"new": [], "totals": ["new"]}


def test_a_stream_that_never_completes_has_lineage(store):
    stream = job_type("FLINK", "JOB") | {"processingType": "STREAMING"}
    topic = dataset("clicks", namespace="kafka://broker:9092")
    tell(store, event("START", "sink", 1, [topic], [dataset("clicks", "id int")], jobType=stream))
    assert inputs(store)["clicks"] == ["kafka://broker:9092/clicks"]
    assert runs(store) == [("sink", "running")]


@pytest.mark.parametrize(
    "orders",
    [
        "warehouse.orders",
        {"name": "warehouse.orders"},
        {"namespace": "warehouse", "name": "orders"},
        {"namespace": "warehouse", "name": "warehouse.orders"},
    ],
)
def test_the_bare_event(store, orders):
    report = {"namespace": "bi", "name": "report"}
    tell(store, {"eventType": "complete", "job": {"name": "etl"}, "inputs": [orders], "outputs": [report]})
    tell(store, {"eventType": "COMPLETE", "job": "load", "outputs": ["warehouse.orders"]})
    assert [each.name for each in ask(store, export).datasets] == ["bi.report", "warehouse.orders"]
    assert inputs(store)["bi.report"] == ["warehouse.orders"]
    assert runs(store) == [("etl", "success"), ("load", "success")]


@pytest.mark.parametrize(
    ("link", "named_by_others"),
    [
        (("hive://meta:9083", "sales.orders"), ("hive://meta:9083", "SALES.orders")),
        (("hdfs://meta/user/hive/warehouse", "sales.orders"), ("hive://meta:9083", "sales.orders")),
        (
            ("unitycatalog://dbc.example", "main.sales.orders"),
            ("databricks://dbc.example", "main.sales.orders"),
        ),
        (
            ("arn:aws:glue:eu-west-1:1234", "table/sales/orders"),
            ("awsathena://athena.eu-west-1.amazonaws.com", "AwsDataCatalog.sales.orders"),
        ),
    ],
)
def test_a_table_that_spark_names_by_path_is_the_table_that_others_name(store, link, named_by_others):
    links = {"identifiers": [{"namespace": link[0], "name": link[1], "type": "TABLE"}]}
    by_path = dataset("orders", namespace="s3://lake", symlinks=links)
    tell(
        store,
        event("COMPLETE", "app.insert", 1, ["raw"], [by_path], jobType=SPARK),
        event(
            "COMPLETE", "report", 2, [dataset(named_by_others[1], namespace=named_by_others[0])], ["report"]
        ),
    )
    graph = inputs(store)
    assert len(graph) == 3
    assert graph[graph["report"][0]] == ["raw"]


def test_sql_is_resolved_with_the_schemas_of_the_event(store):
    sql = {"query": "insert into totals select * from orders where note = 'hunter2'"}
    tell(
        store,
        event("START", "load", 1, [dataset("orders", "id int, note text")], sql=sql),
        event("COMPLETE", "load", 2, outputs=[dataset("totals", "id int, note text")]),
    )
    assert flows(store) == {"orders.id -> totals.id", "orders.note -> totals.note"}
    assert "hunter2" not in everything_in(store)


def test_sql_whose_schemas_cannot_be_told_makes_up_no_table(store):
    source = dataset("orders") | {"name": "shop.raw.orders"}
    tell(
        store,
        event(
            "COMPLETE",
            "load",
            1,
            [source],
            ["totals"],
            sql={"query": "create table totals as select id from orders"},
        ),
    )
    assert inputs(store) == {"shop.raw.orders": [], "totals": ["shop.raw.orders"]}


def test_dbts_relative_duckdb_path_means_the_known_file(store):
    for hour, path in enumerate(("/data/shop.duckdb", "./shop.duckdb")):
        tell(
            store,
            event("COMPLETE", path, hour, outputs=[dataset("shop.main.a", namespace=f"duckdb://{path}")]),
        )
    assert [each.instance for each in ask(store, export).datasets] == ["duckdb:///data/shop.duckdb"]


def test_the_lineage_facet_says_which_input_feeds_which_output(store):
    def entry(output, source):
        node = dataset(source) | {"type": "DATASET"}
        return dataset(output) | {
            "type": "DATASET",
            "inputs": [node],
            "fields": {"id": {"inputs": [node | {"field": "id"}]}},
        }

    stated = event(
        None, "split", 1, ["a", "b"], ["x", "y"], lineage={"entries": [entry("x", "a"), entry("y", "b")]}
    )
    tell(store, stated | {"run": None})
    assert inputs(store) == {"a": [], "b": [], "x": ["a"], "y": ["b"]}
    assert flows(store) == {"a.id -> x.id", "b.id -> y.id"}
    assert runs(store) == []


def test_a_datasets_facets_stand_until_replaced_or_deleted(store):
    def described(hour, **facets):
        return {"eventTime": event(None, "", hour)["eventTime"], "dataset": dataset("orders", **facets)}

    tell(store, described(2, ownership={"owners": [{"name": "team:sales"}]}))
    tell(store, described(3, tags={"tags": [{"key": "pii", "value": "true"}]}, schema="id int"))
    tell(store, described(1, ownership={"owners": [{"name": "team:former"}]}))
    assert exported(store)["orders"].owners == ["team:sales"]
    tell(store, described(4, ownership={"_deleted": True}))
    assert exported(store)["orders"].owners == []


def test_a_rename_carries_columns_over_and_a_drop_writes_nothing(store):
    renamed = {"lifecycleStateChange": "RENAME", "previousIdentifier": dataset("draft")}
    tell(
        store,
        event("COMPLETE", "publish", 1, outputs=[dataset("orders", "id int", lifecycleStateChange=renamed)]),
        event(
            "COMPLETE",
            "tidy",
            2,
            ["log"],
            [dataset("draft", lifecycleStateChange={"lifecycleStateChange": "DROP"})],
        ),
    )
    assert flows(store) == {"draft.id -> orders.id"}
    assert inputs(store)["draft"] == []


def test_drift_is_seen_but_not_between_two_views_of_a_table(new_store):
    def written(hour, schema, **more):
        return event(
            "COMPLETE", "app.write", hour, outputs=[dataset("orders", schema)], run=str(hour), **more
        )

    store = new_store()
    tell(
        store,
        written(1, "id bigint"),
        written(2, "id long", jobType=SPARK),
        written(3, "id bigint, day date"),
    )
    assert [change[:3] for change in changes(store)] == [("orders", "day", "added")]

    catalog = task_run("shop.read", 2, "select id from orders", schemas={"orders": "id bigint, day date"})
    for is_first in (True, False):
        store = new_store()
        if is_first:
            store_all(store, catalog)
        tell(store, written(1, "id long"), written(3, "id string"))
        store_all(store, catalog)
        assert changes(store) == []
        assert [column.name for column in exported(store)["orders"].columns] == ["day", "id"]


@pytest.mark.parametrize("on_postgres", [False, True])
def test_no_secret_reaches_the_store(request, home, on_postgres):
    server = request.getfixturevalue("postgres") if on_postgres else None
    url = server and server.url(server.create_database(), "postgresql+psycopg")
    source = dataset("db.s.t", namespace="jdbc:postgresql://me:hunter2@host:5432?password=hunter2")
    source["facets"]["dataSource"] = {"uri": "postgres://me:hunter2@host"}
    field = source | {"field": "a", "transformations": [{"type": "DIRECT", "description": "a = 'hunter2'"}]}
    lineage = {"fields": {"b": {"inputFields": [field], "transformationDescription": "'hunter2'"}}}
    target = dataset("out.csv?sig=hunter2", namespace="s3://key:hunter2@bucket", columnLineage=lineage)
    run_facets = {
        "errorMessage": {"message": "hunter2"},
        "environmentVariables": {"environmentVariables": [{"name": "KEY", "value": "hunter2"}]},
    }
    code = {
        "sql": {"query": """select "hunter2", 'hunter2' -- hunter2"""},
        "sourceCode": {"sourceCode": "hunter2"},
    }
    with Store(Settings(home=home, db=url)) as store:
        for hour, kind in ((2, "FAIL"), (1, "START")):
            tell(
                store,
                event(kind, "app.job", hour, [source], [target], "1", run_facets, jobType=SPARK, **code),
            )
        assert flows(store) == {"db.s.t.a -> s3://bucket/out.csv.b"}
        assert "hunter2" not in everything_in(store)

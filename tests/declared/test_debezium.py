import itertools
import json

import pytest

from lineal.analysis.export import export
from lineal.settings import Settings
from lineal.sources.debezium.observe import ConnectorReader
from lineal.store.database import Store
from tests.support.observations import ask, flows, inputs, store_all, task_run

SOURCE = {
    "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
    "database.hostname": "warehouse",
    "database.password": "hunter2",
    "database.dbname": "shop",
    "topic.prefix": "app",
}
SINK = {
    "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
    "connection.url": "jdbc:postgresql://lake/lake?currentSchema=raw&user=etl&password=hunter2",
    "topics.regex": r"app\..*",
}
ROUTER = {"transforms": "r", "transforms.r.type": "org.apache.kafka.connect.transforms.RegexRouter"}


def application():
    schemas = {"orders": "id int", "users": "id int, email text, card text, pin text"}
    return task_run("app.scan", 1, "select 1 from orders, users", schemas=schemas)


@pytest.fixture
def load(cli, write):
    return lambda content, *more: cli("ingest", "debezium", write("c.json", json.dumps(content)), *more)


def copied(store):
    return {name: sources for name, sources in inputs(store).items() if sources}


def test_columns_travel_from_table_to_topic_to_table_in_any_order(write, tmp_path):
    masks = {
        "table.exclude.list": "PUBLIC.ord.*",
        "column.exclude.list": "public.users.card",
        "column.mask.with.4.chars": r".*\.pin",
        "column.mask.hash.SHA-256.with.salt.hunter2": "public.users.email",
    }
    reader = ConnectorReader("kafka", {}, pytest.fail)
    files = [write(f"{number}.json", json.dumps(each)) for number, each in enumerate([SOURCE | masks, SINK])]
    for number, order in enumerate(itertools.permutations([*map(reader.observe, files), application()])):
        with Store(Settings(home=tmp_path / str(number))) as store:
            store_all(store, *order)
            assert flows(store) == {
                *(f"users.{name} -> kafka.app.public.users.{name}" for name in ("id", "email")),
                *(
                    f"kafka.app.public.users.{name} -> lake.raw.app_public_users.{name}"
                    for name in ("id", "email", "pin")
                ),
            }
            assert ask(store, export).datasets[0].type == "topic"
            assert not any(b"hunter2" in path.read_bytes() for path in store.settings.home.glob("lineal.db*"))


@pytest.mark.parametrize(
    ("settings", "topics"),
    [
        (
            {"table.whitelist": r"public\.orders,public.unseen"},
            {"app.public.orders": ["orders"], "app.public.unseen": ["unseen"]},
        ),
        ({"schema.exclude.list": "public"}, {}),
        (
            {"topic.prefix": None, "database.server.name": "old", "topic.delimiter": "-"},
            {"old-public-orders": ["orders"], "old-public-users": ["users"]},
        ),
        (
            ROUTER | {"transforms.r.regex": r".*\.(?<t>o\w+)", "transforms.r.replacement": "cdc_${t}"},
            {"cdc_orders": ["orders"], "app.public.users": ["users"]},
        ),
        (
            ROUTER
            | {
                "transforms.r.regex": r"(.*)\.(.*)",
                "transforms.r.replacement": "$2",
                "transforms.r.predicate": "p",
            }
            | {"predicates.p.type": "a.TopicNameMatches", "predicates.p.pattern": "(.*)users"},
            {"app.public.orders": ["orders"], "users": ["users"]},
        ),
        (
            {"transforms": "r", "transforms.r.type": "io.debezium.transforms.ByLogicalTableRouter"}
            | {"transforms.r.topic.regex": r"(\w+)\..*", "transforms.r.topic.replacement": "$1.all"},
            {"app.all": ["orders", "users"]},
        ),
    ],
)
def test_topics_are_named_as_debezium_names_them(store, load, settings, topics):
    store_all(store, application())
    load({"name": "cdc", "config": SOURCE | settings})
    assert copied(store) == {f"kafka.{topic}": tables for topic, tables in topics.items()}


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"collection.name.format": "Cdc_${source.table}"}, "lake.raw.cdc_orders"),
        ({"connection.url": "jdbc:mysql://etl:${env:PASSWORD}@lake:3307/lake"}, "lake.app_public_orders"),
        ({"connection.url": "jdbc:sqlserver://lake:1433;databaseName=lake"}, "lake.dbo.app_public_orders"),
        (
            {"connection.url": "jdbc:snowflake://x.snowflakecomputing.com/?db=lake"},
            "LAKE.PUBLIC.APP_PUBLIC_ORDERS",
        ),
        (
            {
                "connector.class": "io.confluent.connect.jdbc.JdbcSinkConnector",
                "table.name.format": "cdc.Orders",
            },
            "lake.cdc.Orders",
        ),
    ],
)
def test_a_sink_names_its_table(store, load, settings, name):
    load([SINK | settings | {"topics": "app.public.orders"}])
    assert copied(store) == {name: ["kafka.app.public.orders"]}


def test_a_transform_that_may_change_columns_leaves_table_lineage(store, load):
    store_all(store, application())
    load(
        SOURCE
        | {"transforms": "r", "transforms.r.type": "org.apache.kafka.connect.transforms.ReplaceField$Value"}
    )
    assert (flows(store), copied(store)["kafka.app.public.users"]) == (set(), ["users"])


def test_a_dump_of_kafka_connect_retires_what_left_it(store, load):
    source = SOURCE | {"database.hostname": "${env:HOST}", "table.include.list": "public.orders"}
    configs = {"cdc": source, "lake": SINK, "search": {"connector.class": "x.SearchSink"}}
    dump = {
        name: {"info": {"name": name, "config": config}, "status": {}} for name, config in configs.items()
    }
    assert "`database.hostname` is a placeholder" in load(dump)
    options = "--instance", "cdc=postgres://warehouse", "--kafka", "broker:9092"
    assert "left out search" in load(dump, *options)
    topic = "kafka://broker:9092/app.public.orders"
    assert copied(store) == {topic: ["orders"], "lake.raw.app_public_orders": [topic]}
    del dump["lake"]
    load(dump, *options)
    assert copied(store) == {topic: ["orders"]}


def test_a_properties_file_is_read(store, cli, write):
    text = r"""
        # Orders
        connector.class = io.debezium.connector.mysql.MySqlConnector
        database.hostname: db
        topic.prefix=app
        table.include.list=shop\\.orders,\
            shop.users
    """
    cli("ingest", "debezium", write("cdc.properties", text))
    assert copied(store) == {f"kafka.app.shop.{name}": [f"shop.{name}"] for name in ("orders", "users")}


@pytest.mark.parametrize(
    "text",
    [
        '{"database.password": "hunter2",}',
        '{"database.password": "hunter2"}',
        json.dumps(SOURCE | {"column.mask.hash.MD5.with.salt.hunter2": "("}),
        json.dumps(SINK | {"connection.url": "jdbc:postgresql://lake/?password=hunter2"}),
        json.dumps(SINK | {"connection.url": "jdbc:oracle:thin:etl/hunter2@lake"}),
    ],
    ids=range(5),
)
def test_no_message_echoes_a_credential(cli, write, text):
    told = cli("ingest", "debezium", write("c.json", text))
    assert "c.json" in told and ("Error" in told or "left out" in told)
    assert "hunter2" not in told

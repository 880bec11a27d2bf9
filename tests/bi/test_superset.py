"""`lineal ingest superset`"""

import threading
import zipfile

import pytest

from lineal.errors import InputError
from lineal.sources.bi.connections import Connection, connection_from
from tests.bi.graph import stored_bytes
from tests.bi.superset_stand_in import PASSWORD, StandIn, shop, zipped

ORDERS = "shop.marts.orders."


@pytest.fixture
def ingest_zip(graph, warehouse, tmp_path):
    def ingest(objects, *options, kind="Dashboard"):
        (tmp_path / "export.zip").write_bytes(zipped(objects, kind))
        return graph.run("ingest", "superset", tmp_path / "export.zip", *options)

    return ingest


@pytest.fixture
def server(monkeypatch, warehouse):
    for name, value in {
        "SUPERSET_USERNAME": "reader",
        "SUPERSET_PASSWORD": PASSWORD,
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, value)
    with StandIn() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def without(path):
    return {name: content for name, content in shop().items() if name != path}


def test_datasets_charts_and_dashboards_are_traced_by_field(graph, ingest_zip, home):
    ingest_zip(shop())
    assert graph.fields("superset.dataset:orders") == {
        "cents": {ORDERS + "cents"},
        "status": {ORDERS + "status"},
        "placed_at": {ORDERS + "placed_at"},
        "euros": {ORDERS + "cents"},
        "count": "indirect",
        "cents (metric)": {ORDERS + "cents"},
        "basket": {ORDERS + "cents", ORDERS + "id"},
    }
    assert graph.fields("superset.chart:Revenue") == {
        "placed_at": {"superset.dataset:orders.placed_at"},
        "cents": {"superset.dataset:orders.cents (metric)"},
        "AVG(euros)": {"superset.dataset:orders.euros"},
        "max(CENTS) filter (where status = '***')": {"superset.dataset:orders.cents"},
    }
    for field in ("chart:Revenue.placed_at", "dashboard:Sales.Contacts: email"):
        assert graph.sources(field, "indirect") == {"superset.dataset:orders.status"}
    assert list(graph.fields("superset.chart:Contacts")) == ["email"]
    assert "superset.dashboard:Sales.Contacts: email" in graph.reached("customers.email")
    assert b"literal-in" not in stored_bytes(home)


def test_a_zip_retires_only_if_it_is_all_of_superset(graph, ingest_zip):
    ingest_zip(shop())
    ingest_zip(without("charts/Orders.yaml"))
    assert "superset.chart:Orders" in graph.datasets()
    ingest_zip(without("charts/Orders.yaml"), kind="assets")
    assert "superset.chart:Orders" not in graph.datasets()


def test_a_folder_retires_what_has_left_it(graph, warehouse, tmp_path):
    (tmp_path / "export.zip").write_bytes(zipped(shop()))
    zipfile.ZipFile(tmp_path / "export.zip").extractall(tmp_path)
    graph.run("ingest", "superset", tmp_path / "export")
    (tmp_path / "export" / "charts" / "Orders.yaml").unlink()
    graph.run("ingest", "superset", tmp_path / "export")
    charts = {name for name in graph.datasets() if ".chart:" in name}
    assert charts == {"superset.chart:Revenue", "superset.chart:Contacts"}


def test_namesakes_stay_apart(graph, ingest_zip):
    objects = shop()
    objects["charts/Orders.yaml"]["slice_name"] = "Revenue"
    ingest_zip(objects)
    assert {"superset.chart:Revenue (count)", "superset.chart:Revenue (revenue)"} <= graph.datasets().keys()


def test_a_server_under_another_address_is_noted_and_can_be_mapped(graph, ingest_zip):
    objects = shop()
    objects["databases/Warehouse.yaml"]["sqlalchemy_uri"] = "postgresql://pooler:6432/shop"
    assert "--instance 'Warehouse=postgres://db:5432'" in ingest_zip(objects).stderr
    ingest_zip(objects, "--instance", "Warehouse=postgres://db:5432")
    assert {"superset.chart:Revenue.cents", "superset.sql:buyers.cents"} <= graph.reached("orders.cents")


@pytest.mark.parametrize(
    ("url", "connection"),
    [
        (
            "snowflake://me:XXX@Org_Account/shop?role=bi",
            Connection("snowflake://org-account", "SHOP", "PUBLIC"),
        ),
        ("bigquery://shop-1/marts", Connection("bigquery", "shop-1", "marts")),
        ("mysql+pymysql://me@db/shop", Connection("mysql://db:3306", None, "shop")),
        ("duckdb:////data/shop.duckdb", Connection("duckdb:///data/shop.duckdb", "shop", "main")),
        (
            "databricks://token:x@host?catalog=shop&schema=marts",
            Connection("databricks://host", "shop", "marts"),
        ),
    ],
)
def test_a_database_url_gives_the_identity_that_dbt_uses(url, connection):
    assert connection_from(url) == connection


def test_bad_bundles_are_refused_by_name(graph, ingest_zip, tmp_path):
    with pytest.raises(InputError, match=r"charts/Orders\.yaml lacks its name"):
        ingest_zip(shop() | {"charts/Orders.yaml": {"uuid": "count"}})
    with pytest.raises(InputError, match=r"Warehouse/orders\.yaml lacks its name"):
        ingest_zip(shop() | {"datasets/Warehouse/orders.yaml": None})
    with pytest.raises(InputError, match="holds no dataset"):
        ingest_zip({})
    path = tmp_path / "export.zip"
    path.write_bytes(zipped(shop())[:-50])
    with pytest.raises(InputError, match="not a whole"):
        graph.run("ingest", "superset", path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("charts/big.yaml", b" " * 33 * 1024**2)
    with pytest.raises(InputError, match=r"big\.yaml is over the limit"):
        graph.run("ingest", "superset", path)


def test_the_api_is_read_page_by_page_past_an_expired_token(graph, server, home):
    server.faults["chart/export"] = 401
    graph.run("ingest", "superset", server.url)
    datasets = graph.datasets()
    assert datasets["superset.chart:Orders"]["inputs"] == ["superset.dataset:orders"]
    assert datasets["superset.dataset:orders"]["owners"] == ["bi@example.com"]
    assert b"of-the-login" not in stored_bytes(home)


@pytest.mark.parametrize(("part", "status"), [("page:1", 500), ("dataset/export", 403), ("chart/", 302)])
def test_a_failure_halfway_retires_nothing(graph, server, part, status):
    graph.run("ingest", "superset", server.url)
    before = graph.datasets()
    del server.objects["dashboards/Sales.yaml"]
    server.faults[part] = status
    with pytest.raises(InputError, match=f"answered {status}"):
        graph.run("ingest", "superset", server.url)
    assert graph.datasets() == before
    graph.run("ingest", "superset", server.url)
    assert before.keys() - graph.datasets().keys() == {"superset.dashboard:Sales"}


def test_a_wrong_password_is_told_and_a_token_needs_none(graph, server, monkeypatch):
    monkeypatch.setenv("SUPERSET_PASSWORD", "wrong")
    with pytest.raises(InputError, match="login answered 401"):
        graph.run("ingest", "superset", server.url)
    monkeypatch.setenv("SUPERSET_TOKEN", server.token)
    assert "3 charts" in graph.run("ingest", "superset", server.url).stdout

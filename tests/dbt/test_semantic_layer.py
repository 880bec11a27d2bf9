"""Semantic models, metrics and saved queries in both specs, and keys and contracts, from real dbt."""

import shutil

import pytest

from lineal.model.observation import Column, ColumnNote
from tests.bi.graph import Graph
from tests.dbt.shop_project import Shop, edit_json

ORDERS, CUSTOMERS, VISITS = (f"semantic.semantic_model:{name}." for name in ("orders", "customers", "visits"))
METRICS = {
    "sales": ({ORDERS + "amount"}, set()),
    "german_orders": (
        {ORDERS + "order_count"},
        {ORDERS + "is_paid", ORDERS + "customer", CUSTOMERS + "customer", CUSTOMERS + "country"},
    ),
    "basket": ({"semantic.metric:sales.value", "semantic.metric:german_orders.value"}, set()),
    "growth": ({"semantic.metric:sales.value"}, {ORDERS + "placed_at"}),
    "sales_to_date": ({ORDERS + "amount"}, {ORDERS + "placed_at"}),
    "long_minutes": ({VISITS + "long_minutes"}, {VISITS + "is_long"}),
    "minutes_to_date": ({"semantic.metric:long_minutes.value"}, {VISITS + "seen_at"}),
    "return_rate": (
        {"semantic.metric:visit_count.value", "semantic.metric:long_visits.value"},
        {VISITS + "customer", VISITS + "seen_at"},
    ),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Shop.on_duckdb(tmp_path_factory.mktemp("semantic"), "semantic").dbt("build")


@pytest.fixture
def graph(built, home):
    (home / "inbox").mkdir(parents=True)
    (home / "inbox" / "build.json").write_bytes(built.payloads[0])
    return Graph()


def test_each_kind_of_metric_has_its_sources_and_conditions(graph):
    found = {
        name: tuple(graph.sources(f"metric:{name}.value", kind) for kind in ("direct", "indirect"))
        for name in METRICS
    }
    assert found == METRICS


def test_a_column_reaches_only_the_metrics_made_from_it(graph):
    assert {name for name in graph.reached("raw.customers.country_code") if "customers" not in name} == {
        "semantic.saved_query:by_country.customer__country",
        "warehouse.analytics.sales_by_country.customer__country",
    }
    assert graph.fields(VISITS[:-1])["long_minutes"] == {"warehouse.analytics.visits.seconds"}
    assert "board" in graph.reached("analytics.orders.cents")
    assert "board" not in graph.reached("analytics.orders.status")


def test_a_saved_query_has_its_groups_and_filter(graph):
    assert graph.fields("semantic.saved_query:by_country")["metric_time__week"] == {ORDERS + "placed_at"}
    assert ORDERS + "is_paid" in graph.sources("saved_query:by_country.sales", "indirect")


def test_the_artifacts_give_the_same_and_a_removed_metric_retires(graph, built, tmp_path):
    before = graph.datasets()
    target = shutil.copytree(built.target, tmp_path / "target")
    (target / "run_results.json").unlink()

    def remove(manifest):
        del manifest["metrics"]["metric.semantic.growth"], before["semantic.metric:growth"]
        manifest["metadata"]["generated_at"] = "2100-01-01T00:00:00Z"

    edit_json(target / "manifest.json", remove)
    graph.run("ingest", "dbt", target)
    assert graph.datasets() == before


def test_keys_contracts_and_privacy_flags(built):
    orders, customers = (built.seen.datasets[name] for name in ("orders", "customers"))
    assert (orders.description.primary_key, customers.description.primary_key) == (["order_id"], ["id"])
    [key] = orders.description.foreign_keys
    assert (key.columns, key.target, key.target_columns) == (["customer_id"], customers.ref, ["id"])
    assert orders.description.contract == []
    assert customers.description.contract[:2] == [Column("id", "integer"), Column("name", "text")]
    assert customers.description.columns == [ColumnNote("name", None, ["pii"])]


@pytest.mark.parametrize("command", ["first", "freshness"])
def test_foreign_keys_of_a_source_and_to_a_version_before_and_after_compiling(duck, command):
    datasets = getattr(duck, command).seen.datasets
    targets = [datasets[name].description.foreign_keys[0].target.parts[1:] for name in ("orders", "refunds")]
    assert targets == [("raw", "customers"), ("analytics", "customers_v1")]

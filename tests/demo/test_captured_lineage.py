"""The shop's whole graph and drift, as the command line shows them."""

import json
import subprocess

import pytest

from airflow_plugin.demo.checks import verify

INPUTS = {
    "main.customers": set(),
    "main.orders": set(),
    "main.refunds": set(),
    "raw.app_customers": {"main.customers"},
    "raw.app_orders": {"main.orders"},
    "raw.app_refunds": {"main.refunds"},
    "reference.countries": set(),
    "staging.stg_customers": {"raw.app_customers"},
    "staging.stg_orders": {"raw.app_orders"},
    "staging.stg_refunds": {"raw.app_refunds"},
    "marts.fct_orders": {"staging.stg_orders", "staging.stg_refunds", "marts.fct_orders"},
    "marts.dim_customers": {"staging.stg_customers", "reference.countries", "marts.fct_orders"},
    "marts.daily_sales": {"marts.fct_orders", "marts.dim_customers"},
    "exports/regional_sales.csv": {"marts.daily_sales"},
    "reference.calendar": set(),
    "shop.semantic_model:sales": {"marts.daily_sales"},
    "shop.metric:net_revenue": {"shop.semantic_model:sales"},
    "Weekly sales": {"marts.daily_sales"},
    "Revenue by region": {"shop.metric:net_revenue", "shop.semantic_model:sales"},
    "churn_features": {"marts.dim_customers"},
    "crm_sync": {"marts.dim_customers"},
    "set_sales_targets": {"marts.daily_sales"},
    "Sales targets": {"set_sales_targets"},
    "Customer retention": {"marts.dim_customers"},
}


@pytest.fixture(scope="module")
def read(demo):
    """Runs a command on the demo's store. Names lose the warehouse's name and the data folder."""
    list(verify(demo))  # Waits for the last task's lineage.

    def run(*arguments):
        output = subprocess.check_output(["lineal", *arguments], env=demo.airflow.environment, text=True)
        return json.loads(output.replace('"warehouse.', '"').replace(f'"{demo.shop.data}/', '"'))

    return run


def test_the_graph_is_the_shop_and_nothing_else(read):
    datasets = read("export", "json")["datasets"]
    assert {dataset["name"]: set(dataset["inputs"]) for dataset in datasets} == INPUTS


def test_a_price_flows_from_the_application_to_every_consumer(read):
    nodes = read("trace", "orders.total_cents", "--down", "--json")["nodes"]
    assert {node["name"]: node["hops"] for node in nodes} == {
        "main.orders.total_cents": 0,
        "raw.app_orders.total_cents": 1,
        "staging.stg_orders.total": 2,
        "marts.fct_orders.paid": 3,
        "marts.daily_sales.revenue": 4,
        "marts.dim_customers.lifetime_value": 4,
        "exports/regional_sales.csv.revenue": 5,
        "Weekly sales": 5,
        "Customer retention": 5,
        "set_sales_targets": 5,
        "Sales targets": 6,
        "churn_features.spend": 5,
        "crm_sync.customer_value": 5,
        "shop.semantic_model:sales.revenue": 5,
        "shop.metric:net_revenue.value": 6,
        "Revenue by region.Revenue": 7,
    }


def test_every_declared_name_has_linked_up(read):
    assert read("unlinked", "--json") == []


def test_the_drift_is_the_release_and_nothing_else(read):
    assert sorted(
        (event["dataset"], event["column"], event["change"]) for event in read("drift", "--json")
    ) == [
        ("main.customers", "country_code", "renamed"),
        ("main.orders", "coupon_code", "added"),
        ("main.orders", "discount_percent", "retyped"),
        ("raw.app_customers", "country_code", "renamed"),
        ("raw.app_orders", "coupon_code", "added"),
        ("raw.app_orders", "discount_percent", "retyped"),
        ("staging.stg_orders", "discount_percent", "retyped"),
    ]


def test_drift_in_a_model_names_the_commit_and_the_task_that_ran_dbt(demo, read):
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=demo.shop.project, text=True).strip()
    (event,) = read("drift", "--dataset", "stg_orders", "--json")
    assert (event["commit"], event["task_id"]) == (head, "dbt_build")
    assert event["dag_run_id"] == demo.rounds[1]["shop_transform"]


def test_an_unused_new_column_reaches_only_its_copy(read):
    events = read("drift", "--dataset", "main.orders", "--json")
    (added,) = (event for event in events if event["change"] == "added")
    assert [consumer["name"] for consumer in added["downstream"]] == ["raw.app_orders"]

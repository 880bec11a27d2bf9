"""From dbt to the store, through the `lineal` command."""

import shutil
import subprocess
import sys

import pytest

from benchmarks.dbt_project import generate, write_artifacts
from tests.dbt.shop_project import SECRETS, edit_json


def receive(home, *commands):
    (home / "inbox").mkdir(parents=True, exist_ok=True)
    for number, finished in enumerate(commands):
        (home / "inbox" / f"{number}.json").write_bytes(finished.payloads[0])


def columns_of(exported):
    return {
        f"{dataset['name']}.{column['name']}".partition(".")[2]: column
        for dataset in exported["datasets"]
        for column in dataset["columns"]
    }


@pytest.fixture
def export(lineal):
    return lambda: lineal("export", "json", "--json")


@pytest.mark.parametrize("database", ["duck", "pg"])
def test_the_hook_gives_column_lineage_that_the_cli_then_leaves_as_it_is(
    request, database, home, lineal, export
):
    story = request.getfixturevalue(database)
    receive(home, story.first)
    exported = export()
    columns = columns_of(exported)

    def sources(name):
        return [source.partition(".")[2] for source in columns[name]["direct"]]

    assert sources("analytics.stg_orders.amount") == ["raw.orders.cents"]
    assert sources("analytics.revenue.revenue") == ["analytics.stg_orders.amount"]
    assert sources("analytics.order_batches.order_id") == ["analytics.stg_orders.order_id"]
    assert sources("analytics.order_history.dbt_valid_from") == ["analytics.stg_orders.placed_at"]
    assert sources("analytics.customers.country") == ["analytics.customers_v2.country"]
    assert "Weekly sales" in [
        node["name"] for node in lineal("trace", "raw.orders", "--down", "--json")["nodes"]
    ]
    if database == "pg":
        assert lineal("ingest", "dbt", story.first.target).stderr.count("--instance") == 0
        assert export() == exported


def test_a_source_change_is_drift_on_the_run_that_saw_it(duck, home, lineal):
    receive(home, duck.first, duck.freshness, duck.second, duck.broken, duck.retried)
    [drift] = lineal("drift", "--json")
    assert (drift["dataset"], drift["column"], drift["change"]) == ("warehouse.raw.orders", "coupon", "added")
    assert drift["run"] == duck.second.seen.jobs["dbt shop"].run.name


def test_failed_and_partial_runs_erase_nothing(duck, home, export):
    receive(home, duck.second)
    before = export()
    receive(home, duck.broken)
    assert export() == before


def test_a_stale_file_changes_nothing(duck, target, lineal, export):
    lineal("ingest", "dbt", target, "--instance", duck.instance)
    before = export()
    shutil.copy(duck.retried.target / "manifest.json", target)
    message = lineal("ingest", "dbt", target, "--instance", duck.instance, status=2).stderr
    assert f"{target}/run_results.json is from another dbt invocation" in message
    assert export() == before


def test_a_leftover_freshness_file_is_named_and_left_out(duck, lineal):
    done = lineal("ingest", "dbt", duck.second.target)
    assert "sources.json: it is from another dbt invocation" in done.stderr
    assert "duckdb://?" in done.stderr


def test_sql_that_does_not_parse_keeps_table_lineage(target, lineal):
    def spoil(results):
        for result in results["results"]:
            if result["unique_id"] == "model.shop.revenue":
                result["compiled_code"] = "select ((( from"

    edit_json(target / "run_results.json", spoil)
    assert "shop.revenue" in lineal("ingest", "dbt", target).stdout
    traced = lineal("trace", "warehouse.analytics.revenue", "--up", "--json")
    assert "warehouse.raw.orders" in [node["name"] for node in traced["nodes"]]


def test_no_environment_value_or_var_reaches_the_store(duck, home, lineal):
    assert "'open'" in (duck.second.target / "manifest.json").read_text()
    lineal("ingest", "dbt", duck.second.target)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"finance@example.com" in stored
    assert [secret for secret in (*SECRETS.values(), "'open'") if secret.encode() in stored] == []


@pytest.mark.parametrize(
    "url", ["postgres://user:hunter2@db:5432", "warehouse.duckdb", "postgres://db:hunter2"]
)
def test_an_instance_that_does_not_fit_is_refused(duck, home, lineal, url):
    message = lineal("ingest", "dbt", duck.first.target, "--instance", url, status=2).stderr
    assert "duckdb:///" in message
    assert "hunter2" not in message
    assert not home.exists()


def test_the_project_folder_in_place_of_its_target(duck, lineal):
    assert f"{duck.shop.dir}/target" in lineal("ingest", "dbt", duck.shop.dir, status=2).stderr


def test_every_column_of_a_generated_project_has_lineage(tmp_path, lineal, export):
    write_artifacts(tmp_path / "generated", models=40)
    lineal("ingest", "dbt", tmp_path / "generated")
    found = {name: column for name, column in columns_of(export()).items() if name.startswith("analytics.")}
    assert set(found) == {f"analytics.{m.name}.{name}" for m in generate(40) if m.sql for name in m.columns}
    assert {column["reason"] for column in found.values() if not column["direct"]} <= {"indirect"}
    assert all(column["direct"] for name, column in found.items() if name.endswith(".id"))


def test_the_reader_needs_only_the_standard_library():
    script = """
import sys
before = set(sys.modules)
import dbt_hooks, dbt_hooks.artifacts.observe, lineal.emit
assert not hasattr(dbt_hooks, "plugins")
print(sorted({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['dbt_hooks', 'lineal']\n"

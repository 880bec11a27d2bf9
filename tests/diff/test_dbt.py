"""The example project, compiled by dbt before and after a change and for two targets."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

import example_dags
from lineal.cli.diffing import compute_diff
from lineal.cli.main import build_app
from lineal.errors import InputError

EPHEMERAL = {
    "models/staging/big.sql": "{{ config(materialized='ephemeral') }} "
    "select order_id, total * 2 as twice from {{ ref('stg_orders') }}",
    "models/marts/big_orders.sql": "select order_id as id, twice from {{ ref('big') }}",
}
EDITS = [
    ("macros/from_cents.sql", "/ 100", "/ 10"),
    ("macros/generate_schema_name.sql", "{{ custom_schema_name or target.schema }}", "pr_7"),
    ("profiles.yml", "warehouse.duckdb", "ci.duckdb"),
    ("models/staging/big.sql", "select order_id", "select -order_id as order_id"),
    ("models/marts/daily_sales.sql", "'cancelled'", "'refunded'"),
    (
        "models/marts/fct_orders.sql",
        "left join refunds on refunds.",
        "-- Why.\nLEFT JOIN refunds ON refunds.",
    ),
    ("models/staging/stg_customers.sql", "as country_code", "as country"),
]
CHANGES = {
    ("warehouse.marts.big_orders", "id", "logic"),
    ("warehouse.marts.daily_sales", None, "rows"),
    ("warehouse.staging.stg_customers", "country", "renamed"),
    ("warehouse.staging.stg_orders", "total", "logic"),
    ("warehouse.staging.stg_refunds", "amount", "logic"),
}


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sides")
    base = shutil.copytree(Path(*example_dags.__path__, "dbt"), folder / "base")
    for path, text in EPHEMERAL.items():
        (base / path).write_text(text)
    head = shutil.copytree(base, folder / "head")
    for path, old, new in EDITS:
        text = (head / path).read_text()
        assert old in text
        (head / path).write_text(text.replace(old, new))
    environment = os.environ | {"SHOP_DATA": str(folder), "LINEAL_HOME": str(folder / "unused")}
    compiling = [
        subprocess.Popen(["dbt", "-q", "compile"], cwd=each, env=environment) for each in (base, head)
    ]
    assert [process.wait(300) for process in compiling] == [0, 0]
    return str(base / "target"), str(head / "target")


def run(*arguments):
    return CliRunner().invoke(build_app(), list(arguments), catch_exceptions=False).stdout


def test_a_large_base_is_read_apart_with_the_same_result(targets, home, tmp_path):
    padded = Path(shutil.copytree(targets[0], tmp_path / "padded"), "manifest.json")
    padded.write_bytes(padded.read_bytes() + b" " * (5 << 20))
    assert compute_diff(str(padded.parent), targets[1]) == compute_diff(*targets)
    padded.write_bytes(padded.read_bytes() + b"}")
    with pytest.raises(InputError, match="is not JSON"):
        compute_diff(str(padded.parent), targets[1])


def uncompiled(target, folder, is_chosen):
    manifest = json.loads(Path(target, "manifest.json").read_bytes())
    for node in filter(is_chosen, manifest["nodes"].values()):
        node.pop("compiled_code", None)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return str(folder)


@pytest.mark.parametrize("from_store", [False, True])
def test_the_edits_reach_the_dashboards(targets, home, from_store):
    base, head = targets
    if from_store:
        run("ingest", "dbt", base, "--instance", "duckdb:///data/warehouse.duckdb")
    result = json.loads(run("diff", "store" if from_store else base, head, "--json"))
    assert {(each["dataset"], each["column"], each["kind"]) for each in result["changes"]} == CHANGES
    effects = {each["name"]: each["effect"] for each in result["affected"]}
    assert effects["warehouse.marts.dim_customers"] == "breaks"
    assert effects["Weekly sales"] == effects["Customer retention"] == "blocked"
    assert {"finance@example.com", "growth@example.com"} <= set(result["owners"])


def test_the_reports_show_expressions_and_reviewers(targets, home):
    for options in ((), ("--markdown",)):
        text = run("diff", *targets, *options)
        for part in ("total_cents / 100", "total_cents / 10 ", "Required reviewers", "finance@example.com"):
            assert part in text
    assert "```mermaid" in text
    assert run("diff", targets[0], targets[0]).startswith("No change")


def test_only_edited_models_need_to_be_compiled(targets, home, tmp_path):
    base, head = targets
    slim = uncompiled(head, tmp_path, lambda node: node["name"] == "dim_customers")
    assert compute_diff(base, slim) == compute_diff(base, head)
    with pytest.raises(InputError, match=r"shop\.daily_sales was edited, but HEAD holds no compiled SQL"):
        compute_diff(base, uncompiled(head, tmp_path, lambda node: node["name"] == "daily_sales"))
    with pytest.raises(InputError, match="as after `dbt parse`"):
        compute_diff(base, uncompiled(head, tmp_path, bool))


def test_a_wrong_path_gets_the_right_one(targets, home):
    base, head = targets
    for given in (Path(head).parent, Path(head, "manifest.json")):
        with pytest.raises(InputError, match=f"Give {head}$"):
            compute_diff(base, str(given))
    with pytest.raises(InputError, match="line 1 is no scanned state"):
        compute_diff(base, f"{head}/../profiles.yml")

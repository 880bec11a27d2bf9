"""Each source column of the example project is really renamed. dbt must fail and skip as predicted."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import duckdb

EXAMPLES = Path(__file__).parents[2] / "example_dags"
RAW_TABLES = """
    create schema raw;
    create table raw.app_customers (id int, email text, full_name text, country text, signed_up_at timestamp);
    create table raw.app_orders (
        id int, customer_id int, status text, total_cents int, discount_percent int,
        ordered_at timestamp, updated_at timestamp
    );
    create table raw.app_refunds (id int, order_id int, amount_cents int, refunded_at timestamp);
    create table raw.visits (tested int, filtered int, unused_in_cte int, related int, spare int);
"""
# The example's staging models name every column, so these add the less obvious ways to depend on one.
ADDED = {
    "all_visits.sql": "select * from {{ source('web', 'visits') }}",
    "visit_count.sql": "select count(*) as n from {{ ref('all_visits') }} where filtered > 0",
    "visit_report.sql": "select n from {{ ref('visit_count') }}",
    "any_visit.sql": "with c as (select unused_in_cte from {{ ref('all_visits') }}) select 1 as one from c",
    "after_both.sql": "select n from {{ ref('visit_count') }} cross join {{ ref('stg_customers') }}",
    "web.yml": """
        sources:
          - name: web
            schema: raw
            tables: [{name: visits, columns: [{name: tested, data_tests: [unique]}]}]
        models:
          - name: all_visits
            columns:
              - name: related
                data_tests: [relationships: {arguments: {to: "ref('stg_customers')", field: customer_id}}]
    """,
}


def renamed_in_turn(folder):
    project = shutil.copytree(EXAMPLES / "dbt", folder / "dbt", ignore=shutil.ignore_patterns("target"))
    for name, text in ADDED.items():
        (project / "models" / name).write_text(textwrap.dedent(text))
    warehouse, report = folder / "warehouse.duckdb", folder / "outcomes.json"
    with duckdb.connect(warehouse) as connection:
        connection.execute(RAW_TABLES)
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("renaming_runner.py"), warehouse, report],
        cwd=project,
        env={**os.environ, "SHOP_DATA": str(folder)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(report.read_text())


def test_dbt_fails_and_skips_what_was_predicted(cli, tmp_path):
    happened, predicted = {}, {}
    for column, outcomes in renamed_in_turn(tmp_path).items():
        happened[column] = {
            name: {"error": "breaks", "skipped": "blocked"}[status]
            for name, (kind, status) in outcomes.items()
            if status == "error" or (status, kind) == ("skipped", "model")
        }
        impact = cli("impact", column, "--change", "rename", "--json")
        predicted[column] = {
            each["name"].rpartition(".")[2]: each["effect"]
            for each in impact["affected"]
            if each["effect"] in ("breaks", "blocked") and each["type"] in ("table", "view", "test")
        }
        assert impact["unknown"] == []
    assert predicted == happened
    assert len(happened) == 21
    assert [column for column, effects in happened.items() if not effects] == ["raw.visits.spare"]

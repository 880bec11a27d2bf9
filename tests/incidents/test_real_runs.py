"""A small sample of the benchmark, and the hook's own profiles, on real dbt."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.dbt.shop_project import Shop


def test_injected_faults_are_ranked_first():
    faults = ["unit/payments/stg"]
    command = [
        sys.executable,
        "-m",
        "benchmarks.incidents",
        "--days",
        "1",
        "--no-freshness",
        "--only",
        *faults,
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300)
    assert done.stdout.count("the true cause is first in 1 of 1") == 2, done.stdout + done.stderr


@pytest.mark.parametrize("platform", ["duckdb", "postgres"])
def test_the_hook_profiles_tables_without_their_values(platform, tmp_path, postgres):
    if platform == "duckdb":
        shop = Shop.on_duckdb(tmp_path)
    else:
        shop = Shop.on_postgres(tmp_path, postgres, postgres.create_database())
    finished = shop.dbt("run", "--select", "stg_orders", LINEAL_PROFILE_SECONDS="200")
    assert (finished.status, finished.lineal_lines) == (0, [])
    run, profiled = finished.all_seen
    assert not any(report.profiles for report in run.observation.datasets)
    orders = profiled.datasets["orders"]
    assert orders.row_count == 3
    assert {each.name: each.distinct for each in orders.profiles}["status"] == 2
    assert not any(each.quantiles for each in orders.profiles)

"""What the shared demo ran and captured."""

import csv

import duckdb
import httpx2
import psutil
import pytest

from airflow_plugin.demo.checks import verify
from airflow_plugin.demo.shop import DAG_IDS


def test_every_check_passes(demo):
    assert {claim: problem for claim, problem in verify(demo) if problem} == {}


def test_the_check_fails_for_drift_on_another_run(demo, monkeypatch):
    monkeypatch.setattr(demo, "rounds", demo.rounds[::-1])
    problems = [problem for _, problem in verify(demo, patience=0) if problem]
    assert len(problems) == 1
    assert "pinned on other runs" in problems[0]


@pytest.mark.parametrize("dag_id", DAG_IDS)
def test_each_dag_ran_twice(demo, dag_id):
    runs = demo.airflow.rest("GET", f"/dags/{dag_id}/dagRuns")["dag_runs"]
    assert {run["dag_run_id"]: run["state"] for run in runs} == {
        run_ids[dag_id]: "success" for run_ids in demo.rounds
    }
    assert len(runs) == 2


def test_the_export_counts_the_orders_of_both_releases(demo):
    with (demo.shop.data / "exports" / "regional_sales.csv").open() as file:
        rows = list(csv.DictReader(file))
    with duckdb.connect(demo.shop.warehouse, read_only=True) as warehouse:
        [(orders, coupons)] = warehouse.sql(
            "select count(*), count(coupon_code) from raw.app_orders where status != 'cancelled'"
        ).fetchall()
    assert coupons == 4
    assert sum(int(row["orders"]) for row in rows) == orders


def test_only_the_api_server_listens_and_only_on_loopback(demo):
    addresses = set()
    for process in demo.airflow.processes.family():
        try:
            connections = process.net_connections("inet")
        except psutil.NoSuchProcess:
            continue
        addresses |= {tuple(each.laddr) for each in connections if each.status == psutil.CONN_LISTEN}
    assert addresses == {("127.0.0.1", demo.airflow.port)}


def test_the_password_is_private_and_not_a_default(demo):
    login = {"username": demo.user, "password": "admin"}
    assert httpx2.post(f"{demo.url}/auth/token", json=login, trust_env=False).status_code == 401
    assert (demo.home / "airflow" / "passwords.json").stat().st_mode & 0o077 == 0

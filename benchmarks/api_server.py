"""What reports over HTTP cost a real Airflow API server, and how soon they show.

    python -m benchmarks.api_server [--models 5000] [--workers 1]

The peer is the same server while it is idle.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.ingest import measure
from benchmarks.throughput import reports
from dbt_hooks.artifacts.folder import read_folder
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.warehouse import Warehouse
from dbt_hooks.launch import Launch
from lineal.emit import deliver, encode
from lineal.ingest.inbox import waiting
from lineal.remote import call
from lineal.settings import Settings
from lineal.store.database import Store
from tests.support.airflow import Airflow
from tests.support.api import new_token
from tests.support.observations import task_run


def response_times(airflow: Airflow, goes_on: Callable[[list[float]], object]) -> str:
    waits: list[float] = []
    while len(waits) < 2 or goes_on(waits):
        waits.append(airflow.client.get("/api/v2/dags").raise_for_status().elapsed.total_seconds() * 1000)
        time.sleep(0.02)
    p95 = statistics.quantiles(waits, n=20, method="inclusive")[-1]
    return f"median {statistics.median(waits):.0f} ms, p95 {p95:.0f} ms, slowest {max(waits):.0f} ms"


def during_large_ingest(airflow: Airflow, worker: Settings, models: int) -> str:
    target = airflow.folder / "target"
    measure([sys.executable, "-m", "benchmarks.dbt_project", "artifacts", target, "--models", models])
    content = encode(observe(read_folder(target), Warehouse("duckdb:///bench.duckdb", None), Launch()))
    server, start = Settings(airflow.lineal_home), time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(lambda: (call(worker, "/observations", content), time.perf_counter() - start)[1])
        times = response_times(airflow, lambda _: not sent.done() or waiting(server))
    taken = f"{len(content) >> 20} MB taken in {sent.result():.2f} s"
    return f"{times}; {taken} and stored in {time.perf_counter() - start:.1f} s"


def seconds_until_shown(airflow: Airflow, worker: Settings, number: int) -> float:
    time.sleep(random.random() / 2)
    start = time.perf_counter()
    deliver(task_run(f"dag_{number}.load", 1, f"create table shown_{number} as select x from a"), worker)
    while f"shown_{number}" not in airflow.client.get(f"/lineal/api/v1/dags/dag_{number}/graph").text:
        time.sleep(0.02)
    return time.perf_counter() - start


def taken_a_second(airflow: Airflow, worker: Settings) -> float:
    contents, start = list(islice(reports(random.Random(1)), 100)) * 30, time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: call(worker, "/observations", content), contents))
    while waiting(Settings(airflow.lineal_home)):
        time.sleep(0.02)
    return len(contents) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--workers", default="1")
    options = parser.parse_args()
    models = options.models
    with tempfile.TemporaryDirectory() as folder:
        airflow = Airflow(folder, Path(folder, "dags"), {"AIRFLOW__API__WORKERS": options.workers})
        airflow.create_database()
        with Store(Settings(airflow.lineal_home)) as store:
            token = new_token(store, "ingest")
        worker = replace(Settings(Path(folder, "worker")), report_url=airflow.url, token=token)
        with airflow.component("api-server"), airflow.client:
            airflow.log_in()
            airflow.rest("GET", "/dags")
            print(f"Airflow's list of DAGs, idle: {response_times(airflow, lambda waits: len(waits) < 100)}")
            print(f"While {models:,} models come in: {during_large_ingest(airflow, worker, models)}")
            shown = [seconds_until_shown(airflow, worker, number) for number in range(20)]
            print(
                f"A run shows in its tab after {statistics.median(shown):.2f} s; at most {max(shown):.2f} s"
            )
            print(f"Observations taken and stored: {taken_a_second(airflow, worker):.0f} a second")


if __name__ == "__main__":
    main()

"""The same questions over HTTP, of a large store and of one a tenth its size, on both databases.

    python -m benchmarks.scale [--datasets 50000] [--folder FOLDER] [--postgres URL]

Stores in FOLDER and on the server at URL are kept and used again. CPU is that of the client, the API and a
PostgreSQL on this host together. Callers are stand-ins, so Airflow's check of a login is not in the figures.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
from fastapi import Request
from sqlalchemy import create_engine, make_url, select

from benchmarks.ingest import measure
from benchmarks.scale_store import PER_DAG, TREE, dag_name, fill, table_name
from lineal.analysis.rights import Caller
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.ids import id_of, public_id
from lineal.store.tables import datasets
from tests.support.api import served
from tests.support.observations import store_all, task_run
from tests.support.postgres import running_postgres

TABLE = TREE + 150
QUESTIONS = {
    "DAG tab": f"dags/{dag_name(TREE - 1)}/graph?nearest=40",
    "DAG tab, reading the hub": f"dags/{dag_name(TABLE)}/graph?nearest=40",
    "dataset panel": f"datasets/{public_id(id_of(table_name(TABLE)))}",
    "hub's panel": f"datasets/{public_id(id_of('shop.core.calendar'))}",
    "search, one match": f"search?q=_{TABLE:05}",
    "search, common word": "search?q=orders",
    "search, column": "search?q=created",
    "three-hop trace": f"trace?name={table_name(TABLE)}.id&depth=3",
    "misspelled name": f"trace?name={table_name(TABLE).rpartition('.')[2]}x",
    "impact, 10,000 columns": "impact?name=core.events.id&change=logic",
}
_LIBRARIES = "import typer, rich.console, sqlalchemy; from pydantic import BaseModel"


class _User:
    caller = Caller("user", "someone")

    def __init__(self, request: Request) -> None:
        self._is_limited = "limited" in request.headers

    def readable_dags(self, dag_ids: set[str]) -> set[str]:
        own = {dag_name(number) for number in range(0, TREE + 200, PER_DAG)}
        return dag_ids & own if self._is_limited else dag_ids

    def may_read_code(self, dag_id: str) -> bool:
        return True


def opened(folder: Path, name: str, server: str | None) -> Store:
    if not server:
        return Store(Settings(home=folder / name))
    with create_engine(server, isolation_level="AUTOCOMMIT").connect() as connection:
        if not connection.exec_driver_sql(f"SELECT 1 FROM pg_database WHERE datname = '{name}'").first():
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
    url = make_url(server).set(database=name).render_as_string(hide_password=False)
    return Store(Settings(home=folder / f"{name}_postgres", db=url))


def cpu_seconds(store: Store) -> float:
    seconds = 0.0
    if store.engine.name == "postgresql":
        with store.read() as connection:
            query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
            for (pid,) in connection.exec_driver_sql(query):
                with suppress(psutil.Error):
                    seconds += sum(psutil.Process(pid).cpu_times()[:2])
    return seconds + time.process_time()


def time_question(store: Store, client: httpx.Client, path: str) -> tuple[float, float]:
    """Milliseconds of CPU on average, and of waiting at the 95th percentile."""
    answer = client.get(path)
    if answer.status_code not in (200, 404):
        sys.exit(f"{path}: {answer.text}")
    waits: list[float] = []
    before = cpu_seconds(store)
    while len(waits) < 3 or (len(waits) < 40 and sum(waits) < 0.8):
        waits.append(client.get(path).elapsed.total_seconds())
    cpu = (cpu_seconds(store) - before) / len(waits)
    return cpu * 1000, statistics.quantiles(waits, n=20, method="inclusive")[-1] * 1000


def time_questions(store: Store, size: int) -> dict[str, tuple[float, float]]:
    with store.read() as connection:
        is_empty = not connection.scalar(select(datasets.c.id).limit(1))
    if is_empty:
        fill(store, size)
    costs = {}
    with served(store, _User) as url:
        for suffix, headers in (("", {}), (" (limited user)", {"limited": "yes"})):
            with httpx.Client(base_url=f"{url}/lineal/api/v1", headers=headers, timeout=300) as client:
                costs |= {key + suffix: time_question(store, client, path) for key, path in QUESTIONS.items()}
    return costs


def bytes_per_unchanged_run(store: Store, runs: int = 300) -> float:
    def size_after(hours: range) -> int:
        sql, schemas = "create table b as select x + 1 as y from a", {"a": "x int", "b": "y int"}
        store_all(store, *(task_run("dag.task", hour, sql, schemas=schemas) for hour in hours))
        with store.read() as connection:
            pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            files = "SELECT pg_database_size(current_database())"
            return connection.exec_driver_sql(pages if store.engine.name == "sqlite" else files).scalar_one()

    before = size_after(range(-runs - 20, -runs))
    return (size_after(range(-runs, 0)) - before) / runs


def time_command(store: Store) -> str:
    command = [Path(sys.executable).with_name("lineal"), "trace", f"{table_name(TABLE)}.id", "--depth", 3]
    where = {"LINEAL_HOME": store.settings.home, "LINEAL_DB": store.settings.store_url}
    imports = [sys.executable, "-c", _LIBRARIES + ("; import psycopg" if store.settings.db else "")]
    pairs = [(measure(command, **where).cpu, measure(imports).cpu) for _ in range(3)]
    whole, floor = map(min, zip(*pairs, strict=True))
    return f"`lineal trace`: {whole:.2f} s CPU, {whole / floor:.2f} times the import of its libraries"


def report(folder: Path, server: str | None, size: int) -> None:
    with (
        opened(folder, f"scale_{size // 10}", server) as small,
        opened(folder, f"scale_{size}", server) as large,
        opened(folder, f"scale_runs_{time.time_ns()}", server) as empty,
    ):
        few, many = time_questions(small, size // 10), time_questions(large, size)
        print(f"{large.engine.name:40} ms CPU at {size // 10:,} and {size:,} datasets; ratio; p95 wall")
        for key, (cpu, wall) in many.items():
            print(f"  {key:40} {few[key][0]:7.1f} {cpu:7.1f} {cpu / few[key][0]:6.2f} {wall:7.0f}")
        print(f"  {time_command(large)}")
        print(f"  An unchanged run adds {bytes_per_unchanged_run(empty):.0f} bytes", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=50_000)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--postgres")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = arguments.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = arguments.postgres or stack.enter_context(running_postgres()).url(
            "postgres", "postgresql+psycopg"
        )
        for each in (None, server):
            report(folder, each, arguments.datasets)


if __name__ == "__main__":
    main()

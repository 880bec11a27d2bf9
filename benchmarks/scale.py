"""The same questions over HTTP, of a large store and of one a tenth its size, on both databases.

    python -m benchmarks.scale FOLDER [--datasets 50000]

The stores are built in FOLDER, which takes minutes, and used again. Times are wall times, client included;
the two stores are asked in turns, and the ratio is that of their medians. Callers are stand-ins, so Airflow's
check of a login is not in the figures. The limited user may read 28 DAGs.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
from fastapi import Request
from sqlalchemy import select

from benchmarks.ingest import measure
from benchmarks.scale_store import PER_DAG, TREE, dag_name, fill, table_name
from lineal.analysis.rights import Caller
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.ids import id_of, public_id
from lineal.store.tables import datasets
from tests.support.api import served
from tests.support.observations import store_all, task_run
from tests.support.postgres import Postgres, running_postgres

TABLE = TREE + 150
QUESTIONS = {
    "DAG tab": f"dags/{dag_name(TREE - 1)}/graph?nearest=40",
    "DAG tab, reading the hub": f"dags/{dag_name(TABLE)}/graph?nearest=40",
    "dataset panel": f"datasets/{public_id(id_of(table_name(TABLE)))}",
    "hub's panel": f"datasets/{public_id(id_of('shop.core.calendar'))}",
    "search, one match": f"search?q=_{TABLE:05}",
    "search, common word": "search?q=orders",
    "search, no match": "search?q=zebra",
    "search, column": "search?q=created",
    "three-hop trace": f"trace?name={table_name(TABLE)}.id&depth=3",
    "three-hop trace of a table": f"trace?name={table_name(TABLE)}&depth=3",
    "misspelled name": f"trace?name={table_name(TABLE).rpartition('.')[2]}x",
    "impact, 10,000 columns": "impact?name=core.events.id&change=logic",
}
_OWN_DAGS = {dag_name(number) for number in range(0, TREE + 200, PER_DAG)}
_LIBRARIES = "import typer, rich.console, sqlalchemy; from pydantic import BaseModel"


class _User:
    caller = Caller("user", "someone")

    def __init__(self, request: Request) -> None:
        self._is_limited = "limited" in request.headers

    def readable_dags(self, dag_ids: set[str]) -> set[str]:
        return dag_ids & _OWN_DAGS if self._is_limited else dag_ids

    def may_read_code(self, dag_id: str) -> bool:
        return True


def opened(folder: Path, name: str, server: Postgres | None) -> Store:
    if not server:
        return Store(Settings(home=folder / name))
    with server.connect() as connection:
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            server.create_database(name)
    return Store(Settings(home=folder / f"{name}_postgres", db=server.url(name, "postgresql+psycopg")))


def filled(folder: Path, size: int, server: Postgres | None) -> Store:
    store = opened(folder, f"scale_{size}", server)
    with store.read() as connection:
        is_empty = not connection.scalar(select(datasets.c.id).limit(1))
    if is_empty:
        fill(store, size)
    return store


def waits(client: httpx.Client, urls: list[str]) -> list[list[float]]:
    """Milliseconds for each address, after one request that is not counted."""

    def wait(url: str) -> float:
        start = time.perf_counter()
        answer = client.get(url)
        if answer.status_code not in (200, 404):
            sys.exit(f"{url}: {answer.text}")
        return (time.perf_counter() - start) * 1000

    is_slow = min(map(wait, urls)) > 100
    rounds = [[*map(wait, urls)] for _ in range(20 if is_slow else 40)]
    return [[*each] for each in zip(*rounds, strict=True)]


def time_questions(small: Store, large: Store) -> None:
    with served(small, _User) as few, served(large, _User) as many:
        for who, headers in (("A user of all DAGs", {}), ("A limited user", {"limited": "yes"})):
            print(f"  {who:32} p95 small  p95 large  median large  ratio")
            with httpx.Client(headers=headers, timeout=300) as client:
                for title, path in QUESTIONS.items():
                    both = waits(client, [f"{url}/lineal/api/v1/{path}" for url in (few, many)])
                    slow = (statistics.quantiles(each, n=20, method="inclusive")[-1] for each in both)
                    base, usual = map(statistics.median, both)
                    figures = "".join(f"{each:8.1f} ms" for each in slow)
                    print(f"    {title:29}{figures}{usual:11.1f} ms{usual / base:7.2f}", flush=True)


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
    pairs = [(measure(command, **where).wall, measure(imports).wall) for _ in range(5)]
    whole, floor = map(min, zip(*pairs, strict=True))
    return f"`lineal trace`: {whole:.2f} s, {whole / floor:.2f} times the import of its libraries"


def report(folder: Path, server: Postgres | None, size: int) -> None:
    with filled(folder, size // 10, server) as small, filled(folder, size, server) as large:
        print(f"{large.engine.name}, at {size // 10:,} and {size:,} datasets")
        time_questions(small, large)
        print(f"  {time_command(large)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--datasets", type=int, default=50_000)
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    with running_postgres(folder / "postgres") as server:
        for each in (None, server):
            report(folder, each, arguments.datasets)
    with tempfile.TemporaryDirectory() as scratch, running_postgres() as server:
        for each in (None, server):
            with opened(Path(scratch), "runs", each) as store:
                print(
                    f"An unchanged run adds {bytes_per_unchanged_run(store):.0f} bytes to {store.engine.name}"
                )


if __name__ == "__main__":
    main()

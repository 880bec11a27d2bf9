"""Fills a store with rows like those that ingest writes, far faster than ingest could.

Each table has 20 columns and a task with 20 runs. A DAG is five layers of five tables, and four DAGs make a
chain. Every tenth table joins the hub `calendar`. The first 500 tables are instead a tree of copies of
`events`, whose `id` reaches all their columns. So a question has a like answer at every size.
"""

import time
from collections import defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection

from lineal.store import bulk, tables
from lineal.store.database import Store
from lineal.store.ids import column_id, id_of, to_json

WIDTH = RUNS = 20
PER_DAG = 25
TREE = 500
_SUBJECTS = ("orders", "customers", "payments", "sessions", "stock", "refunds", "invoices")
_NOW = time.time()


def table_name(number: int) -> str:
    return f"shop.team_{number // 100}.{_SUBJECTS[number % 7]}_{number:05}"


def dag_name(number: int) -> str:
    return f"dag_{number // PER_DAG}"


def column_names(number: int) -> list[str]:
    own = (f"{_SUBJECTS[index % 7]}_measure_{number // 100}_{index}" for index in range(WIDTH - 3))
    return ["id", "day", "created_at", *own]


def fill(store: Store, size: int) -> None:
    rows: dict[str, list[tuple]] = defaultdict(list)
    for name in ("shop.core.events", "shop.core.calendar"):
        for table, row in _dataset(name, column_names(0)):
            rows[table].append(row)
    for number in range(size):
        for table, row in _task(number):
            rows[table].append(row)
    with store.write() as connection:
        for name in [*rows]:
            _insert(connection, name, sorted(rows.pop(name)))
    if not store.is_sqlite:
        with store.engine.connect() as connection:
            # As autovacuum would have by now.
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")


def _insert(connection: Connection, name: str, rows: list[tuple]) -> None:
    table = tables.metadata.tables[name]
    padding = (None,) * (len(table.columns) - len(rows[0]))
    if connection.dialect.name == "sqlite":
        bulk.insert_new(connection, table, (row + padding for row in rows))
        return
    with connection.connection.cursor().copy(f'COPY "{name}" FROM STDIN') as copy:
        for row in rows:
            copy.write_row(row + padding)


def _dataset(name: str, names: list[str], drifts: bool = False) -> Iterator[tuple[str, tuple]]:
    key = id_of(name)
    yield "datasets", (key, "postgres://warehouse:5432", name, name.rpartition(".")[2], name[::-1])
    yield from (("columns", (column_id(key, each), key, each, each)) for each in names)
    for days, first_type in ((RUNS, "int"), (3, "bigint"))[: 1 + drifts]:
        seen = [(each, "text" if index else first_type, None, "airflow") for index, each in enumerate(names)]
        yield "schema_versions", (key, _NOW - days * 86400, _NOW, id_of(name, days), key, to_json(seen))


def _inputs(number: int) -> dict[str, list[str]]:
    if number < 5:
        return {"shop.core.events": column_names(0)}
    if number < TREE:
        parents = [number // 5 - 1]
    else:
        layer = number // 5 * 5 - 5
        parents = [layer + number % 5, layer + (number + 1) % 5] if number % 100 >= 5 else []
    return {table_name(parent): column_names(parent) for parent in parents}


def _task(number: int) -> Iterator[tuple[str, tuple]]:
    name, dag, task = table_name(number), dag_name(number), f"build_{number}"
    key, scope, job, claim, start = id_of(name), id_of(dag), id_of(task), id_of(task, 1), _NOW - RUNS * 86400
    sql = f"create table {name} as select {', '.join(column_names(number))} from ..."
    yield from _dataset(name, column_names(number), drifts=number % 20 == 0)
    if number % PER_DAG == 0:
        yield "scopes", (scope, dag, "airflow", "prod", True, None, dag, None, None, None, 0.0)
    yield "jobs", (job, scope, task, f"{dag}.{task}", "task", _NOW, "SQL", f'["team_{number // 100}"]')
    yield "timelines", (job, "[]", False)
    yield "launches", (job, dag, task)
    yield "codes", (job, "sql", sql)
    yield "readings", (job, job, job, "[]", "[]", to_json({"statements": [{"sql": sql}]}))
    yield "sightings", (job, _NOW, job, "complete", True)
    yield "claims", (claim, key, job, "table", None, to_json(column_names(number)), True)
    yield "spans", (claim, start, None, job, job, "prod", "run")
    yield from _edges(number, key, claim)
    for days in range(1, RUNS + 1):
        at, run = _NOW - days * 86400, id_of(name, days)
        outcome = (f"run_{days}", "success", at, at, False, True, True, None, at, at + 1)
        yield "runs", (run, job, *outcome, dag, task, f"run_{days}", 1)
        yield "measurements", (key, at, run, key, 1000)


def _edges(number: int, key: int, claim: int) -> Iterator[tuple[str, tuple]]:
    inputs = [(id_of(name), names) for name, names in _inputs(number).items()]
    yield from (("dataset_edges", (claim, source, key, False)) for source, _ in inputs)
    for index, column in enumerate(column_names(number)):
        target = column_id(key, column)
        yield "claim_columns", (target, claim, index, column)
        for source, names in inputs if index % 4 == 0 else inputs[:1]:
            yield "column_edges", (target, claim, column_id(source, names[index]), "direct", "identity")
        if number < 5 and index:
            yield "column_edges", (target, claim, column_id(inputs[0][0], "id"), "direct", "transformation")
    if number >= TREE and number % 10 == 0:
        hub = id_of("shop.core.calendar")
        yield "dataset_edges", (claim, hub, key, False)
        yield "column_edges", (key, claim, column_id(hub, "day"), "indirect", "join")

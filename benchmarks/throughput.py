"""Task observations arriving at a steady rate, while the server's background ingest stores them.

    python -m benchmarks.throughput FOLDER [--rate 500] [--seconds 20]

Every observation is the costly kind: a finished task whose SQL has a newly rendered date, with the schemas
of its three tables. They come from 500 DAGs, a little out of order, and each tenth ends a DAG run. Another
process leaves them where the API would. The stores are in FOLDER; in that of
`benchmarks.scale`, they are its large ones.
"""

import argparse
import multiprocessing
import random
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.scale import opened
from lineal.emit import encode
from lineal.ingest.background import ingest_in_background
from lineal.ingest.inbox import drain, queues_of
from lineal.ingest.queues import leave
from lineal.settings import Settings
from lineal.store.database import Store
from tests.support.observations import HOUR, START, dag_listing, task_run
from tests.support.postgres import running_postgres

DAGS, TASKS = 500, 9
SQL = """
insert into sales_{n} (day, region, customers, revenue)
select o.created_at::date, c.region, count(distinct c.id), sum(o.total_cents) / 100.0
from orders_{n} o join customers_{n} c on c.id = o.customer_id
where o.status = 'paid' and o.created_at >= '{moment}'
group by 1, 2
"""
TABLES = {
    "orders": "id bigint, customer_id bigint, status text, total_cents int, created_at timestamp, note text",
    "customers": "id bigint, name text, email text, region text, signed_up_at timestamp, plan text",
    "sales": "day date, region text, customers int, revenue numeric",
}


def reports(chance: random.Random) -> Iterator[bytes]:
    tasks = [f"task_{number}" for number in range(TASKS)]
    while True:
        for task in [*tasks, None]:
            for number in range(DAGS):
                dag, hour = f"flow_{number}", (time.time() - START - chance.random()) / HOUR
                if task is None:
                    yield encode(dag_listing(dag, hour, *tasks))
                    continue
                suffix = f"{number}_{task}"
                schemas = {f"{name}_{suffix}": columns for name, columns in TABLES.items()}
                run = task_run(
                    f"{dag}.{task}", hour, SQL.format(n=suffix, moment=datetime.now(UTC)), schemas=schemas
                )
                run.datasets = [replace(each, at=run.at - 0.1, candidate=True) for each in run.datasets]
                yield encode(run)


def send(settings: Settings, count: int, rate: float) -> None:
    source, start = reports(random.Random(1)), time.monotonic()
    with Store(settings) as store:
        for number in range(count):
            time.sleep(max(start + number / rate - time.monotonic(), 0))
            leave(store, next(source))


def sender(store: Store, count: int, rate: float) -> multiprocessing.process.BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=send, args=(store.settings, count, rate))
    process.start()
    return process


def drain_rate(store: Store) -> float:
    sender(store, DAGS * (TASKS + 1), float("inf")).join()
    start = time.perf_counter()
    return drain(store).stored / (time.perf_counter() - start)


def keep_up(store: Store, rate: float, seconds: float) -> str:
    stop = ingest_in_background(lambda: store)
    process, waits, backlogs, start = sender(store, int(rate * seconds), rate), [], [], None
    while process.is_alive() or backlogs[-1]:
        time.sleep(0.2)
        items = [item for queue in queues_of(store) for item in queue.waiting()]
        backlogs.append(len(items))
        if items:
            start = start or items[0].arrived_at
            waits.append(time.time() - items[0].arrived_at)
            end = items[-1].arrived_at
    stop.set()
    early, late = map(statistics.mean, (backlogs[: len(backlogs) // 2], backlogs[len(backlogs) // 2 :]))
    return (
        f"at {rate * seconds / (end - start):.0f} a second, a mean of {early:.0f} wait in the first half "
        f"and {late:.0f} in the second; the longest wait is {max(waits):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=500)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--datasets", type=int, default=50_000)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    with running_postgres(folder / "postgres") as server:
        for each in (None, server):
            with opened(folder, f"scale_{arguments.datasets}", each) as store:
                print(store.engine.name)
                print(f"  a backlog of first runs goes at {drain_rate(store):.0f} a second")
                print(f"  a backlog of later runs goes at {drain_rate(store):.0f} a second")
                print(f"  {keep_up(store, arguments.rate, arguments.seconds)}", flush=True)


if __name__ == "__main__":
    main()

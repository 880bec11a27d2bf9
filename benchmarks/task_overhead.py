"""CPU that Lineal adds to a task, beside what Airflow's OpenLineage provider adds.

    python -m benchmarks.task_overhead

A real scheduler with one slot runs empty tasks and SQL tasks. Both plugins are loaded, once, before the
worker forks; each task switches off all listeners but the one in its name. They take turns, since a
machine's speed drifts by more than Lineal adds. Each task reports the CPU of its own process and its
children as it exits. An added cost is the median difference from the same round's task with no listener.
"""

import argparse
import json
import statistics
import sys
import tempfile
from operator import sub
from pathlib import Path

from tests.support.airflow import Airflow
from tests.support.postgres import running_postgres

KINDS = ("empty", "postgres")
LIMITS = {"openlineage": 1 / 8, "openlineage_in_thread": 1 / 2}
LISTENERS = ("none", "lineal", *LIMITS)

# One file for each kind, so that the empty task imports no provider.
DAG_FILE = """
import atexit, os, resource
from airflow import settings
from airflow.sdk import DAG, get_parsing_context
from airflow.sdk.listener import get_listener_manager
{imports}

def keep_only(listener):
    manager = get_listener_manager().pm
    for plugin in manager.get_plugins():
        if not listener.startswith(type(plugin).__name__.removesuffix("Listener").lower()):
            manager.unregister(plugin)
    if listener != "lineal":
        settings.get_policy_plugin_manager().unregister(name="lineal")
    os.environ["AIRFLOW__OPENLINEAGE__EXECUTE_IN_THREAD"] = str(listener.endswith("thread"))

def report(task_id, process):
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    if os.getpid() == process:
        with open(os.environ["CPU_LOG"], "a") as log:
            print("{kind}", task_id, *(usage.ru_utime + usage.ru_stime for usage in usages), file=log)

if running := get_parsing_context().task_id:
    keep_only(running.partition("-")[0])
    atexit.register(report, running, os.getpid())

def nothing():
    pass

with DAG("{kind}"):
    for turn, name in enumerate({names}):
        # Only the running task is built, so that the number of rounds does not weigh on it.
        if running in (None, name):
            {task}
"""
TASKS = {
    "empty": ("from airflow.sdk import task", "task(nothing, task_id=name, priority_weight=-turn)()"),
    "postgres": (
        "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator",
        'SQLExecuteQueryOperator(task_id=name, priority_weight=-turn, conn_id="shop", '
        'sql="insert into totals select c.name, sum(o.amount) '
        'from orders o join customers c on c.id = o.customer_id group by 1")',
    ),
}
TABLES = """
    create table customers as select n as id, 'customer ' || n as name from generate_series(1, 10) n;
    create table orders as select n as id, n % 10 as customer_id, n * 1.5 as amount
        from generate_series(1, 100) n;
    create table totals (name text, total numeric);
"""


def measure(folder, postgres, rounds):
    """Milliseconds of CPU in each round, by kind of task and listener."""
    # An extra first round warms up the worker.
    names = [f"{listener}-{number}" for number in range(rounds + 1) for listener in LISTENERS]
    (folder / "dags").mkdir()
    for kind, (imports, task) in TASKS.items():
        source = DAG_FILE.format(kind=kind, imports=imports, task=task, names=names)
        (folder / "dags" / f"{kind}_tasks.py").write_text(source)
    database = postgres.create_database()
    with postgres.connect(database) as connection:
        connection.execute(TABLES)
    log, events, home = folder / "cpu.log", folder / "events.jsonl", folder / "undrained"
    env = {"AIRFLOW_CONN_SHOP": postgres.url(database, "postgres"), "AIRFLOW__CORE__PARALLELISM": "1"}
    transport = {"type": "file", "log_file_path": str(events), "append": True}
    of_tasks = {
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
        "CPU_LOG": str(log),
        "LINEAL_HOME": str(home),
    }
    airflow = Airflow(folder, folder / "dags", env)
    airflow.install()
    with airflow.component("api-server"), airflow.component("scheduler", of_tasks):
        airflow.log_in()
        for kind in KINDS:
            airflow.run(kind)
        airflow.wait_until(lambda: len(log.read_text().splitlines()) == len(names) * len(KINDS), "the end")
    check_work_was_done(home, events, rounds + 1)
    return read_log(log, rounds)


def check_work_was_done(home, events, rounds):
    observed = "".join(path.read_text() for path in home.glob("inbox/*.json"))
    assert observed.count('"customer_id"') == rounds, "Lineal did not read each task's schemas"
    completed = [line for line in events.read_text().splitlines() if '"COMPLETE"' in line]
    assert sum("columnLineage" in line for line in completed) == rounds * len(LIMITS)


def read_log(log, rounds):
    milliseconds = {(kind, listener): [0.0] * rounds for kind in KINDS for listener in LISTENERS}
    for kind, name, own, children in map(str.split, log.read_text().splitlines()):
        listener, number = name.split("-")
        assert (float(children) > 0.01) == (listener == "openlineage"), f"{name} forked, or did not"
        if int(number):
            milliseconds[kind, listener][int(number) - 1] = (float(own) + float(children)) * 1000
    return milliseconds


def report(milliseconds):
    """Print the figures, and return whether they are within the limits."""

    def added_by(listener, kind):
        return statistics.median(map(sub, milliseconds[kind, listener], milliseconds[kind, "none"]))

    within_limits = True
    for kind in KINDS:
        base, added = statistics.median(milliseconds[kind, "none"]), added_by("lineal", kind)
        print(f"{kind} task: {base:.1f} ms with no listener; Lineal adds {added:.1f} ms")
        for peer, limit in LIMITS.items():
            by_peer = added_by(peer, kind)
            print(f"  {peer} adds {by_peer:.1f} ms; ratio {added / by_peer:.3f}, limit {limit:.3f}")
            within_limits &= added <= by_peer * limit
    return within_limits


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(prefix="lineal-benchmark-") as folder, running_postgres() as postgres:
        milliseconds = measure(Path(folder), postgres, rounds)
    return 0 if report(milliseconds) else 1


if __name__ == "__main__":
    sys.exit(main())

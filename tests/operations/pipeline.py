"""A small history with edits, drift and a retired task, and everything that users see of it."""

import time

from typer.testing import CliRunner

from lineal.analysis.dag_graph import dag_graph
from lineal.analysis.drift import drift_events
from lineal.analysis.export import export
from lineal.cli.main import build_app
from tests.support.observations import HOUR, START, ask, dag_listing, project, task_run

PATIENCE = 120
"""Seconds after which a wait counts as a hang."""


def history():
    load = "create table raw as select * from a where key = 'hunter2'"
    return [
        task_run("d.load", 1, load, schemas={"a": "x int, y int, key text"}),
        task_run("d.old", 2, "insert into gone (x) select x from raw"),
        task_run("d.copy", 3, "insert into t (x) select x from raw"),
        project(4, {"m": "select * from raw", "n": "select x from m"}, launched_by="d.dbt"),
        task_run("d.load", 5, load, schemas={"a": "x bigint, z int, key text"}),
        task_run("d.copy", 6, "insert into t (x) select z from raw", version="v2"),
        dag_listing("d", 7, "load", "copy", "dbt"),
        project(8, {"m": "select * from raw", "n": "select x + z as x from m"}, launched_by="d.dbt"),
    ]


def picture(store):
    """Without the masked SQL, whose digests differ from store to store."""
    past = ask(store, export, as_of=START + 3.5 * HOUR)
    return (
        ask(store, export),
        ask(store, drift_events, downstream=False),
        ask(store, dag_graph, "d"),
        {(each.name, *each.inputs) for each in past.datasets},
    )


def cli(*arguments, status=0):
    result = CliRunner().invoke(build_app(), [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result

import random
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from lineal.analysis.drift import drift_events
from lineal.analysis.export import export
from lineal.emit import new_name, write_private
from lineal.ingest.inbox import drain, queues_of
from lineal.ingest.queues import leave
from lineal.ingest.retention import prune
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.tables import measurements, runs, schema_versions, sightings, spans
from tests.support.observations import DAY, START, ask, dag_listing, store_all, task_run

QUERIES = ["create table t as select * from a", "insert into u (x) select x from a"]
SCHEMAS = ["x int, y int", "x bigint, y int", "x int, z int"]


def run(day, sql=QUERIES[0], schema=SCHEMAS[0], **options):
    return task_run("d.t", day * 24, sql, schemas={"a": schema}, **options)


def long_history(chance):
    """Every fifth day of 250, with branches that expire, edits, drift, failures and absences."""
    sql, schema, version = QUERIES[0], SCHEMAS[0], "1"
    for day in range(-250, 0, 5):
        event = chance.randrange(30)
        sql = chance.choice(QUERIES) if event < 4 else sql
        schema = chance.choice(SCHEMAS) if event in (4, 5) else schema
        version = chance.choice("12") if event == 6 else version
        outcome = {"state": "failed", "evidence": "partial"} if event == 7 else {}
        yield dag_listing("d", day * 24) if event == 8 else run(day, sql, schema, version=version, **outcome)


def everything(store):
    with store.read() as connection:
        folds = [set(connection.execute(table.select())) for table in (spans, schema_versions)]
    return folds, ask(store, export), ask(store, drift_events)


def counts(store):
    with store.read() as connection:
        tables = (runs, sightings, measurements)
        return [connection.scalar(select(func.count()).select_from(table)) for table in tables]


@pytest.mark.parametrize("seed", range(5))
def test_pruning_changes_no_lineage_history_or_pin_even_when_folded_again(tmp_path, seed):
    observations = list(long_history(random.Random(seed)))
    late = run(-22, QUERIES[1], "x int, late int", version="3")
    with Store(Settings(tmp_path / "whole")) as whole, Store(Settings(tmp_path / "pruned")) as pruned:
        for store in (whole, pruned):
            store_all(store, *observations)
        before = everything(pruned)
        assert min(prune(pruned, now=START - 30 * DAY).values()) > 0
        assert everything(pruned) == before
        for store in (whole, pruned):
            store_all(store, late)
        assert everything(pruned) == everything(whole)


def test_old_runs_that_changed_nothing_go_by_default(either_store):
    store_all(either_store, *(run(day) for day in [*range(-200, -180), -2, -1]))
    with Store(replace(either_store.settings, retention_days=0)) as keeping:
        assert prune(keeping).total() == 0
    prune(either_store)
    assert counts(either_store) == [2 + 2, 4 + 2, 2 + 2]
    assert prune(either_store).total() == 0


def test_unmasked_reports_leave_the_quarantine_after_a_month(either_store):
    leave(either_store, b"broken")
    drain(either_store)
    write_private(abandoned := either_store.settings.inbox / f"{new_name()}.partial", b"'hunter2")
    for days, left in ((20, 1), (50, 0)):
        prune(either_store, now=START + days * DAY)
        assert sum(len(queue.quarantined()) for queue in queues_of(either_store)) == left
        assert abandoned.exists() == left

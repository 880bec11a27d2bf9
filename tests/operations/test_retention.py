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
from lineal.store.alert_tables import alert_messages, alerts
from lineal.store.database import Store
from lineal.store.tables import listings, measurements, runs, schema_versions, sightings, spans
from tests.support.observations import DAY, START, ask, dag_listing, store_all, task_run

QUERIES = [
    "create table t as select * from a",
    *(f"insert into {name} (x) select x from a" for name in "uvw"),
]
SCHEMAS = ["x int, y int", "x bigint, y int", "x int, z int"]


def run(day, sql=QUERIES[0], schema=SCHEMAS[0], **options):
    return task_run("d.t", day * 24, sql, schemas={"a": schema}, **options)


def long_history(chance):
    """Every third day of 250, with branches that alternate or expire, edits, drift, failures and absences."""
    branches, schema, version, tasks = QUERIES[:3], SCHEMAS[0], "1", ["t"]
    for day in range(-250, 0, 3):
        event = chance.randrange(60)
        branches = chance.sample(QUERIES, event + 1) if event < 3 else branches
        schema = chance.choice(SCHEMAS) if event in (4, 5) else schema
        version = chance.choice("12") if event == 6 else version
        outcome = {"state": "failed", "evidence": "partial"} if event == 7 else {}
        tasks = [] if event == 8 else ["t"] if event > 45 else tasks
        if tasks or event % 2:
            yield run(day, chance.choice(branches), schema, version=version, **outcome)
        yield dag_listing("d", day * 24 + 1, *tasks)


def everything(store):
    with store.read() as connection:
        folds = [set(connection.execute(table.select())) for table in (spans, schema_versions)]
    return folds, ask(store, export), ask(store, drift_events)


def counts(store, *tables):
    with store.read() as connection:
        return [connection.scalar(select(func.count()).select_from(table)) for table in tables]


@pytest.mark.parametrize("seed", range(3))
def test_pruning_changes_no_lineage_history_or_pin_even_when_folded_again(tmp_path, seed):
    observations = list(long_history(random.Random(seed)))
    late = run(-22, QUERIES[1], "x int, late int", version="3")
    with Store(Settings(tmp_path / "whole")) as whole, Store(Settings(tmp_path / "pruned")) as pruned:
        for store in (whole, pruned):
            store_all(store, *observations)
        before = everything(pruned)
        assert len(+prune(pruned, now=START - 30 * DAY)) == 4
        assert everything(pruned) == before
        for store in (whole, pruned):
            store_all(store, late)
        assert everything(pruned) == everything(whole)


def test_old_runs_that_changed_nothing_go_by_default(either_store):
    store_all(either_store, *(run(day) for day in [*range(-200, -180), -2, -1]))
    with Store(replace(either_store.settings, retention_days=0)) as keeping:
        assert prune(keeping).total() == 0
    prune(either_store)
    assert counts(either_store, runs, sightings, measurements) == [2 + 2, 4 + 2, 2 + 2]
    assert prune(either_store).total() == 0


def test_branches_that_take_turns_and_listings_do_not_pile_up(store):
    for hour in range(-2600, -2500):
        store_all(store, task_run("d.t", hour, QUERIES[hour % 2]), dag_listing("d", hour + 0.5, "t"))
    prune(store)
    kept_sightings, kept_listings = counts(store, sightings, listings)
    assert kept_sightings <= 14
    assert kept_listings == 2


def test_old_alerts_go_unless_they_are_still_to_be_sent(either_store):
    old = START - 100 * DAY
    message = {"environment": "prod", "channel": "slack", "recipient": "", "content": "{}", "tries": 1}
    with either_store.write() as connection:
        for key, (at, due_at) in enumerate([(old, None), (old, START), (START, None)]):
            connection.execute(alerts.insert().values((key, "prod", 1, at, "{}")))
            connection.execute(
                alert_messages.insert().values(id=key, created_at=at, due_at=due_at, **message)
            )
    prune(either_store)
    assert counts(either_store, alerts, alert_messages) == [1, 2]


def test_unmasked_reports_leave_the_quarantine_after_a_month(either_store):
    leave(either_store, b"broken")
    drain(either_store)
    write_private(abandoned := either_store.settings.inbox / f"{new_name()}.partial", b"'hunter2")
    for days, left in ((20, 1), (50, 0)):
        prune(either_store, now=START + days * DAY)
        assert sum(len(queue.quarantined()) for queue in queues_of(either_store)) == left
        assert abandoned.exists() == left

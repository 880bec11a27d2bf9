"""Observations that share a transaction give what they give one by one, for far fewer statements."""

import random
from dataclasses import replace

import pytest
from sqlalchemy import event, select

from lineal import emit
from lineal.ingest import apart, inbox, spans
from lineal.ingest.queues import leave
from lineal.ingest.writer import ingest_all
from lineal.model.observation import ColumnMapping, DatasetRef
from lineal.settings import Settings
from lineal.store import tables
from lineal.store.database import Store
from tests.support.observations import (
    DAY,
    HOUR,
    START,
    changes,
    dag_listing,
    flows,
    inputs,
    project,
    statement,
    store_all,
    table,
    task_run,
)

COPY = "insert into t (x) select x from a"
STAR = "create table t as select * from a"
QUERIES = [COPY, COPY, COPY, "insert into t (x) select x from b", "create table u as select * from a"]


def busy_history(chance):
    """Mostly repeats, far enough apart for claims to expire."""
    for hour in range(0, 120 * DAY // HOUR, 72):
        dag = chance.choice("de")
        if chance.random() < 0.1:
            yield dag_listing(dag, hour, *chance.sample("pq", chance.randint(1, 2)))
            continue
        yield task_run(
            f"{dag}.p",
            hour,
            chance.choice(QUERIES),
            version=chance.choice("1111111112"),
            evidence=chance.choice(["complete"] * 8 + ["partial", "intended"]),
            schemas={"a": "x int, y int"},
        )


def stored_spans(store):
    """Reading ids depend on the store's key."""
    columns = [column for column in tables.spans.c if column.name != "reading_id"]
    with store.read() as connection:
        return set(connection.execute(select(*columns)))


@pytest.mark.parametrize("seed", range(15))
def test_any_grouping_of_overtaking_reports_gives_the_same_spans(store, tmp_path, seed):
    chance = random.Random(seed)
    history = list(busy_history(chance))
    with Store(Settings(home=tmp_path / "orderly")) as orderly:
        store_all(orderly, *history)
        expected = stored_spans(orderly)
    arriving = sorted(
        history + chance.sample(history, 5), key=lambda each: each.at + chance.random() * 20 * DAY
    )
    while arriving:
        size = chance.randint(1, 8)
        ingest_all(store, arriving[:size])
        del arriving[:size]
    assert stored_spans(store) == expected


def test_a_try_that_was_overtaken_by_its_like_replays_no_history(store, monkeypatch):
    store_all(store, task_run("d.t", 1, COPY), task_run("d.t", 3, COPY))
    monkeypatch.setattr(spans, "_fold", lambda *_: pytest.fail("replayed"))
    store_all(store, task_run("d.t", 2, COPY))
    with store.read() as connection:
        assert len(connection.execute(tables.sightings.select()).all()) == 3


def test_a_hundred_dags_take_as_many_statements_as_two(store):
    statements = []
    event.listen(store.engine, "before_cursor_execute", lambda *each: statements.append(each[2]))

    def count(dags, hour):
        for dag in range(dags):
            sql = f"insert into t{dag} select * from a{dag}"
            leave(store, emit.encode(task_run(f"d{dag}.t", hour, sql, schemas={f"a{dag}": "x int"})))
            leave(store, emit.encode(dag_listing(f"d{dag}", hour, "t")))
        statements.clear()
        assert inbox.drain(store).stored == 2 * dags
        return len(statements)

    count(100, 1)
    assert count(100, 2) == count(2, 3)


def test_bad_reports_among_many_are_set_aside_alone(store):
    for number in range(20):
        content = emit.encode(task_run(f"d.t{number}", 1, f"insert into t (x) select x from a{number}"))
        leave(store, content[:50] if number in (3, 4, 19) else content)
    assert inbox.drain(store) == inbox.Drained(stored=17, quarantined=3)
    assert len(flows(store)) == 17


def test_a_new_date_is_resolved_only_where_it_names_a_column(store):
    def run(task, day, sql):
        script = statement(sql.format(f"'2026-01-{day:02}'"), "duckdb:///shop.duckdb")
        return store_all(store, task_run(f"d.{task}", day, script)).resolved

    daily = "create table t as select x from a where day = {}"
    pivot = "create table p as select * from (select x, day from a) pivot (sum(x) for day in ({}))"
    assert [run("daily", day, daily) for day in (1, 2)] == [1, 0]
    assert [run("pivot", day, pivot) for day in (1, 2)] == [1, 1]
    assert flows(store) == {"a.x -> t.x", "a.x -> p.2026-01-02"}


def test_a_large_observation_is_ingested_by_another_process(store, monkeypatch):
    monkeypatch.setattr(apart, "LARGE_BYTES", 0)
    monkeypatch.setattr(apart, "ingest", lambda *_: pytest.fail("ingested here"))
    content = emit.encode(project(1, {"m": "select x from a"}))
    assert apart.ingest_content(store, content).jobs == {"model": 1}
    assert flows(store) == {"a.x -> m.x"}
    leave(store, content[:50])
    assert inbox.drain(store).quarantined == 1
    assert "Invalid JSON" in inbox.queues_of(store)[0].quarantined()[0].reason


def test_a_large_observation_whose_process_keeps_dying_blocks_nothing(store, monkeypatch):
    leave(store, emit.encode(project(1, {"m": "select x from a"})) + b" " * apart.LARGE_BYTES)
    leave(store, emit.encode(task_run("d.t", 1, COPY)))
    monkeypatch.setattr("sys.executable", "false")
    outcomes = [inbox.drain(store) for _ in range(4)]
    assert outcomes == [
        inbox.Drained(stored=1),
        inbox.Drained(),
        inbox.Drained(),
        inbox.Drained(quarantined=1),
    ]


def seen(hour, schema):
    return task_run("e.look", hour, "select 1 from a", schemas={"a": schema})


def test_a_schema_that_arrives_with_its_reader_leaves_the_past_alone(store):
    store_all(store, seen(1, "x int"), task_run("d.t", 2, STAR))
    ingest_all(store, [seen(3, "y int"), task_run("d.t", 4, STAR)])
    assert flows(store) == {"a.y -> t.y"}
    assert flows(store, as_of=START + 2.5 * HOUR) == {"a.x -> t.x"}


def test_a_schema_that_is_reverted_within_a_backlog_shows_in_the_past(store):
    store_all(store, seen(1, "x int"), task_run("d.t", 2, STAR))
    ingest_all(
        store, [seen(3, "y int"), task_run("d.t", 4, STAR), seen(5, "x int"), task_run("d.t", 6, STAR)]
    )
    past = [flows(store, as_of=START + hour * HOUR) for hour in (2.5, 4.5, 6.5)]
    assert past == [{"a.x -> t.x"}, {"a.y -> t.y"}, {"a.x -> t.x"}]


def test_a_programs_view_that_arrives_with_the_first_catalog_is_no_drift(store):
    ingest_all(store, [seen(1, "x int, y int"), replace(seen(2, "x int"), source="python")])
    assert changes(store) == []


def test_a_tasks_outlets_give_way_to_known_models_that_it_is_first_to_launch(store):
    models = {"stage": "select x from raw", "mart": "select x from stage"}
    store_all(store, project(1, models))
    launching = task_run("d.dbt", 2.1, inputs=[table("raw")], outputs=[table("mart")])
    ingest_all(store, [project(2, models, launched_by="d.dbt"), launching])
    assert inputs(store)["mart"] == ["stage"]


def test_a_new_date_in_a_mapped_columns_name_is_a_new_column(store):
    for day in (1, 2):
        mapping = ColumnMapping(table("a"), "x", table("p"), f"'2026-01-0{day}'")
        store_all(store, task_run("d.t", day, mappings=[mapping]))
    assert flows(store) == {"a.x -> p.'2026-01-02'"}


def test_a_name_too_long_for_an_index_blocks_nothing(store):
    path = DatasetRef("s3://bucket", (random.Random(0).randbytes(4000).hex(),))
    leave(store, emit.encode(task_run("d.odd", 1, inputs=[path])))
    leave(store, emit.encode(task_run("d.t", 1, COPY)))
    assert inbox.drain(store).quarantined == (0 if store.is_sqlite else 1)
    assert flows(store) == {"a.x -> t.x"}

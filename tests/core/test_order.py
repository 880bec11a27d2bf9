"""Shuffled, repeated and late observations give the same graph."""

import random
from contextlib import nullcontext

import pytest
from sqlalchemy import func, select

from lineal.analysis.dag_graph import dag_graph
from lineal.analysis.drift import drift_events
from lineal.analysis.export import export
from lineal.ingest.workers import Workers
from lineal.ingest.writer import ingest
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.tables import metadata
from tests.support.observations import HOUR, START, ask, dag_listing, flows, project, store_all, task_run

SCHEMAS = ["x int, y int", "x int, z int", "x bigint, y int", "x int, y int, w text"]
QUERIES = [
    "create table t as select * from a",
    "insert into t (x) select x from b",
    "create table u as select * from t",
]


def history(chance):
    observations = []
    for hour in range(1, 15):
        kind = chance.choice(["task", "task", "schema", "listing", "project"])
        if kind == "task":
            options = {
                "version": chance.choice("12"),
                "evidence": chance.choice(["complete", "complete", "partial"]),
            }
            observations.append(task_run(f"d.{chance.choice('pq')}", hour, chance.choice(QUERIES), **options))
        elif kind == "schema":
            observations.append(
                task_run("d.r", hour, "select 1 from a", schemas={"a": chance.choice(SCHEMAS)})
            )
        elif kind == "listing":
            observations.append(dag_listing("d", hour, *chance.sample("pqr", 2)))
        else:
            models = {"m": "select * from a", "n": chance.choice(["select * from m", "select x from m"])}
            observations.append(project(hour, dict([*models.items()][: chance.randint(1, 2)])))
    return observations


def picture(folder, observations):
    with Store(Settings(home=folder)) as store:
        store_all(store, *observations)
        events = ask(store, drift_events, downstream=False)
        tables = [
            {(each.name, *each.inputs) for each in ask(store, export, as_of=START + hour * HOUR).datasets}
            for hour in (4.5, 9.5)
        ]
        return ask(store, export), events, ask(store, dag_graph, "d"), tables


@pytest.mark.parametrize("seed", range(25))
def test_any_order_gives_the_same_graph(tmp_path, seed):
    chance = random.Random(seed)
    observations = history(chance)
    disturbed = observations + chance.sample(observations, 4)
    chance.shuffle(disturbed)
    assert picture(tmp_path / "disturbed", disturbed) == picture(tmp_path / "orderly", observations)


def built_with_catalog(schema, catalog_hour):
    observation = project(5, {"m": "select * from a"}, schemas={"a": schema})
    observation.datasets[0].at = START + catalog_hour * HOUR
    return observation


# Readings are told apart by digests, so one name could pass by chance.
@pytest.mark.parametrize("name", "pqru")
@pytest.mark.parametrize("step", [1, -1])
def test_a_build_that_comes_twice_keeps_the_newer_catalog(tmp_path, name, step):
    tellings = [built_with_catalog("x int", 1), built_with_catalog(f"x int, {name} int", 6)]
    with Store(Settings(home=tmp_path)) as store:
        store_all(store, *tellings[::step])
        assert flows(store) == {"a.x -> m.x", f"a.{name} -> m.{name}"}
        store_all(store, project(5, {"m": f"select {name} from a"}))
        assert flows(store) == {f"a.{name} -> m.{name}"}


def test_a_leftover_catalog_gives_way_to_what_a_task_saw_since(store):
    load = task_run("d.t", 3, "select 1 from a", schemas={"a": "y int"})
    store_all(store, load, built_with_catalog("x int", 1))
    assert flows(store) == {"a.y -> m.y"}


def test_an_unchanged_run_adds_no_lineage_rows(store):
    def run(hour):
        sql = f"insert into t select x from a where day = '2024-01-{hour:02}'"
        store_all(store, task_run("d.t", hour, sql, schemas={"a": "x int, day date", "t": "x int"}))
        with store.read() as connection:
            return {
                name: connection.scalar(select(func.count()).select_from(each))
                for name, each in metadata.tables.items()
            }

    before, after = run(1), run(2)
    grown = {name: after[name] - before[name] for name in after if after[name] != before[name]}
    assert grown == {"runs": 1, "sightings": 1, "measurements": 2}


def test_several_workers_give_what_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("lineal.ingest.workers.WORTH_A_POOL", 1)
    models = {f"m{number}": f"select x + {number} as x from a" for number in range(20)}
    models |= {f"n{number}": f"select * from m{number}" for number in range(20)}
    # The source did not say that these read `a`, so a worker cannot know its columns.
    models |= {f"s{number}": "select * from a" for number in range(10)}
    found = []
    for name, helping in (("alone", nullcontext()), ("helped", Workers())):
        with Store(Settings(home=tmp_path / name)) as store, helping as workers:
            ingest(store, project(1, models, schemas={"a": "x int"}), workers=workers)
            found.append(flows(store))
    assert found[0] == found[1]
    assert len(found[0]) == 50


def test_reading_ahead_is_dropped_where_the_store_knows_better(store, monkeypatch):
    monkeypatch.setattr("lineal.ingest.workers.WORTH_A_POOL", 1)
    store_all(store, task_run("d.t", 3, "select 1 from a", schemas={"a": "y int"}))
    built = project(5, {"a": "select 1 as z", "m": "select * from a", "n": "select * from b"})
    built.jobs, built.datasets = built.jobs[1:], built_with_catalog("x int", 1).datasets
    built.datasets += project(5, {}, schemas={"b": "w int"}).datasets
    with Workers() as workers:
        workers.get_ready_for(len(built.jobs))
        workers.read_ahead(built, store.mask_key)
        ingest(store, built, workers=workers)
    assert flows(store) == {"a.y -> m.y", "b.w -> n.w"}


def test_a_run_from_before_a_late_schema_keeps_the_columns_of_its_time(store):
    def schema(hour, columns):
        return task_run("e.look", hour, "select 1 from a", schemas={"a": columns})

    copies = [task_run("d.t", hour, "create table t as select * from a") for hour in (2, 4)]
    store_all(store, schema(3, "y int"), *copies, schema(1, "x int"))
    assert (flows(store, as_of=START + 2.5 * HOUR), flows(store)) == ({"a.x -> t.x"}, {"a.y -> t.y"})


def test_a_target_that_leaves_production_takes_its_columns_along(store):
    reader = task_run("d.t", 3, "create table t as select * from m")
    trial = project(2, {"m": "select x from a"}, target="dev")
    store_all(store, trial, reader, project(1, {"n": "select y from a"}))
    assert flows(store) == {"a.y -> n.y"}


def test_a_statement_sees_the_table_that_its_job_has_just_made(store):
    run = task_run("d.t", 1, "create table t as select x from a", "create view v as select * from t")
    assert store_all(store, run).gaps == {}
    assert flows(store) == {"a.x -> t.x", "t.x -> v.x"}

"""Which lineage holds, and when it stops holding."""

import pytest

from lineal.analysis.export import export
from lineal.model import identity
from lineal.model.observation import ColumnMapping
from tests.support.observations import (
    HOUR,
    START,
    ask,
    dag_listing,
    flows,
    inputs,
    project,
    statement,
    store_all,
    table,
    task_run,
)

FROM_A = "insert into t (x) select x from a"
FROM_B = "insert into t (x) select x from b"


def test_a_table_that_a_task_loads_and_a_model_reads_is_one_node(store):
    store_all(
        store,
        task_run("load.orders", 1, "create table T as select x from a"),
        project(2, {"m": "select x from t"}),
    )
    assert flows(store) == {"a.x -> t.x", "t.x -> m.x"}


def test_namesakes_on_two_servers_stay_apart(store):
    store_all(store, task_run("d.t", 1, FROM_A, statement(FROM_A, "postgres://other:5432")))
    assert len(ask(store, export).datasets) == 4


def test_branches_of_one_version_coexist(store):
    store_all(store, task_run("d.t", 1, FROM_A), task_run("d.t", 2, FROM_B))
    assert flows(store) == {"a.x -> t.x", "b.x -> t.x"}


def test_a_new_version_closes_the_old_and_the_past_remains(store):
    store_all(store, task_run("d.t", 1, FROM_A), task_run("d.t", 3, FROM_B, version="v2"))
    assert flows(store) == {"b.x -> t.x"}
    assert "a" not in inputs(store)
    assert flows(store, as_of=START + 2 * HOUR) == {"a.x -> t.x"}


def test_going_back_to_a_version_brings_its_lineage_back(store):
    store_all(
        store,
        task_run("d.t", 1, FROM_A),
        task_run("d.t", 2, FROM_B, version="v2"),
        task_run("d.t", 3, FROM_A),
    )
    assert flows(store) == {"a.x -> t.x"}


def test_a_failure_closes_nothing_and_its_untried_sql_adds_nothing(store):
    failed = task_run("d.t", 2, FROM_B, version="v2", state="failed", evidence="intended")
    store_all(store, task_run("d.t", 1, FROM_A), failed)
    assert flows(store) == {"a.x -> t.x"}


def test_sql_that_ran_before_a_failure_counts(store):
    failed = task_run("d.t", 2, FROM_B, version="v2", state="failed", evidence="partial")
    store_all(store, task_run("d.t", 1, FROM_A), failed)
    assert flows(store) == {"a.x -> t.x", "b.x -> t.x"}


def test_intended_lineage_shows_until_there_is_better(store):
    store_all(store, task_run("d.t", 1, FROM_A, state="failed", evidence="intended"))
    assert flows(store) == {"a.x -> t.x"}
    store_all(store, task_run("d.t", 2, FROM_B))
    assert flows(store) == {"b.x -> t.x"}


def test_a_claim_that_a_running_job_stopped_making_expires(store):
    store_all(store, task_run("d.t", 0, FROM_A), task_run("d.t", 24 * 60, FROM_B))
    assert "a.x -> t.x" in flows(store), "a pause is no evidence"
    store_all(store, task_run("d.t", 24 * 61, FROM_B), task_run("d.t", 24 * 62, FROM_B))
    assert flows(store) == {"b.x -> t.x"}


def test_no_job_closes_the_claims_of_another(store):
    store_all(store, task_run("d.one", 1, FROM_A), task_run("d.two", 2, FROM_B, version="v2"))
    assert flows(store) == {"a.x -> t.x", "b.x -> t.x"}


def test_a_task_retires_when_its_dag_is_listed_without_it(store):
    store_all(store, task_run("d.one", 1, FROM_A), task_run("d.two", 1, FROM_B), dag_listing("d", 2, "two"))
    assert flows(store) == {"b.x -> t.x"}


def test_a_removed_model_retires(store):
    store_all(
        store,
        project(1, {"m": "select x from a", "n": "select x from m"}),
        project(2, {"m": "select x from a"}),
    )
    assert inputs(store) == {"a": [], "m": ["a"]}


def test_a_star_follows_its_source_and_leaves_no_stale_edge(store):
    copy = "create table t as select * from a"
    store_all(
        store,
        task_run("d.t", 1, copy, schemas={"a": "x int, y int", "t": "x int, y int"}),
        task_run("d.t", 2, copy, schemas={"a": "x int, z int", "t": "x int, z int"}),
    )
    assert flows(store) == {"a.x -> t.x", "a.z -> t.z"}


def test_a_late_schema_resolves_the_chain_that_lacked_it(store):
    store_all(store, project(2, {"m": "select * from a", "n": "select * from m"}))
    assert flows(store) == set()
    assert inputs(store)["n"] == ["m"]
    store_all(store, task_run("d.t", 1, schemas={"a": "x int"}))
    assert flows(store) == {"a.x -> m.x", "m.x -> n.x"}


def test_only_what_depends_on_an_edit_is_resolved_again(store):
    models = {"m": "select x from a", "n": "select * from m", "other": "select x from a"}
    assert store_all(store, project(1, models)).resolved == 3
    assert store_all(store, project(2, models)).resolved == 0
    assert store_all(store, project(3, models | {"m": "select x, y from a"})).resolved == 2
    assert "m.y -> n.y" in flows(store)


def test_rows_inserted_by_code_come_from_what_it_queried(store):
    store_all(store, task_run("d.t", 1, "select x from a", "insert into t (x) values (%s)"))
    [column] = ask(store, export).datasets[1].columns
    assert inputs(store)["t"] == ["a"]
    assert (column.direct, column.reason) == ([], "values supplied by the job's code")


def test_a_transfer_fills_its_target_by_position(store):
    transfer = statement(
        "select x, y from a", "postgres://app:5432", target=table("t"), target_mode="insert_by_position"
    )
    store_all(store, task_run("d.t", 1, transfer, schemas={"t": "p int, q int"}))
    assert flows(store) == {"a.x -> t.p", "a.y -> t.q"}


def test_a_file_comes_from_what_the_task_queried(store):
    store_all(
        store, task_run("d.t", 1, "select x from a", outputs=[identity.dataset_from_uri("s3://b/out.csv")])
    )
    assert inputs(store) == {"a": [], "s3://b/out.csv": ["a"]}


def test_an_outlet_that_the_sql_writes_adds_nothing(store):
    store_all(store, task_run("d.t", 1, "select 1 from b", FROM_A, outputs=[table("t")], inputs=[table("a")]))
    assert inputs(store)["t"] == ["a"]


def test_mapped_columns_need_no_sql(store):
    store_all(store, task_run("d.t", 1, mappings=[ColumnMapping(table("a"), "x", table("t"), "y")]))
    assert flows(store) == {"a.x -> t.y"}


def test_unparsed_sql_keeps_its_known_tables_and_spares_its_neighbours(store):
    broken = statement("selec ( from", target=table("u"), inputs=[table("b")])
    store_all(store, task_run("d.t", 1, broken, FROM_A))
    assert inputs(store)["u"] == ["b"]
    assert flows(store) == {"a.x -> t.x"}


def test_a_word_that_only_looked_like_a_table_is_dropped(store):
    observation = task_run("d.t", 1, FROM_A, schemas={"a": "x int", "x": "id int"})
    for report in observation.datasets:
        report.candidate = True
    store_all(store, observation)
    assert inputs(store).keys() == {"a", "t"}


def test_the_only_target_is_production_until_there_is_a_real_one(store):
    store_all(store, project(1, {"m": "select x from a"}, target="dev"))
    assert flows(store) == {"a.x -> m.x"}
    store_all(store, project(2, {"m": "select x from b"}, target="live", launched_by="d.dbt"))
    store_all(store, project(3, {"m": "select x from c"}, target="dev"))
    assert flows(store) == {"b.x -> m.x"}
    assert flows(store, environment="dev") == {"c.x -> m.x"}


def test_a_declared_environment_leaves_production_alone(store):
    trial = project(2, {"m": "select y from b"})
    trial.environment = "ci"
    store_all(store, project(1, {"m": "select x from a"}), trial)
    assert flows(store) == {"a.x -> m.x"}
    assert flows(store, environment="ci") == {"b.y -> m.y"}


@pytest.mark.parametrize("order", [list, reversed])
def test_naming_the_server_replaces_the_provisional_copy(store, order):
    provisional = project(1, {"m": "select x from a"}, target="unnamed")
    named = project(2, {"m": "select x from b"}, target="named")
    named.scope.replaces = provisional.scope.key
    store_all(store, *order([provisional, named]))
    assert flows(store) == {"b.x -> m.x"}


def test_an_attached_database_keeps_its_own_identity(store):
    app = identity.table("duckdb:///app.duckdb", "app")
    sql = "create table t as select x from Source.main.a"
    store_all(store, task_run("d.t", 1, statement(sql, "duckdb:///shop.duckdb", attached={"source": app})))
    assert {each.name: each.instance for each in ask(store, export).datasets} == {
        "app.main.a": "duckdb:///app.duckdb",
        "shop.public.t": "duckdb:///shop.duckdb",
    }


def test_a_run_corrects_a_scan_of_the_same_code_for_good(store):
    def scan(hour):
        observation = task_run("load.copy", hour, "create table copy as select x from guessed")
        observation.jobs[0].run = None
        return observation

    store_all(store, scan(1), task_run("load.copy", 2, "create table copy as select x from actual"), scan(3))
    assert flows(store) == {"actual.x -> copy.x"}


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (None, "dev", "a"),
        ("dev", None, "b"),
        (None, None, "a"),
        ("dev", "ci", "a"),
        ("live", "dev_ann", "a"),
        (None, "production", "b"),
        ("warehouse", "pre-prod", "a"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_second_target_never_leaves_production_empty(store, first, second, kept, step):
    one = project(1, {"m": "select x from a"}, target=first)
    other = project(2, {"m": "select x from b"}, target=second)
    other.scope.key += ":other"
    store_all(store, *[one, other][::step])
    assert flows(store) == {f"{kept}.x -> m.x"}


@pytest.mark.parametrize(
    "path", ["data/a.csv", "./data/../data/a.csv", "../job/data/a.csv", "/job/data/a.csv"]
)
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_a_relative_path_starts_at_the_working_directory(store, path):
    load = statement(f"create table t as select x from '{path}'", "duckdb:///shop.duckdb", working_dir="/job")
    file = identity.dataset_from_uri("/job/data/a.csv")
    store_all(store, task_run("d.fetch", 1, outputs=[file]), task_run("d.load", 2, load))
    assert inputs(store) == {"/job/data/a.csv": [], "t": ["/job/data/a.csv"]}

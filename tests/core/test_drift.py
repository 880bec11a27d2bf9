import pytest

from lineal.analysis.drift import drift_events
from lineal.model import identity
from lineal.model.observation import Column
from tests.support.observations import ask, changes, project, short, store_all, table, task_run


def seen(hour, schema, source="airflow"):
    observation = task_run("d.t", hour, "select 1 from a", schemas={"a": schema})
    observation.source = source
    return observation


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("x int", "x int", []),
        ("x int4, y character varying(9)", "x INTEGER, y varchar(9)", []),
        ("x int, y text", "y text, x int", []),
        ("x int", "x int, y text", [("y", "added", None, "text")]),
        ("x int, y text", "x int", [("y", "removed", "text", None)]),
        ("x int", "x bigint", [("x", "retyped", "int", "bigint")]),
        ("x varchar(9)", "x varchar", [("x", "retyped", "varchar(9)", "varchar")]),
        ("x int, y text, z int", "x int, w text, z int", [("w", "renamed", "y", "w")]),
        (
            "x int, y text",
            "x int, w text, z date",
            [("w", "renamed", "y", "w"), ("z", "added", None, "date")],
        ),
        ("x int, y text", "x int, w date", [("w", "added", None, "date"), ("y", "removed", "text", None)]),
        ("y text, z int", "v text, w int", [("v", "renamed", "y", "v"), ("w", "renamed", "z", "w")]),
        (
            "y text, z int",
            "v text, w date",
            [
                ("v", "added", None, "text"),
                ("w", "added", None, "date"),
                ("y", "removed", "text", None),
                ("z", "removed", "int", None),
            ],
        ),
        ("y text, x int", "x int, w text", [("w", "added", None, "text"), ("y", "removed", "text", None)]),
    ],
)
def test_changes_are_named_and_pinned_on_the_run_that_first_showed_them(store, before, after, expected):
    store_all(store, seen(1, before), seen(2, before), seen(3, after), seen(4, after))
    assert changes(store) == [("a", *change, "run-3") for change in expected]


def test_a_source_that_omits_lengths_is_no_drift_and_hides_none(store):
    store_all(store, seen(1, "x varchar(9)"), seen(2, "x varchar", "dbt"), seen(3, "x varchar(9)"))
    assert changes(store) == []
    store_all(store, seen(4, "x varchar", "dbt"), seen(5, "x varchar(20)"))
    assert changes(store) == [("a", "x", "retyped", "varchar(9)", "varchar(20)", "run-5")]


def test_a_failed_catalog_read_is_no_drift(store):
    unread = seen(2, "x int")
    unread.datasets[0].columns = []
    store_all(store, seen(1, "x int"), unread, seen(3, "x int"))
    assert changes(store) == []


def test_a_hole_in_the_catalogs_numbers_tells_a_drop_and_an_add_from_a_rename(store):
    before, after = seen(1, "x int"), seen(2, "x int")
    before.datasets[0].columns = [Column("x", "int", 1), Column("y", "text", 2)]
    after.datasets[0].columns = [Column("x", "int", 1), Column("z", "text", 3)]
    store_all(store, before, after)
    assert [change[1:3] for change in changes(store)] == [("y", "removed"), ("z", "added")]


def test_lineage_shows_a_rename_that_moved(store):
    source = {"a": "x int, y int"}
    store_all(
        store,
        project(1, {"m": "select x as old, y from a"}, schemas=source | {"m": "old int, y int"}),
        project(2, {"m": "select y, x as new from a"}, schemas=source | {"m": "y int, new int"}),
    )
    assert changes(store) == [("m", "new", "renamed", "old", "new", "invocation-2")]


def test_lineage_refutes_a_rename_that_position_suggests(store):
    source = {"a": "x int, y int"}
    store_all(
        store,
        project(1, {"m": "select x from a"}, schemas=source | {"m": "x int"}),
        project(2, {"m": "select y from a"}, schemas=source | {"m": "y int"}),
    )
    assert [change[1:3] for change in changes(store)] == [("x", "removed"), ("y", "added")]


def test_a_rename_passes_through_a_star(store):
    model = {"m": "select * from a"}
    store_all(
        store,
        project(1, model, schemas={"a": "x int", "m": "x int"}),
        project(2, model, schemas={"a": "y int", "m": "y int"}),
    )
    assert [change[:3] for change in changes(store)] == [("a", "y", "renamed"), ("m", "y", "renamed")]


@pytest.mark.parametrize("changed", ["x int", "x int, z text", "x int, y date", "x int, y text, z date"])
def test_a_revert_is_recognised(store, changed):
    store_all(store, seen(1, "x int, y text"), seen(2, changed), seen(3, "x int, y text"))
    revert, change = ask(store, drift_events)
    assert (revert.reverts, revert.reverted_at) == (change.at, None)
    assert (change.reverts, change.reverted_at) == (None, revert.at)


def test_drift_lists_what_used_the_column_even_after_it_was_mended(store):
    models = {"m": "select y from a", "filtered": "select x from a where y > 0", "apart": "select x from a"}
    store_all(
        store,
        seen(1, "x int, y int"),
        project(2, models),
        task_run("bi.refresh", 2, inputs=[table("m")], outputs=[identity.asset("Sales")]),
        seen(3, "x int"),
        project(4, models | {"m": "select 0 as y from a"}),
    )
    [event] = ask(store, drift_events)
    assert (event.job, event.commit) == ("d.t", "c3")
    assert [(short(each.name), each.hops, each.columns, each.certain) for each in event.downstream] == [
        ("filtered", 1, [], True),
        ("m", 1, ["y"], True),
        ("Sales", 2, [], False),
    ]

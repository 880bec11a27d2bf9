"""Harm that lineage by names does not show."""

import duckdb
import pytest

from lineal.model.observation import Lineage
from tests.diff.states import dag, diff, edits, effects, project
from tests.support.observations import store_all, task_run

BASE = {
    "a": "select id, cents, customer_id from @orders",
    "b": "select id, cents, customer_id from @orders where id > 1",
    "star": "select * from @a",
    "stacked": "select * from @star union all select * from @b",
    "total": "select sum(cents) as total from @stacked",
    "ids": "select id from @stacked",
    "named": "select cents from @a",
}
SWAP = "cents, customer_id", "customer_id, cents"
BY_NAME = "insert into archive by name select * from star"
WIDER = {"a": "select id, cents, customer_id, day from @orders", "star": BASE["star"]}


def swapped(*names):
    return BASE | {name: BASE[name].replace(*SWAP) for name in names}


def built(models):
    with duckdb.connect() as database:
        database.execute(
            "create table orders as select i as id, i * 9 as cents, -i as customer_id from range(4) n(i)"
        )
        for name, sql in models.items():
            database.execute(f"create table {name} as {sql.replace('@', '')}")
        return {
            name: database.sql(f"select * from {name} order by all")
            .select(*sorted(database.table(name).columns))
            .order("all")
            .fetchall()
            for name in models
        }


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (swapped("a"), {"stacked", "total"}),
        (swapped("b"), {"stacked", "total"}),
        (swapped("a", "b"), set()),
        (swapped("a") | {"stacked": f"select * from @star union all select id, {SWAP[1]} from @b"}, set()),
    ],
)
def test_reordered_columns_change_just_what_duckdb_computes_differently(store, head, expected):
    before, after = built(BASE), built(head)
    assert {name for name in BASE if before[name] != after[name]} == expected
    result = diff(store, BASE, head)
    assert effects(result) == dict.fromkeys(expected, "values")
    assert bool(result.changes) == bool(expected)


def test_reordered_columns_reach_a_stored_insert_by_position(store):
    schemas = {"archive": "id int, cents int, customer_id int"}
    store_all(
        store, project(BASE), task_run("etl.copy", 1, "insert into archive select * from a", schemas=schemas)
    )
    result = diff(store, None, swapped("a", "b"))
    assert edits(result) == {("a", "logic")}
    assert effects(result) == {"archive": "values", "etl.copy": "values"}
    assert result.affected[0].columns + result.affected[1].columns == ["cents", "customer_id"]


def test_an_order_counts_beside_a_star_that_cannot_be_expanded(store):
    sql = "select * from @elsewhere union all select cents, customer_id from @orders"
    assert edits(diff(store, {"m": sql}, {"m": sql.replace(*SWAP)})) == {("m", "logic")}


@pytest.mark.parametrize(("more", "effect"), [("", "breaks"), (", day date", "values"), (None, "unknown")])
def test_an_added_column_is_inserted_by_name(store, more, effect):
    base = {name: BASE[name] for name in WIDER}
    schemas = more is not None and {"archive": f"id int, cents int, customer_id int{more}"}
    store_all(store, project(base), task_run("etl.copy", 1, BY_NAME, schemas=schemas))
    result = diff(store, None, WIDER)
    found = effects(result) | {each.name.removeprefix("shop.public."): "unknown" for each in result.unknown}
    assert found == {"star": "schema", "archive": effect, "etl.copy": effect}


def test_a_task_that_inserts_a_column_that_its_table_lacks_breaks(store):
    sql = "insert into customers by name select * from (select id from orders)"
    result = diff(store, dag(load=sql), dag(load=sql.replace("*", "*, 1 as tier")))
    assert effects(result) == {"customers": "breaks", "etl.load": "breaks"}
    widened = "alter table customers add column tier int; " + sql.replace("*", "*, 1 as tier")
    assert "breaks" not in effects(diff(store, dag(load=sql), dag(load=widened))).values()


@pytest.mark.parametrize(
    "sql",
    [
        "select cents, typo from @a",
        "select cents, typo + 1 as other from @a",
        "select cents from @a where typo > 0",
        "with c as (select cents from @a) select cents, typo from c",
    ],
)
def test_naming_a_column_that_the_source_lacks_breaks(store, sql):
    base = BASE | {"after": "select cents from @named"}
    result = diff(store, base, base | {"named": sql})
    assert effects(result) == {"named": "breaks", "after": "blocked"}
    assert ("named.typo", "added") not in edits(result)
    assert any("a column typo" in each.after or "no column typo" in each.after for each in result.changes)
    assert effects(diff(store, base, base | {"fresh": sql})) == {"fresh": "breaks"}


def test_a_column_that_may_be_there_breaks_nothing(store):
    def breaks(base, head, migration=None):
        return "breaks" in effects(diff(store, base, head, migration)).values()

    def seeded(version, sql):
        side = project({"seed": version, "m": sql}, sources={})
        seed = side.jobs[0]
        seed.kind, seed.lineage = "seed", Lineage("complete", outputs=[seed.lineage.statements[0].target])
        side.datasets = project({}, sources={"seed": "id int"} if version == "1" else {}).datasets
        return side

    plain, more = {"m": "select id from @orders"}, {"m": "select id, tier from @orders"}
    assert breaks(plain, more)
    assert not breaks(plain, more, "alter table orders add column tier int")
    assert not breaks(more, {"m": more["m"] + " where tier > 0"})
    assert not breaks(plain, {"m": "select id, tier from @elsewhere"})
    assert not breaks(seeded("1", "select id from @seed"), seeded("2", "select id, tier from @seed"))
    base = project({"a": "select * from @elsewhere", "m": "select id from @a"}, sources={"a": "id int"})
    assert not breaks(base, {"a": "select *, 1 as tier from @elsewhere", "m": "select tier from @a"})
    stale = project({"a": "select id, cents from @orders", "m": "select id from @a"}, sources={"a": "id int"})
    assert not breaks(stale, {"a": "select id, cents from @orders", "m": "select cents from @a"})

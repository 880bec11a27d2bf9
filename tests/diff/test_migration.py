import pytest

from lineal.errors import InputError, NotFoundError
from tests.diff.states import diff, edits, effects, project
from tests.support.observations import store_all

MODELS = {"stg": "select id, cents from @orders", "star": "select * from @orders"}
REBUILD = """create table fresh (id int, customer_id int, status text, cents bigint, note text);
insert into fresh select * from orders; drop table orders; alter table fresh rename to orders"""
BOTH_FAIL = {"stg": "breaks", "star": "breaks"}


@pytest.fixture
def migrate(store):
    store_all(store, project(MODELS))
    return lambda sql: diff(store, None, None, sql)


@pytest.mark.parametrize(
    ("sql", "changes", "affected"),
    [
        ("alter table orders drop cents", {("orders.cents", "removed")}, {"stg": "breaks", "star": "schema"}),
        ("ALTER TABLE public.Orders RENAME day TO d", {("orders.d", "renamed")}, {"star": "schema"}),
        ("alter table orders alter day type timestamp", {("orders.day", "retyped")}, {"star": "schema"}),
        ("alter table orders add note text", {("orders.note", "added")}, {"star": "schema"}),
        ("alter table orders rename to sales", {("sales", "renamed")}, BOTH_FAIL),
        ("alter table orders set schema old", {("shop.old.orders", "renamed")}, BOTH_FAIL),
        ("begin; drop table orders cascade; commit", {("orders", "removed")}, BOTH_FAIL),
        ("do $$ begin drop table orders; end $$", {("orders", "removed")}, BOTH_FAIL),
        ("update orders set cents = 0", {("orders.cents", "logic")}, {"stg": "values", "star": "values"}),
        ("truncate orders", {("orders", "rows")}, {"stg": "rows", "star": "rows"}),
        ("alter table orders rename day to d; alter table orders rename d to day", set(), {}),
        (
            "alter table orders alter cents type integer, drop if exists nope; create index on orders (id)",
            set(),
            {},
        ),
        ("alter table orders add x int; alter table orders drop x; create table t (a int)", set(), {}),
    ],
)
def test_a_migration_gives_its_net_changes(migrate, sql, changes, affected):
    result = migrate(sql)
    assert (edits(result), effects(result), result.notes) == (changes, affected, [])


def test_a_rebuilt_table_is_compared_by_column(migrate):
    columns = {("orders.cents", "retyped"), ("orders.day", "removed"), ("orders.note", "added")}
    assert edits(migrate(REBUILD)) == {("orders", "rows"), *columns}


def test_a_schema_takes_its_tables_along(migrate):
    assert ("shop.old.orders", "renamed") in edits(migrate("alter schema public rename to old"))
    assert {("orders", "removed"), ("stg", "removed")} <= edits(migrate("drop schema public cascade"))


def test_models_that_follow_the_migration_do_not_break(store):
    head = MODELS | {"stg": "select id, price as cents from @orders"}
    result = diff(store, MODELS, head, "alter table orders rename cents to price")
    assert (edits(result), effects(result), result.unknown) == (
        {("orders.price", "renamed")},
        {"star": "schema"},
        [],
    )


def test_mistakes_get_their_line_and_a_suggestion(migrate):
    with pytest.raises(NotFoundError, match=r"line 2: .* no column cent\. Did you mean cents"):
        migrate("\nalter table orders drop cent")
    with pytest.raises(InputError, match="line 3 cannot be read as postgres"):
        migrate("select 1;\n\nalter table orders drp column cents")
    with pytest.raises(NotFoundError, match="Did you mean orders"):
        migrate("drop table ordrs")
    assert "knows no table sessions" in migrate("drop table sessions").notes[0]
    with pytest.raises(InputError, match="is empty"):
        migrate("\n")
    assert "line 1" in migrate("create publication p for table orders").notes[0]
    assert "procedure" in migrate("call rebuild_all()").notes[0]

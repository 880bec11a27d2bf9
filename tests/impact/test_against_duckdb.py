"""Each change is really made in DuckDB. A statement must fail exactly when it was predicted to."""

import duckdb
import pytest

from lineal.model import identity
from lineal.model.observation import DatasetReport, Statement
from lineal.questions.impact import get_impact
from tests.support.observations import ask, columns, store_all, task_run

INSTANCE = "duckdb://memory"
TABLES = {"src": "id int, x int, y int", "twin": "id int, x int, y int", "fixed": "id int, x int, y int"}
READERS = {
    "selected": "create table selected as select x from src",
    "others": "create table others as select id, y from src",
    "filtered": "create table filtered as select id from src where x > 0",
    "joined": "create table joined as select twin.y from twin join src on src.x = twin.id",
    "joined_using": "create table joined_using as select twin.y from twin join src using (x)",
    "sorted": "create table sorted as select id from src order by x",
    "windowed": "create table windowed as select rank() over (order by x) as place from src",
    "unused": "create table unused as with all_ as (select id, x from src) select id from all_",
    "unused_star": "create table unused_star as with all_ as (select * from src) select id from all_",
    "used_star": "create table used_star as with all_ as (select * from src) select x from all_",
    "star": "create table star as select * from src",
    "behind_star": "create table behind_star as select x from star",
    "beside_star": "create table beside_star as select y from star",
    "distinct_star": "create table distinct_star as select distinct * from src",
    "excluded": "create table excluded as select * exclude (x) from src",
    "union_first": "create table union_first as select * from src union all select * from twin",
    "union_second": "create table union_second as select * from twin union all select * from src",
    "union_copies": "create table union_copies as select * from src union all select * from star",
    "behind_first": "create table behind_first as select x from union_first",
    "by_position": "insert into fixed select * from src",
    "listed": "insert into fixed (id, x, y) select * from src",
    "updated": "update fixed set y = src.x from src where src.id = fixed.id",
    "deleted": "delete from fixed where id in (select src.x from src)",
    "queried": "select max(x) from src",
    "counted": "select count(*) from src",
    "queried_star": "select * from src",
}
CHANGES = {
    ("src.x", "drop"): "alter table src drop x",
    ("src.x", "rename"): "alter table src rename x to z",
    ("src", "add"): "alter table src add z int",
    ("src", "drop"): "drop table src",
}


def failures(change):
    """Readers that fail by themselves, and those that fail for want of a table that another makes."""
    failed, starved = set(), set()
    with duckdb.connect() as database:
        for name, definition in TABLES.items():
            database.execute(f"create table {name} ({definition})")
        database.execute(change)
        for name, sql in READERS.items():
            try:
                database.execute(sql)
            except duckdb.Error:
                (starved if set(sql.split()) & (failed | starved) else failed).add(name)
    return failed, starved


@pytest.mark.parametrize(("name", "change"), CHANGES)
def test_what_fails_was_predicted(store, name, change):
    runs = [
        task_run(f"dag.{task}", hour, Statement(sql, INSTANCE, "memory", ["main"]))
        for hour, (task, sql) in enumerate(READERS.items())
    ]
    runs[0].datasets = [
        DatasetReport(identity.table(INSTANCE, "memory", "main", key), columns(text))
        for key, text in TABLES.items()
    ]
    store_all(store, *runs)
    impact = ask(store, get_impact, name, change=change)
    tasks = {each.name.removeprefix("dag."): each.effect for each in impact.affected if each.type == "task"}
    failed, starved = failures(CHANGES[name, change])
    assert {task for task, effect in tasks.items() if effect == "breaks"} - starved == failed
    assert {task for task, effect in tasks.items() if effect in ("breaks", "blocked")} >= starved
    assert impact.unknown == []

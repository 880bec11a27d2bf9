"""PostgreSQL and SQLite say what a view's columns are called, and which columns it depends on."""

import sqlite3
from contextlib import closing

import pytest

from tests.sql.resolving import TABLES, last, short

TABLE_DEFINITIONS = [
    f"create table {table} ({', '.join(f'{name} int' for name in names.split())})"
    for table, names in TABLES.items()
]
PORTABLE = [
    "select * from t join u using (a) where d > 0",
    "select * from w, t natural left join u",
    "select b as a from t group by a, b order by a",
    "select a as b from t where b > 0 order by b + 1",
    "select (select max(d) from u where a = b) as m from t",
    "select x from w where exists (select 1 from t where y = c and x in (select e from u where a = 1))",
    "with t(p, q) as (select x, y from w), u as (select q from t) select * from u, t as s where s.p > 0",
    "with recursive r(n) as (select a from t union select d from u, r where n = e) select n from r",
    "select a, sum(b) over v as s from t window v as (order by c)",
    "select a from t intersect select d from u except select x from w order by 1",
    "select * from (t join u using (a)) join w on x = a",
    "select t.*, s.d from t full join (select a, d from u) as s using (a)",
    "select b, count(*) filter (where a > 0) as n from t group by 1 having max(c) > 0",
    "select * from (values (1, 2)) as v, w",
]
POSTGRES = [
    "select a::text, -b, (c), coalesce(a, b), case when a > 0 then b end, a + 1 from t",
    "select case when a > 0 then 1 else b end, nullif(a, c), greatest(a, b), array[a], (array[c])[1] from t",
    "select count(*), max(a)::text, string_agg(b::text, ','), rank() over () from t",
    "select 1::int, now(), current_date, exists(select from u where d > 0), (select max(x) from w)",
    "select substring(a::text, 1), trim(b::text), extract(day from now()), ceiling(c) from t",
    "select char_length(a::text), strpos(b::text, 'x'), date_trunc('day', now()), pow(c, 2) from t",
    "select pg_catalog.abs(a), date_part('day', now()), now() at time zone 'utc', b::text || 'x' from t",
    "select * from t, generate_series(a, b), unnest(array[c]) with ordinality",
    "select * from t, jsonb_each(to_jsonb(a)) as j, lateral (select b + 1 as k) as s",
    f'select {"x" * 64}y, "{"É" * 40}" from (select a as {"x" * 70}, b as "{"É" * 33}" from t) as s',
    "select distinct on (b) a from t order by b, c",
    "select j.*, b from t full join u using (a) as j",
    "select (jsonb_each(to_jsonb(a))).* from t",
    "select a from t order by b using <",
    "select j.* from (t join u using (a)) as j (p, q)",
    "select (jsonb_each(to_jsonb(a))).key, (s).b from t as s",
    "select * from t, rows from (generate_series(1, a), unnest(array[b])) as r (p, q)",
    "with recursive r(n) as (select a from t union all select d from u, r where n = e) "
    "search depth first by n set o cycle n set seen using path select * from r",
]


def assert_agrees(sql, dialect, names, used):
    statement = last(sql, dialect)
    assert not statement.gap
    assert [column.name for column in statement.columns] == names
    sources = {source for column in statement.columns for source in column.direct}
    sources |= {source for source, _ in statement.indirect} | statement.references
    assert set(map(short, sources)) == used


@pytest.fixture(scope="module")
def connection(postgres):
    with postgres.connect(postgres.create_database()) as connection:
        connection.execute(";".join(TABLE_DEFINITIONS))
        yield connection


@pytest.mark.parametrize("sql", PORTABLE + POSTGRES)
def test_postgres_agrees(connection, sql):
    names = [column.name for column in connection.execute(sql).description]
    with connection.transaction(force_rollback=True):
        connection.execute(f"create view judged as select from ({sql}) as query")
        used = connection.execute(
            "select table_name || '.' || column_name from information_schema.view_column_usage "
            "where view_name = 'judged'"
        ).fetchall()
    unique = [f"{name}_{names[:i].count(name)}".removesuffix("_0") for i, name in enumerate(names)]
    assert_agrees(sql, "postgres", unique, {name for (name,) in used})


@pytest.mark.parametrize("sql", [*PORTABLE, 'select "a", "d" as k from t where b = "e" or "c"'])
def test_sqlite_agrees(sql):
    used = set()

    def note(action, table, column, *_):
        if action == sqlite3.SQLITE_READ and column:
            used.add(f"{table}.{column}")
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(";".join(TABLE_DEFINITIONS))
        connection.set_authorizer(note)
        names = [column[0] for column in connection.execute(f"select * from ({sql})").description]
    if "using" in sql or "natural" in sql:
        # The authorizer is not asked about these keys.
        used |= {"t.a", "u.a"}
    assert_agrees(sql, "sqlite", names, used)

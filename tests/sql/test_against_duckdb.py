"""DuckDB judges generated queries: by changing each input column's values, and by renaming it."""

import random

import duckdb
import pytest

from tests.sql.resolving import TABLES, last, short

INPUTS = [(table, column) for table, columns in TABLES.items() for column in columns.split()]
STEPS = [
    "select {p} + 2 * {q} as i, {r} as j, {q} as k from {s}",
    "select {p} as i, case when {q} % 2 = 0 then {r} else -1 end as j, {r} as k from {s}",
    "select {p} as i, {q} as j, {r} as k from {s} where ({q} + {r}) % 5 > 0",
    "select {p} % 7 as i, sum({q}) as j, max({r}) as k from {s} group by 1",
    "select {p} as i, sum({q}) over (partition by {r} % 3) as j, {q} as k from {s}",
    "select {p} as i, y as j, {r} as k from {s} join w on {q} % 4 = x % 4",
    "select {p} as i, {q} as j, {r} as k from {s} union all select a, d, e from u",
    "select {p} as i, (select sum(y) from w where x % 3 = {q} % 3) as j, {r} as k from {s}",
    "select z.m as i, z.n as j, i + 1 as k from (select {{'m': {p}, 'n': {q}, 'o': {r}}} as z from {s})",
    "select {p} as i, v as j, {p} + v as k from {s}, unnest([{q}, {r}]) as listed(v)",
]


def generate(rng):
    source, names, ctes = "t", ["a", "b", "c"], []
    for number in range(rng.randint(1, 3)):
        p, q, r = (
            f"{source}.{name}" if rng.random() < 0.5 or number else name for name in rng.sample(names, 3)
        )
        ctes.append(f"s{number} as ({rng.choice(STEPS).format(s=source, p=p, q=q, r=r)})")
        source, names = f"s{number}", ["i", "j", "k"]
    return f"with {', '.join(ctes)} select * from {source}"


@pytest.fixture(scope="module")
def database():
    rng = random.Random(0)
    with duckdb.connect(config={"threads": 1}) as connection:
        for table, columns in TABLES.items():
            rows = ", ".join(str(tuple(rng.randrange(999) for _ in columns.split())) for _ in range(24))
            connection.execute(f"create table {table} as from (values {rows}) v({columns.replace(' ', ',')})")
        yield connection


def columns_after(change, query, database):
    database.execute(f"begin; {change}")
    try:
        return [sorted(column, key=str) for column in zip(*database.execute(query).fetchall(), strict=True)]
    except duckdb.BinderException:
        return None
    finally:
        database.execute("rollback")


@pytest.mark.parametrize("seed", range(40))
def test_lineage_is_what_duckdb_does(seed, database):
    query = generate(random.Random(seed))
    statement, before = last(query), columns_after("", query, database)
    breaking, moved = set(), [set() for _ in before]
    for table, column in INPUTS:
        if columns_after(f"alter table {table} rename {column} to gone", query, database) is None:
            breaking.add(f"{table}.{column}")
        after = columns_after(f"update {table} set {column} = hash({column}) % 9973", query, database)
        for position, values in enumerate(before):
            if not after or after[position] != values:
                moved[position].add(f"{table}.{column}")
    assert set(map(short, statement.references)) == breaking, query
    reported = set()
    for column, causes in zip(statement.columns, moved, strict=True):
        steering = {short(source) for source, _ in column.indirect | statement.indirect}
        flowing = set(map(short, column.direct))
        assert flowing <= causes <= flowing | steering, query
        reported |= flowing | steering
    assert reported == set().union(*moved), query

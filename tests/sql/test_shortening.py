"""What is kept from the parser must resolve exactly as it does with a whole tree."""

import random
import re

import pytest

from lineal.sql import parsing
from lineal.sql.item_forms import forms_of
from tests.sql.resolving import direct, last, script
from tests.sql.test_columns import CASES

ITEMS = [
    "a", "t.b", "a as k", "(a) as k", "1 as k", "cast(null as int) as k", "a as 'k'", "sum(a) as k",
    "md5(a) as k", "count(*) as k", "f(a) as k", "a[b] as k", "a(b) as k", "f(a -> b) as k",
    "f(a ->> b) as k",
    "case when a = 'x' then b /* why */ else c end as k", "lag(a) over (partition by b order by c) as k",
    "sum(a) over v as k", "dateadd(day, a, b) as k", "my_date(day, a) as k", "a.upper() as k", "s.p as k",
    "coalesce(s, s) as k", "unnest(a) as k", "a + $1 as k", "identifier('a') as k", "get(s, 'p') as k",
]  # fmt: skip
WORDS = ["a", "b", "c", "k", "s", "t", "v", "day", "hrs", "sysdate", "if", "rowid", '"B"', "`t.a`", "gone"]
QUERIES = [
    "select {} from t window v as (order by c)",
    "with i as (select * from t), z as (select *, struct(a as p, b as q) as s from i) select {} from z as t",
    "with t as (select * from x.y.mystery), z as (select * from t) select {} from z as t group by all",
    "select (select {} from t), b, c from u",
    "select {} into p, q, r from t",
]


def resolved(sql, dialect):
    result = script(sql, dialect, mask=lambda _: "***")
    return [
        (s.columns, s.indirect, s.references, s.inputs, bool(s.gap)) for s in result.effects
    ], result.masked


def assert_same_as_whole(statements, mocker):
    forms_of.cache_clear()
    shortened = [[resolved(sql, dialect) for _ in range(4)] for dialect, sql in statements]
    mocker.patch.object(parsing, "shortened", lambda tokens, *_: tokens)
    for (dialect, sql), results in zip(statements, shortened, strict=True):
        assert results == [resolved(sql, dialect)] * 4, sql


def test_listed_cases(mocker):
    assert_same_as_whole([case[:2] for case in CASES], mocker)


@pytest.mark.parametrize("dialect", ["bigquery", "duckdb", "redshift", "snowflake", "spark", "tsql"])
def test_items_of_one_form_with_other_words(dialect, mocker):
    rng = random.Random(0)

    def item():
        return re.sub(r"\b[abc]\b", lambda name: rng.choice([*WORDS, *name[0] * 20]), rng.choice(ITEMS))

    queries = [rng.choice(QUERIES).format(f"{item()}, {item()}") for _ in range(200)]
    assert_same_as_whole([(dialect, sql) for sql in queries], mocker)


@pytest.mark.parametrize(
    ("dialect", "earlier", "sql"),
    [
        ("postgres", 'select "sum"(a) as k from t', "select sum(a) as k from t"),
        ("postgres", "select trim(a from b) as k from t", "select trim(leading from b) as k from t"),
        ("mysql", "select a - b as k from t", "select sql_no_cache - b as k from t"),
        (
            "duckdb",
            "select sum(a) over (order by b rows c preceding) as k from t",
            "select sum(a) over (order by b rows unbounded preceding) as k from t",
        ),
        ("bigquery", "select A+1 as k from t", "select A+1 as k from t; select struct<p int64>(1) as s"),
        ("postgres", "select a as k from t", 'select a as "https://example.com/#top" from t'),
        (
            "postgres",
            "select 1",
            "with i as (select * from u), u as (select * from t), z as (select * from i) "
            "select * from z order by 1 using <",
        ),
    ],
)
def test_an_earlier_statement_changes_nothing(dialect, earlier, sql, mocker):
    assert_same_as_whole([(dialect, earlier), (dialect, sql)], mocker)


def test_the_parser_is_spared_imports_and_repeated_forms():
    items = ", ".join(f"sum(a + {number}) as k{number}" for number in range(50))
    sql = f"with i as (select * from t), z as (select {items} from i) select k49 from z"
    (source,) = script(sql).sources
    assert source.imports and sum(len(run.forms) for run in source.runs.values()) >= 48
    assert (direct(last(sql)), last(sql).columns[0].expression) == ("k49=t.a", "sum(a + 49)")

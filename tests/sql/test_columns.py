from pathlib import Path

import pytest

from tests.sql.resolving import direct, last, script, short, steering

CASES = [line.split(" | ") for line in Path(__file__).with_name("direct.txt").read_text().splitlines()]


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES)
def test_direct_sources_also_after_masking(dialect, sql, expected):
    resolved = script(sql, dialect, mask=lambda _: "***")
    assert direct(resolved.statements[-1]) == expected
    assert direct(last(resolved.masked, dialect)) == expected


@pytest.mark.parametrize(
    ("sql", "rows", "column"),
    [
        ("select b from t join u using (a)", "t.a:join u.a:join", ""),
        ("select a from t where b in (select d from u where e)", "t.b:filter u.d:filter u.e:filter", ""),
        ("select a, sum(b) as s from t group by all having max(c) > 1", "t.a:group_by t.c:filter", ""),
        ("select a, b from t group by 2, a", "t.a:group_by t.b:group_by", ""),
        ("select a from (select distinct a, b from t)", "t.a:group_by t.b:group_by", ""),
        ("select b as a from t order by a", "t.b:sort", ""),
        ("select lag(a) over v from t window v as (partition by b order by c)", "", "t.b:window t.c:window"),
        ("select a from t qualify rank() over (order by b) = 1", "t.b:filter", ""),
        ("select case a when b then c end from t", "", "t.a:conditional t.b:conditional"),
        ("select list(a order by b) filter (where c) from t", "", "t.b:sort t.c:conditional"),
        (
            "merge into w using t on x = a when matched and b then update set y = c",
            "t.a:join t.b:filter w.x:join",
            "",
        ),
    ],
)
def test_indirect_subtypes(sql, rows, column):
    statement = last(sql)
    assert (steering(statement.indirect), steering(statement.columns[0].indirect)) == (rows, column)


def test_a_json_arrow_in_a_call_keeps_its_path():
    (column,) = last("select jsonb_typeof(a -> 'p') from t", "postgres", mask=lambda _: "*").columns
    assert (column.name, column.expression) == ("jsonb_typeof", "jsonb_typeof(a -> 'p')")


def test_direct_kinds_and_expressions():
    sql = "with s as (select a, b  +\n 1 /* why */ as n, sum(c) as m from t group by all) select * from s"
    found = [(*column.direct.values(), column.expression) for column in last(sql).columns]
    assert found == [("identity", None), ("transformation", "b  + 1"), ("aggregation", "sum(c)")]


def test_references_include_unused_columns_but_not_stars():
    statement = last("select d from (select a + 1 as unused from t), (select * from u)")
    assert sorted(map(short, statement.references)) == ["t.a", "u.d"]


def test_a_star_without_a_schema_is_a_gap():
    statement = last("select *, 1 as k from mystery")
    assert (direct(statement), statement.gap) == ("k=constant", "no schema for mystery")


@pytest.mark.parametrize(
    ("sql", "target"),
    [
        ("with z as (select x, d from w join u on a = x) update z set d = x", "u"),
        ("delete z from (select rank() over (order by y) as n from w) as z where n > 1", "w"),
    ],
)
def test_a_write_through_a_query_goes_to_the_table_behind_it(sql, target):
    assert last(sql, "tsql").target.parts[-1] == target

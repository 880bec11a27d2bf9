from concurrent.futures import ThreadPoolExecutor

import pytest

from lineal.sql import limits, reading
from tests.sql.resolving import direct, last, script


def test_a_union_of_2000_branches():
    assert direct(last(" union all ".join(["select a from t", "select d from u"] * 1000))) == "a=t.a+u.d"


@pytest.mark.parametrize("items", ["*", "*, k0 + 1 as n{}"])
def test_a_chain_of_300_ctes_over_1500_columns(items):
    chain = ", ".join(f"c{i + 1} as (select {items.format(i)} from c{i})" for i in range(300))
    statement = last(
        f"with {chain} select * from c300", tables={"c0": " ".join(f"k{i}" for i in range(1500))}
    )
    assert direct(statement).split()[:1500] == [f"k{i}=c0.k{i}" for i in range(1500)]


def test_a_sum_of_5000_terms():
    assert direct(last(f"select {' + '.join('a' * 5000)} as n from t")) == "n=t.a"


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ("(" * 401 + "a" + ")" * 401, "nested more than 400 deep"),
        ("(select " * 65 + "a" + ")" * 65, "queries nested more than 64 deep"),
        ("a" + "[1]" * 65, "more than 64 subscripts in a row"),
        ("a, " * 20_000 + "a", "more than 20,000 columns"),
        ("a, " * 250_000 + "a", "longer than 500,000 tokens"),
    ],
    ids=["brackets", "queries", "subscripts", "columns", "tokens"],
)
def test_past_a_limit_come_a_reason_and_the_tables(items, reason):
    refused, following = script(f"insert into w select {items} from t; select d from u").statements
    assert (refused.gap, refused.target.parts) == (reason, ("w",))
    assert ([table.parts for table in refused.inputs], direct(following)) == ([("t",)], "d=u.d")


def test_a_script_past_its_limit_is_not_read():
    assert last(" " * limits.MAX_SCRIPT_CHARACTERS + "select 1").gap == "longer than 20,000,000 characters"


def test_a_statement_out_of_time_keeps_its_tables(mocker):
    mocker.patch.object(reading, "MAX_CPU_SECONDS", -1)
    statement = last("select a from t")
    assert statement.gap.startswith("not resolved within") and len(statement.inputs) == 1


@pytest.mark.parametrize(
    ("opening", "closing", "count"),
    [("(", ")", 20_000), ("(select ", ")", 300), ("case when a then ", " end", 5000),
     ("date(", ")", 300), ("not ", "", 30_000), ("- ", "", 30_000),
     ("v -> ", "", 10_000), ("", "[1]", 3000), ("", "::int", 10_000)],
)  # fmt: skip
def test_deep_nesting_gives_lineage_or_a_reason_on_any_thread(opening, closing, count):
    with ThreadPoolExecutor(1) as thread:
        statement = thread.submit(last, f"select {opening * count}a{closing * count} as n from t").result()
    assert [table.parts for table in statement.inputs] == [("t",)]
    assert statement.gap or "t.a" in direct(statement)

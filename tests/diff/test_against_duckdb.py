"""Random queries: rewording them gives no change, and whatever alters DuckDB's result gives one."""

import random

import duckdb
import pytest

from tests.diff.states import diff, edits, project

CHOICES = {
    "amount": [
        "cents / 100",
        "cents * 2",
        "coalesce(cents, 0)",
        "cents",
        "cast(cents as smallint)",
        "cents - id",
    ],
    "filter": ["status = 'paid'", "status <> 'paid'", "cents > 20", "cents >= 20", "id < 9 or cents is null"],
    "distinct": ["", "distinct"],
    "join": ["join", "left join", "right join", "full join"],
    "key": ["customer_id", "id"],
    "label": ["upper({c}.name)", "{c}.region", "case when {p}.amount > 1 then {c}.name end", "{p}.status"],
    "total": [
        "sum({x}.amount)",
        "max({x}.amount)",
        "count({x}.amount)",
        "count(distinct {x}.amount)",
        "count(*)",
    ],
    "rank": ["rank() over (order by {x}.label)", "count(*) over ()", "rank() over (order by {x}.label desc)"],
    "having": ["", "having count(*) > 1", "having min({x}.amount) > 0"],
    "limit": ["", "order by 1 limit 2", "order by 1 desc limit 2", "order by 1 limit 2 offset 1"],
}
CTES = [
    "{paid} as (select {distinct} {key} as {who}, status, {amount} as amount from @orders where {filter})",
    "{people} as (select * from @customers)",
]
QUERY = """with {ctes}, {joined} as (select {label} as label, {p}.amount from {paid} {p}
{join} {people} as {c} on {c}.id = {p}.{who})
select {x}.label, {total} as total, {rank} as place from {joined} {x} group by {x}.label {having} {limit}"""


def query(parts, dice):
    """The same query for the same parts, worded at random."""
    names = {
        name: f"{name}_{dice.randrange(99)}" for name in ("paid", "people", "joined", "who", "p", "c", "x")
    }
    text = QUERY.replace("{ctes}", ", ".join(dice.sample(CTES, 2))).format(**names, **parts).format(**names)
    words = [
        word if "'" in word or "@" in word else dice.choice([word, word.upper()]) for word in text.split()
    ]
    return "".join(word + dice.choice([" ", " ", "\n  ", " /* note */ ", " -- it's\n"]) for word in words)


@pytest.fixture(scope="module")
def run():
    with duckdb.connect() as database:
        database.execute("""
            create table orders as select i as id, i % 5 as customer_id, if(i % 2, 'paid', '') as status,
                nullif(i % 7 * 10, 0) as cents from range(30) numbers(i);
            create table customers as select i as id, 'n' || i % 3 as name, 'r' || i % 2 as region
                from range(2, 8) numbers(i)""")
        yield lambda sql: sorted(database.execute(sql.replace("@", "")).fetchall(), key=repr)


def test_rewordings_give_nothing_and_mutations_something(store, run):
    dice, confirmed = random.Random(4), 0

    def changes(*sides):
        return edits(diff(store, *(project({"m": sql}, instance="duckdb:///shop.duckdb") for sql in sides)))

    for _ in range(60):
        parts = {name: dice.choice(options) for name, options in CHOICES.items()}
        base, reworded = query(parts, dice), query(parts, dice)
        assert run(base) == run(reworded)
        assert not changes(base, reworded), (base, reworded)
        name = dice.choice(list(CHOICES))
        mutant = query(
            parts | {name: dice.choice([each for each in CHOICES[name] if each != parts[name]])}, dice
        )
        if run(base) != run(mutant):
            confirmed += 1
            assert changes(base, mutant), (base, mutant)
    assert confirmed > 30

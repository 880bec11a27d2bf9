import pytest

from tests.diff.states import dag, diff, edits, project

MODEL = """
with paid as (select id, customer_id, cents / 100 as amount, cast(day as date) as day
              from @orders where status = 'paid'),
people as (select * from @customers)
select p.day, c.region, sum(p.amount) as revenue, count(*) as n
from paid p join people c on c.id = p.customer_id
group by 1, 2
"""
PLAIN = "select id, cast(cents as int) as cents, status from @orders"
SELF_JOIN = "select a.id, b.cents from @orders a join @orders b on a.id = b.id + 1"

CHANGED = [
    (MODEL, "'paid'", "'refunded'", {("m", "rows")}),
    (MODEL, "/ 100", "/ 10", {("m.revenue", "logic")}),
    (MODEL, " join ", " left join ", {("m", "rows")}),
    (MODEL, "1, 2", "1, 2, c.name", {("m", "rows")}),
    (MODEL, "1, 2", "1, 2 having count(*) > 1", {("m", "rows")}),
    (MODEL, "1, 2", "1, 2 limit 5", {("m", "rows")}),
    (MODEL, "select id,", "select distinct id,", {("m", "rows")}),
    (MODEL, "as revenue", "as sales", {("m.sales", "renamed")}),
    (MODEL, ", count(*) as n", "", {("m.n", "removed")}),
    (MODEL, "as n", "as n, max(p.id) as top", {("m.top", "added")}),
    (MODEL, "count(*) as n", "count(p.id) as k", {("m.n", "removed"), ("m.k", "added")}),
    (PLAIN, "as int", "as bigint", {("m.cents", "retyped")}),
    (PLAIN, "cents as int", "cents + 1 as bigint", {("m.cents", "retyped"), ("m.cents", "logic")}),
    (PLAIN, "select id", "select id::text as id", {("m.id", "retyped")}),
    (SELF_JOIN, "b.cents", "a.cents", {("m.cents", "logic")}),
    (PLAIN + " order by id limit 3", "by id", "by id desc", {("m", "rows")}),
    (f"{PLAIN} union all {PLAIN}", "union all", "union", {("m", "rows")}),
    ("select * from @orders", "*", "id, customer_id, status, cents", {("m.day", "removed")}),
    ("select * from @elsewhere", "*", "id", {("m", "logic")}),
    ("select a + 1 as b, * from @elsewhere", "+ 1", "+ 2", {("m.b", "logic")}),
    ("select id from @orders where id in (select id from @customers)", " in ", " not in ", {("m", "rows")}),
    (
        "select sum(id) over w as s from @orders window w as (order by day)",
        "by day",
        "by id",
        {("m.s", "logic")},
    ),
    (
        "with recursive r(n) as (select 1 union all select n + 1 from r) select n from r",
        "+",
        "*",
        {("m.n", "logic")},
    ),
    ("select from where ((", "where", "having", {("m", "logic")}),
]
SAME = [
    (
        MODEL,
        MODEL.upper()
        .replace("'PAID'", "'paid'")
        .replace("@ORDERS", "@orders")
        .replace("@CUSTOMERS", "@customers"),
    ),
    (MODEL, MODEL.replace("group by 1, 2", "group by c.region, p.day order by 1 -- by day")),
    (MODEL, MODEL.replace("c.id = p.customer_id", "(p.customer_id = c.id)").replace(" join", " inner join")),
    (
        MODEL,
        MODEL.replace("people as (select * from @customers)", "unused as (select 1)").replace(
            "people", "@customers"
        ),
    ),
    (
        PLAIN,
        "with final as (select o.id, o.cents::integer as cents, o.status from @orders o) select * from final",
    ),
    ("select a from @elsewhere x where b", "select y.a from @elsewhere as y where y.b"),
    ("select from where ((", "SELECT FROM\n/* still broken */ WHERE (("),
]


@pytest.mark.parametrize(("sql", "old", "new", "expected"), CHANGED)
def test_an_edit_is_told_by_its_kind(store, sql, old, new, expected):
    assert edits(diff(store, {"m": sql}, {"m": sql.replace(old, new)})) == expected


@pytest.mark.parametrize(("before", "after"), SAME)
def test_a_rewording_is_no_change(store, before, after):
    assert edits(diff(store, {"m": before}, {"m": after})) == set()


def test_the_wording_comes_from_the_step_that_was_edited(store):
    head = MODEL.replace("/ 100", "/ 10").replace("'paid'", "'refunded'")
    assert [(each.before, each.after) for each in diff(store, {"m": MODEL}, {"m": head}).changes] == [
        ("cents / 100", "cents / 10"),
        ("where status = 'paid'", "where status = 'refunded'"),
    ]


def test_an_expression_that_crosses_an_outer_join_is_another(store):
    inside = """select o.id, c.name from @orders o
        left join (select id, coalesce(name, 'x') as name from @customers) c on c.id = o.id"""
    outside = (
        "select o.id, coalesce(c.name, 'x') as name from @orders o left join @customers c on c.id = o.id"
    )
    assert edits(diff(store, {"m": inside}, {"m": outside})) == {("m.name", "logic")}


def test_the_digest_follows_the_edit_and_not_its_layout(store):
    heads = [MODEL.replace("/ 100", text) for text in ("/ 10", "/10 /* why */", "/ 11")]
    first, reworded, other = (diff(store, {"m": MODEL}, {"m": head}).changes[0].digest for head in heads)
    assert first == reworded != other


def test_tables_are_added_removed_and_renamed(store):
    base = {"old": MODEL, "gone": PLAIN, "reader": "select revenue from @old"}
    head = {"new": MODEL, "fresh": SELF_JOIN, "reader": "select revenue from @new"}
    result = diff(store, base, head)
    assert edits(result) == {("new", "renamed"), ("gone", "removed"), ("fresh", "added")}
    assert result.affected == []


def test_another_target_is_no_change(store):
    models = {"a": PLAIN, "b": "select id from @a", "c": "select id from @b"}
    sampled = project(models, schema="pr_7", compiled={"c": "select id from @b limit 10"})
    assert edits(diff(store, models, sampled)) == set()
    edited = project(models | {"b": "select id + 1 as id from @a", "d": PLAIN}, schema="pr_7")
    assert edits(diff(store, models, edited)) == {("b.id", "logic"), ("d", "added")}


def test_an_incremental_form_is_no_change_even_beside_an_edit(store):
    newer = " where day > (select max(day) from @m)"
    base = project({"m": PLAIN}, compiled={"m": PLAIN + newer}, incremental=["m"])
    assert edits(diff(store, base, {"m": PLAIN})) == set()
    assert edits(diff(store, base, {"m": PLAIN.replace("id,", "-id as id,")})) == {("m.id", "logic")}


def test_a_changed_variable_is_an_edit_whose_value_stays_hidden(store):
    source = "select id from @orders where status = '{{ var(\"key\") }}'"
    base, head = (
        project({"m": source}, compiled={"m": source[:38] + key}) for key in ("'hunter1'", "'hunter2'")
    )
    result = diff(store, base, head)
    assert edits(result) == {("m", "rows")}
    assert "hunter" not in result.model_dump_json()


def test_a_rendered_time_is_no_edit(store):
    base, head = (project({"m": "select '{{ run_started_at }}' as at"}) for _ in range(2))
    for side, at, text in ((base, 1_700_000_000, "2023-11-14 22:13:20"), (head, 1_800_000_000, "2027-01-15")):
        side.at, side.jobs[0].lineage.statements[0].sql = at, f"select '{text}' as at"
    assert edits(diff(store, base, head)) == set()


SCRIPT = """create temp table t as select id, cents * 2 as twice from orders;
delete from totals where day < current_date;
insert into totals (id, amount) select id, twice from t;
update totals set note = upper(note) where id > 5;
merge into people p using customers c on p.id = c.id when matched then update set name = c.name"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("* 2", "* 3", {("totals.amount", "logic")}),
        ("day <", "day <=", {("totals", "rows")}),
        ("upper", "lower", {("totals.note", "logic")}),
        ("= c.name", "= c.region", {("people.name", "logic")}),
        ("p.id = c.id", "p.id = c.id + 1", {("people", "rows")}),
        ("twice", "doubled", set()),
    ],
)
def test_a_tasks_script_is_compared_by_table(store, old, new, expected):
    assert edits(diff(store, dag(load=SCRIPT), dag(load=SCRIPT.replace(old, new)))) == expected


def test_sql_that_moves_to_another_task_is_no_change(store):
    assert edits(diff(store, dag(load=SCRIPT), dag(fill=SCRIPT))) == set()


def test_a_long_union_and_a_long_sum_are_compared(store):
    union = " union all ".join(f"select id + {number} as id from @orders" for number in range(1200))
    assert edits(diff(store, {"m": union}, {"m": union.replace("+ 7 ", "- 7 ")})) == {("m.id", "logic")}
    total = f"select {' + '.join(['id'] * 1200)} as total from @orders"
    assert edits(diff(store, {"m": total}, {"m": total.replace("select", "select -")})) == {("m", "logic")}

import pytest

from lineal.analysis.finding import find, search
from lineal.analysis.trace import trace
from lineal.errors import AmbiguousNameError, NotFoundError
from lineal.model import identity
from lineal.questions.graph import get_search
from tests.support.observations import ask, project, short, statement, store_all, table, task_run


@pytest.fixture
def shop(store):
    models = {
        "stg": "select id, cents / 100.0 as total, status from orders",
        "sales": "select sum(total) as revenue from stg where status = 'paid'",
    }
    store_all(
        store,
        project(1, models, schemas={"orders": "id int, cents int, status text"}),
        task_run("bi.refresh", 2, inputs=[table("sales")], outputs=[identity.asset("Weekly sales")]),
        task_run("bi.export", 2, inputs=[table("stg")], outputs=[identity.dataset_from_uri("/data/all.csv")]),
    )
    return store


def traced(store, name, *arguments, **options):
    result = ask(store, lambda lens: trace(lens, find(lens, name), *arguments, **options))
    return {short(node.name): node.hops for node in result.nodes}, result


def test_a_column_leads_to_columns_and_to_the_assets_that_read_them(shop):
    hops, result = traced(shop, "ORDERS.Cents")
    assert hops == {
        "orders.cents": 0,
        "stg.total": 1,
        "sales.revenue": 2,
        "/data/all.csv": 2,
        "Weekly sales": 3,
    }
    assert {short(edge.target): edge.kind for edge in result.edges}["Weekly sales"] == "table"
    assert not result.truncated


def test_filters_are_followed_only_when_asked(shop):
    assert "stg.status" not in traced(shop, "revenue", "up")[0]
    assert traced(shop, "revenue", "up", indirect=True)[0]["orders.status"] == 2


def test_an_asset_leads_up_to_its_source(shop):
    assert traced(shop, "weekly sales")[0] == {"Weekly sales": 0, "sales": 1, "stg": 2, "orders": 3}


def test_a_cut_walk_says_so(shop):
    hops, result = traced(shop, "orders", depth=1)
    assert (hops, result.truncated) == ({"orders": 0, "stg": 1}, True)
    assert not traced(shop, "orders", depth=3)[1].truncated
    assert traced(shop, "orders", limit=2)[1].truncated


def test_a_cycle_ends(store):
    store_all(
        store, task_run("d.t", 1, "insert into a (x) select x from b", "insert into b (x) select x from a")
    )
    assert traced(store, "a.x")[0] == {"a.x": 0, "b.x": 1}


def test_a_gap_is_crossed_at_table_level(store):
    store_all(store, task_run("d.t", 1, "select x from a", "insert into t (x) values (%s)"))
    hops, result = traced(store, "t.x", "up")
    assert hops == {"t.x": 0, "a": 1}
    assert result.nodes[0].gap == "values supplied by the job's code"


@pytest.mark.parametrize("name", ["all.csv", "data/all.csv", "/data/all.csv"])
def test_a_file_goes_by_any_ending(shop, name):
    assert traced(shop, name)[0]["/data/all.csv"] == 0


def test_an_ambiguous_name_gets_the_candidates(shop):
    with pytest.raises(AmbiguousNameError, match=r"shop.public.orders.status\n  shop.public.stg.status"):
        traced(shop, "status")


@pytest.mark.parametrize(
    ("typed", "meant"), [("ordrs", "orders"), ("stg.totl", "stg.total"), ("ders", "orders")]
)
def test_an_unknown_name_gets_the_near_matches(shop, typed, meant):
    with pytest.raises(NotFoundError, match=f"Did you mean:\n  shop.public.{meant}"):
        traced(shop, typed)


@pytest.mark.parametrize("table_name", ["written", "read"])
def test_a_mistyped_column_is_matched_without_a_schema(store, table_name):
    store_all(store, task_run("d.t", 1, "insert into written (amount) select amount from read"))
    with pytest.raises(NotFoundError, match=f"Did you mean:\n  shop.public.{table_name}.amount"):
        traced(store, f"{table_name}.amuont")


@pytest.mark.parametrize(
    ("namesake", "typed", "qualified"),
    [
        (identity.asset("orders"), "orders", "asset/orders"),
        (identity.asset("Orders"), "orders", "asset/Orders"),
        (identity.asset("public.orders"), "public.orders", "asset/public.orders"),
        (identity.dataset_from_uri("kafka://broker:9092/orders"), "orders", "kafka://broker:9092/orders"),
    ],
)
def test_an_asset_named_like_a_table_does_not_win(shop, namesake, typed, qualified):
    store_all(shop, task_run("bi.show", 3, inputs=[table("sales")], outputs=[namesake]))
    with pytest.raises(AmbiguousNameError) as error:
        traced(shop, typed)
    listed = str(error.value).split("\n  ")[1:]
    assert listed == [qualified, "shop.public.orders"]
    assert [traced(shop, name, "up")[0].get("sales") for name in listed] == [1, None]


def test_a_column_is_told_from_a_dataset(shop):
    with pytest.raises(NotFoundError, match="is a column"):
        ask(shop, find, "stg.total", datasets_only=True)


def test_namesakes_are_told_apart_by_instance(shop):
    store_all(shop, task_run("d.t", 3, statement("select id from orders", "postgres://app:5432")))
    with pytest.raises(AmbiguousNameError, match=r"postgres://app:5432/shop\.public\.orders"):
        traced(shop, "orders")
    assert traced(shop, "postgres://app:5432/shop.public.orders")[0] == {"orders": 0}


@pytest.mark.parametrize("count", [3, 60])
def test_search_puts_endings_first_and_then_short_names(store, count):
    names = [*(f"sale_{number}" for number in range(count)), "the_longest_wholesale"]
    store_all(store, task_run("d.t", 1, outputs=[*map(table, names)]))
    found = [node.label for node in ask(store, get_search, "SALE")]
    assert found == [names[-1], *names[:-1]][:20]


def test_search_takes_wildcards_as_text(shop):
    assert len(ask(shop, search, "sales")) == 2
    assert ask(shop, search, "%") == ask(shop, search, "s_les") == []


def test_an_outlet_for_what_dbt_builds_is_no_gap(shop):
    store_all(shop, task_run("d.dbt", 3, outputs=[table("sales"), table("unexplained")]))
    assert traced(shop, "sales")[1].nodes[0].gap is None
    assert traced(shop, "unexplained")[1].nodes[0].gap == "only table lineage was reported"

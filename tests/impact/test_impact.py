import pytest
from fastapi.testclient import TestClient

from lineal.analysis.facts import describe
from lineal.analysis.finding import find
from lineal.analysis.impact import ProposedChange, assess
from lineal.analysis.lens import moment
from lineal.api.app import create_api
from lineal.errors import NotFoundError
from lineal.model.declared import Annotation
from lineal.questions.impact import get_impact
from tests.core.test_api import Viewer
from tests.impact.warehouse import asset, declaring, described, effects, owned
from tests.support.api import new_token, served
from tests.support.observations import (
    HOUR,
    START,
    ask,
    dag_listing,
    project,
    short,
    store_all,
    table,
    task_run,
)

MODELS = {
    "copy": "select * from orders",
    "sales": "select id, cents / 100 as euros from copy where status = 'paid'",
    "report": "select sum(euros) as total from sales",
    "ids": "select id from orders",
}
ORDERS = {"orders": "id int, cents int, status text, note text"}


def fill(store):
    store_all(
        store,
        project(1, MODELS, schemas=ORDERS),
        asset("Board", "report", owners=["finance@example.com"]),
        asset("Order ids", "sales.id"),
        described("sales", owners=["sales"]),
    )
    return store


@pytest.fixture
def shop(store):
    return fill(store)


def impact(store, name, change, **where):
    return ask(store, get_impact, name, change=change, **where)


def test_a_rename_passes_a_star_breaks_who_names_it_and_blocks_the_rest(either_store):
    result = impact(fill(either_store), "orders.cents", "rename")
    assert [(short(each.name), each.hops, each.effect, each.columns) for each in result.affected] == [
        ("copy", 1, "schema", ["cents"]),
        ("sales", 2, "breaks", ["euros"]),
        ("Order ids", 3, "blocked", []),
        ("report", 3, "blocked", ["total"]),
        ("Board", 4, "blocked", []),
    ]
    assert [*map(short, result.affected[-1].path)] == [
        "orders.cents",
        "copy.cents",
        "sales",
        "report",
        "Board",
    ]
    assert (result.owners, result.unknown) == (["finance@example.com", "sales"], [])


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("orders.cents", "logic", dict.fromkeys(("copy", "sales", "report", "Board"), "values")),
        (
            "orders.cents",
            "retype",
            {"copy": "schema"} | dict.fromkeys(("sales", "report", "Board"), "values"),
        ),
        ("copy.status", "logic", dict.fromkeys(("sales", "report", "Board", "Order ids"), "rows")),
        ("orders.note", "drop", {"copy": "schema"}),
        ("orders", "add", {"copy": "schema"}),
        ("sales.id", "drop", {"Order ids": "breaks"}),
        ("sales.id", "logic", {"Order ids": "values"}),
        ("report.total", "drop", {"Board": "schema"}),
        ("report", "drop", {"Board": "breaks"}),
        ("sales", "rename", {"report": "breaks", "Order ids": "breaks", "Board": "blocked"}),
        ("sales", "rows", dict.fromkeys(("report", "Board", "Order ids"), "rows")),
        ("ids.id", "drop", {}),
    ],
)
def test_each_kind_of_change_has_its_effects(shop, name, change, expected):
    assert effects(impact(shop, name, change).affected) == expected


def test_what_lies_behind_a_gap_is_unknown_unless_its_input_fails(shop):
    python = task_run("ml.score", 2, inputs=[table("sales")], outputs=[table("scores")], reason="Python")
    store_all(shop, owned(python, "science"), asset("Scores", "scores"))
    result = impact(shop, "sales.euros", "drop")
    assert [(short(each.name), each.reason, each.owners) for each in result.unknown] == [
        ("ml.score", "Python", ["science"]),
        ("scores", "Python", ["science"]),
        ("Scores", "behind a gap at shop.public.scores", []),
    ]
    result = impact(shop, "orders.cents", "drop")
    assert (effects(result.affected)["Scores"], result.unknown) == ("blocked", [])


def test_a_manual_step_is_affected_and_what_it_feeds_is_unknown(shop):
    store_all(shop, asset("Sheet", "ids", feeds=["targets"], type="manual"))
    result = impact(shop, "ids.id", "logic")
    assert effects(result.affected) == {"Sheet": "values"}
    assert [short(each.name) for each in result.unknown] == ["targets"]


def test_the_task_that_fills_a_table_breaks_with_its_column(shop):
    store_all(shop, task_run("load.orders", 2, "insert into orders (id, note) values (1, 'a')"))
    assert effects(impact(shop, "orders.note", "drop").affected) == {
        "load.orders": "breaks",
        "copy": "schema",
    }


def test_the_task_that_launches_dbt_is_listed_until_it_retires(store):
    launcher = task_run("nightly.dbt", 1)
    store_all(
        store, owned(launcher, "analytics"), project(1, MODELS, schemas=ORDERS, launched_by="nightly.dbt")
    )
    [task] = (each for each in impact(store, "orders.cents", "drop").affected if each.type == "task")
    assert (task.name, task.effect, task.owners) == ("nightly.dbt", "breaks", ["analytics"])
    store_all(store, dag_listing("nightly", 2, "other"))
    assert "nightly.dbt" not in effects(impact(store, "orders.cents", "drop").affected)


def test_the_owner_of_an_affected_column_is_added(shop):
    store_all(shop, declaring(annotations=[Annotation("sales", "eur*", owners=["pricing"])]))
    assert "pricing" in impact(shop, "orders.cents", "logic").owners
    assert "pricing" not in impact(shop, "orders.id", "logic").owners


def test_a_cycle_ends_and_leaves_the_changed_table_out(store):
    schemas = {"a": "x int", "b": "x int"}
    store_all(
        store,
        task_run("loop.forth", 1, "insert into b select x from a", schemas=schemas),
        task_run("loop.back", 2, "insert into a select x from b"),
    )
    assert effects(impact(store, "a.x", "logic").affected) == dict.fromkeys(
        ("b", "loop.forth", "loop.back"), "values"
    )


def test_several_changes_name_their_causes_and_spare_edited_jobs(shop):
    def assessed(lens, edited):
        changes = [
            ProposedChange(find(lens, "orders.cents"), "rename", "cents"),
            ProposedChange(find(lens, "sales.id"), "logic", "id"),
        ]
        writers = describe(lens, [find(lens, name).id for name in edited]).values()
        result = assess(lens, changes, skip_jobs={job for fact in writers for job in fact.writers})
        return {short(each.name): (each.effect, each.causes) for each in result.affected}

    assert ask(shop, assessed, [])["Order ids"] == ("blocked", ["cents", "id"])
    assert ask(shop, assessed, ["sales"]) == {"copy": ("schema", ["cents"]), "Order ids": ("values", ["id"])}


def test_the_past_can_be_asked(shop, cli):
    store_all(shop, project(5, MODELS | {"sales": "select id, 0 as euros from copy"}))
    assert "sales" not in effects(impact(shop, "orders.cents", "drop").affected)
    assert effects(impact(shop, "orders.cents", "drop", as_of=START + 2 * HOUR).affected)["sales"] == "breaks"
    assert "Will fail (1)" in cli("impact", "orders.cents", "--as-of", moment(START + 2 * HOUR).isoformat())


def test_a_viewer_learns_only_that_something_restricted_is_affected(shop):
    store_all(
        shop,
        owned(task_run("secret.a", 2, "create table secret_a as select id from ids"), "secret_team"),
        task_run("secret.b", 3, "create table secret_b as select id from secret_a"),
        task_run("secret.c", 4, "create table shared as select id from secret_b"),
        task_run("open.read", 5, "select id from shared"),
    )
    client = TestClient(create_api(lambda: shop, lambda: Viewer(frozenset({"secret"}))))
    answer = client.get("/api/v1/impact?name=ids.id&change=rename")
    assert "secret" not in answer.text
    assert [(short(each["name"]), each["effect"]) for each in answer.json()["affected"]] == [
        ("restricted", "breaks"),
        ("shared", "blocked"),
        ("open.read", "blocked"),
    ]


def test_the_command_prints_for_people_and_scripts(shop, cli):
    text = cli("impact", "ORDERS.CENTS", "--change", "rename")
    assert "Board  dashboard  4 hops  finance@example.com" in text
    assert "Affected: 3 tables, 2 dashboards." in text
    assert "Nothing that Lineal knows of is affected." in cli("impact", "ids.id")
    [first, *_] = cli("impact", "orders.cents", "--json")["affected"]
    assert first.keys() >= {"name", "type", "hops", "effect", "columns", "owners"}
    with pytest.raises(NotFoundError, match=r"Did you mean:\s+shop.public.orders.cents"):
        cli("impact", "orders.cnts")


def test_the_command_gives_the_same_over_http(shop, cli, monkeypatch):
    local = cli("impact", "orders.cents", "--json")
    with served(shop) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", new_token(shop, "ci"))
        assert cli("impact", "orders.cents", "--json") == local

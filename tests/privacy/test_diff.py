import pytest

from lineal.analysis.diff.markdown import render
from lineal.cli.diff_text import print_diff
from lineal.model.observation import ColumnNote, Description
from tests.diff.states import diff, project
from tests.privacy.shop import declaring, described
from tests.support.observations import short, store_all, task_run

MODELS = {"staged": "select id, region from @customers", "mart": "select * from @staged"}
LEAK = {"staged": "select id, region, name from @customers"}


def tagged(models):
    state = project(models)
    state.datasets[1].description = Description(columns=[ColumnNote("name", tags=["pii"])])
    return state


def flagged(result):
    return {short(each.column): each.masked for each in result.privacy}


def test_a_new_column_is_flagged_wherever_a_star_takes_it(store, capsys):
    result = diff(store, tagged(MODELS), tagged(MODELS | LEAK))
    assert flagged(result) == {"staged.name": False, "mart.name": False}
    row = "| `shop.public.mart.name` | `pii` | unmasked | `shop.public.customers.name` | `mart@example.com` |"
    assert row in render(result)
    print_diff(result)
    assert "Personal data reaches new places (2)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [
        ("md5(name) as n", "name as n", {"staged.n": False, "mart.n": False}),
        ("id as n", "md5(name) as n", {"staged.n": True, "mart.n": True}),
        ("name as n", "md5(name) as n", {}),
        ("name as n", "upper(name) as n", {}),
        ("name as n", "name as renamed", {}),
        ("id as n", "count(name) over () as n", {}),
    ],
)
def test_only_a_new_or_plainer_place_is_flagged(store, before, after, wanted):
    sides = (tagged(MODELS | {"staged": f"select {each} from @customers"}) for each in (before, after))
    assert flagged(diff(store, *sides)) == wanted


def test_a_new_model_is_flagged_even_if_the_change_removes_the_tag(store):
    head = project(MODELS | {"contacts": "select name from @customers"})
    assert flagged(diff(store, tagged(MODELS), head)) == {"contacts.name": False}


def test_productions_tags_readers_and_declassifications_count(store):
    store_all(
        store,
        described("people", "name text", tags={"name": ["phi"]}),
        project(MODELS),
        task_run("app.load", 1, "insert into customers (name) select name from people"),
        task_run("crm.send", 2, "create table sent as select region, region as area from mart"),
        declaring({"match": "sent.area", "declassifies": ["phi"], "reason": "Agreed."}),
    )
    result = diff(store, None, MODELS | {"staged": "select id, name as region from @customers"})
    assert set(flagged(result)) == {"staged.region", "mart.region", "sent.region"}
    assert short(result.privacy[0].via[0]) == "people.name"

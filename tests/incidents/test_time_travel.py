from lineal.analysis.lens import Lens, moment
from lineal.analysis.rights import rights_of
from lineal.questions.incidents import get_graph_changes
from tests.core.test_api import Viewer
from tests.support.observations import HOUR, START, ask, project, short, store_all, task_run


def at(hour):
    return moment(START + hour * HOUR).isoformat()


def evolve(store):
    store_all(
        store,
        project(
            1,
            {"mart": "select net as total from raw", "old": "select net from raw"},
            schemas={"raw": "net int, gross int"},
        ),
        project(
            5,
            {
                "mart": "select gross as total from raw join rates on rates.ok",
                "new": "select total from mart",
            },
            schemas={"raw": "net text, gross int, tax int"},
        ),
        task_run("secret.copy", 6, "create table hidden as select gross from raw"),
    )


def test_trace_and_impact_answer_for_the_past(store, command):
    evolve(store)

    def names(*arguments, key):
        return {short(each["name"]) for each in command(*arguments, "--json")[key]}

    assert names("trace", "mart.total", "--as-of", at(2), key="nodes") == {"mart.total", "raw.net"}
    assert names("trace", "mart.total", key="nodes") == {"mart.total", "raw.gross", "new.total"}
    assert names("impact", "raw.net", "--as-of", at(2), key="affected") == {"mart", "old"}
    assert names("impact", "raw.net", key="affected") == set()


def test_changes_between_two_times(either_store):
    evolve(either_store)
    found = ask(either_store, get_graph_changes, at(2), as_of=START + 5.5 * HOUR).datasets
    by_name = {short(each.name): each for each in found}
    assert {name: each.change for name, each in by_name.items()} == {
        "mart": "changed",
        "new": "added",
        "old": "removed",
        "rates": "added",
        "raw": "changed",
    }
    mart, raw = by_name["mart"], by_name["raw"]
    assert (mart.jobs_edited, mart.inputs_added) == (["shop.mart"], ["shop.public.rates"])
    assert [(short(each.source), each.column) for each in mart.flows_removed] == [("raw.net", "total")]
    assert [(short(each.source), each.column) for each in mart.flows_added] == [
        ("rates.ok", None),
        ("raw.gross", "total"),
    ]
    assert ([each.name for each in raw.columns_added], raw.columns_retyped[0].after) == (["tax"], "text")
    assert ask(either_store, get_graph_changes, at(7)).datasets == []


def test_changes_around_a_dataset_that_is_gone_and_for_a_restricted_viewer(store, command):
    evolve(store)
    text = command("graph-changes", "old", "--since", at(2))
    assert "- shop.public.old" in text and "~ column net  int → text" in text and "mart" not in text
    with store.read() as connection:
        rights = rights_of(Viewer(denied=frozenset({"secret"})), connection)
        assert "hidden" in get_graph_changes(Lens(connection), at(2)).model_dump_json()
        assert "hidden" not in get_graph_changes(Lens(connection, rights=rights), at(2)).model_dump_json()

"""What a page asks of the store grows with its answer, not with the store. Queries and rows are counted."""

from typing import NamedTuple

import pytest
from sqlalchemy import event

from lineal.analysis.lens import Lens
from lineal.analysis.rights import rights_of
from lineal.questions.datasets import get_dag_graph, get_dataset
from lineal.questions.graph import get_search, get_trace
from lineal.questions.impact import get_impact
from lineal.store.backup import back_up, restore
from lineal.store.database import Store
from tests.core.test_api import Viewer
from tests.support.observations import project, store_all, task_run

VIEWERS = pytest.mark.parametrize("denied", [(), ("secret", "more", "most")], ids=["all DAGs", "limited"])


class Cost(NamedTuple):
    queries: int
    rows: int


def answer(store, question, *arguments, denied=(), **options):
    with store.read() as connection:
        lens = Lens(connection, rights=rights_of(Viewer(frozenset(denied)), connection))
        return question(lens, *arguments, **options)


def cost(store, *arguments, **options):
    """Of asking a second time, as a server does."""
    answer(store, *arguments, **options)
    sent = []

    def note(_connection, _cursor, statement, parameters, *_):
        sent.append((statement, parameters))

    event.listen(store.engine, "before_cursor_execute", note)
    answer(store, *arguments, **options)
    event.remove(store.engine, "before_cursor_execute", note)
    queries = [each for each in sent if each[0].startswith(("SELECT", "WITH"))]
    with store.read() as connection:
        return Cost(len(queries), sum(len(connection.exec_driver_sql(*each).all()) for each in queries))


def copies(dag, source, names):
    return task_run(f"{dag}.t", 1, *(f"create table {name} as select id from {source}" for name in names))


def labels(nodes):
    return [node.label for node in nodes]


@pytest.fixture(autouse=True)
def shop(store):
    store_all(store, copies("own", "calendar", ["sales"]), copies("secret", "calendar", ["salaries"]))


@VIEWERS
def test_a_hub_with_more_readers_costs_no_more(store, denied):
    [hub] = answer(store, get_search, "calendar")

    def costs():
        return (
            cost(store, get_dag_graph, "own", nearest=2, denied=denied),
            cost(store, get_dataset, hub.id, denied=denied),
            cost(store, get_search, "calendar", denied=denied),
            cost(store, get_trace, "sales.id", depth=3, denied=denied),
            cost(store, get_impact, "sales.id", denied=denied),
        )

    store_all(store, copies("more", "calendar", [f"more_{number}" for number in range(40)]))
    before = costs()
    store_all(store, copies("most", "calendar", [f"most_{number}" for number in range(40)]))
    assert costs() == before


@VIEWERS
def test_a_panel_takes_as_many_queries_however_deep_its_lineage(store, denied):
    steps = (copies(f"step_{number}", f"t{number}", [f"t{number + 1}"]) for number in range(8))
    store_all(store, *steps)
    near, far = (answer(store, get_search, name)[0].id for name in ("t2", "t8"))
    assert len({cost(store, get_dataset, each, denied=denied).queries for each in (near, far)}) == 1


def test_a_search_reads_all_names_only_after_they_have_changed(store):
    statements = []
    event.listen(store.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))

    def reads_all_names():
        statements.clear()
        assert labels(answer(store, get_search, "ales")) == ["sales"]
        return any("group_concat" in each or "string_agg" in each for each in statements)

    assert reads_all_names()
    store_all(store, task_run("own.t", 2, "create table sales as select id from calendar"))
    assert not reads_all_names()


def test_a_search_follows_what_another_process_stores_and_restores(store, tmp_path):
    back_up(store, file := tmp_path / "backup.db")
    assert labels(answer(store, get_search, "sal")) == ["sales", "salaries"]
    with Store(store.settings) as other:
        store_all(other, copies("more", "sales", ["resale"]))
        assert labels(answer(store, get_search, "sal")) == ["sales", "resale", "salaries"]
        back_up(other, later := tmp_path / "later.db")
        restore(other, file, replace=True)
        assert labels(answer(store, get_search, "sal")) == ["sales", "salaries"]
        restore(other, later, replace=True)
        assert labels(answer(store, get_search, "sal")) == ["sales", "resale", "salaries"]


def test_rights_follow_a_new_dag_and_a_new_launch(store):
    def found():
        return labels(answer(store, get_search, "pay", denied=("secret", "hr")))

    models = {"payroll": "select id from calendar"}
    assert found() == []
    store_all(store, copies("hr", "calendar", ["payslips"]), project(1, models))
    assert found() == ["payroll"]
    store_all(store, project(2, models, launched_by="secret.dbt"))
    assert found() == []
    store_all(store, project(3, models, launched_by="own.dbt"))
    assert found() == ["payroll"]


@pytest.mark.parametrize("denied", [("secret", "more"), ("secret", "more", "most")], ids=["many", "few"])
def test_a_search_gets_past_hidden_matches(store, denied):
    store_all(store, copies("more", "calendar", [f"s{number}" for number in range(70)]))
    store_all(store, copies("most", "x", ["y"]), copies("open", "x", ["z"]))
    assert labels(answer(store, get_search, "public.s", denied=denied)) == ["sales"]
    names = {node.name for node in answer(store, get_search, "id", denied=denied)}
    assert {name.split(".")[2] for name in names} - {"y"} == {"calendar", "sales", "x", "z"}

"""The graphs of a task, a dataset and an asset, and how far they reach."""

import pytest

from lineal.analysis import dag_graph
from lineal.questions.datasets import get_dag_graph, get_dataset_graph
from lineal.questions.graph import get_asset
from tests.support.observations import HOUR, START, ask, project, short, store_all, task_run


@pytest.fixture(autouse=True)
def chain(store):
    models = {
        "c": "select x from b",
        "d1": "select x from c",
        "d2": "select x from c",
        "e": "select x from d1",
    }
    store_all(
        store,
        task_run("load.first", 1, "create table b as select x from a", "insert into b select x from b"),
        task_run("load.other", 1, "create table z as select x from y"),
        project(2, models, launched_by="build.dbt"),
    )


def labels(graph):
    return " ".join(sorted(node.label for node in graph.nodes))


def test_a_task_has_its_own_datasets_and_those_of_the_models_that_it_runs(store):
    assert labels(ask(store, get_dag_graph, "load", "first", down=0)) == "a b"
    assert labels(ask(store, get_dag_graph, "build", "dbt", up=0)) == "b c d1 d2 e"
    assert labels(ask(store, get_dag_graph, "load", "first", as_of=START + 1.5 * HOUR)) == "a b"


@pytest.mark.parametrize(("nearest", "reached"), [(2, "a b c"), (3, "a b c d1 d2"), (4, "a b c d1 d2 e")])
def test_a_graph_opens_with_whole_hops(store, nearest, reached):
    graph = ask(store, get_dag_graph, "load", "first", nearest=nearest)
    assert (labels(graph), graph.truncated) == (reached, False)


def test_a_graph_opens_without_the_other_readers_of_a_hub_that_it_reads(store):
    store_all(
        store, task_run("rest.t", 3, *(f"create table r{each} as select x from a" for each in range(5)))
    )
    graph = ask(store, get_dag_graph, "load", "first", nearest=3)
    assert labels(graph) == "a b c d1 d2"
    [hub] = (node for node in graph.nodes if node.label == "a")
    assert hub.outputs == 6
    assert labels(ask(store, get_dataset_graph, hub.id, nearest=3)) == "a b r0 r1 r2 r3 r4"


def test_a_graph_has_every_edge_between_its_datasets(store):
    store_all(store, task_run("rest.t", 3, "insert into c select x from a"))
    [dataset] = ask(store, get_asset, "postgres://warehouse:5432/shop/public/b")
    edges = ask(store, get_dataset_graph, dataset.id, down=1).edges
    assert [short(edge.source) + short(edge.target) for edge in edges] == ["ab", "ac", "bb", "bc"]


def test_a_huge_dag_opens_on_its_most_read_datasets(store, monkeypatch):
    monkeypatch.setattr(dag_graph, "MAX_DAG_DATASETS", 1)
    graph = ask(store, get_dag_graph, "build", nearest=40)
    assert (labels(graph), graph.truncated) == ("a b c", True)


def test_an_assets_dataset_counts_the_neighbours_that_its_graph_leaves_out(store):
    [dataset] = ask(store, get_asset, "postgres://warehouse:5432/shop/public/b")
    graph = ask(store, get_dataset_graph, dataset.id, up=0, down=1)
    assert {node.label: (node.inputs, node.outputs) for node in graph.nodes} == {"b": (1, 1), "c": (1, 2)}
    assert ask(store, get_asset, "postgres://elsewhere:5432/shop/public/b") == []
    assert ask(store, get_asset, "b") == []

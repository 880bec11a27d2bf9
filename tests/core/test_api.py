"""The API's answers, and what they keep from a user who may read only some DAGs."""

from dataclasses import dataclass

import pytest
from fastapi.testclient import TestClient

from lineal.analysis.rights import Caller
from lineal.api.app import create_api
from lineal.api.dependencies import no_user
from lineal.model.declared import Annotation, Declarations, Person, Team
from lineal.model.observation import JobReport, Observation, Run, Scope, TaskTry
from tests.support.observations import dag_listing, project, statement, store_all, task_run


@dataclass
class Viewer:
    denied: frozenset = frozenset()
    code: bool = True
    caller = Caller("user", "someone")

    def readable_dags(self, dag_ids):
        return dag_ids - self.denied

    def may_read_code(self, dag_id):
        return self.code


@pytest.fixture
def client_for(store):
    load = "create table secret_stage as select * from secret_source"
    publish = "create table raw as select pay as x from secret_stage"
    store_all(
        store,
        task_run("secret.load", 1, load, schemas={"secret_source": "pay int", "secret_stage": "pay int"}),
        task_run("secret.publish", 2, publish, schemas={"raw": "x int"}),
        task_run(
            "secret.load", 3, load, schemas={"secret_source": "pay bigint", "secret_stage": "pay bigint"}
        ),
        task_run("secret.publish", 4, publish, schemas={"raw": "x bigint"}),
        task_run("open.copy", 5, statement("create table mart as select x * 2 as y from raw", rows=7)),
        project(6, {"secret_model": "select y from mart"}, launched_by="secret.dbt"),
    )
    return lambda viewer: TestClient(create_api(lambda: store, lambda: viewer), "http://localhost/api/v1")


def by_label(graph):
    return {node["label"]: node for node in graph["nodes"]}


@pytest.mark.filterwarnings("error::pydantic.warnings.UnsupportedFieldAttributeWarning")
def test_every_route_refuses_a_stranger(store):
    app = create_api(lambda: store, no_user)
    paths = app.openapi()["paths"]
    assert len(paths) >= 6
    assert {
        TestClient(app).request(method, path).status_code for path in paths for method in paths[path]
    } == {401}


def test_a_dags_graph_holds_its_ancestry_with_the_drift_marked(client_for):
    nodes = by_label(client_for(Viewer()).get("dags/open/graph").json())
    assert {label: (node["side"], node["hops"], node["drift"]) for label, node in nodes.items()} == {
        "mart": ("start", 0, 0),
        "raw": ("start", 0, 1),
        "secret_stage": ("upstream", 1, 1),
        "secret_source": ("upstream", 2, 1),
        "secret_model": ("downstream", 1, 0),
    }
    assert (nodes["mart"]["written_by_dag"], nodes["mart"]["last_state"]) == (True, "success")
    assert nodes["secret_model"]["dag_ids"] == ["secret"]


def test_a_dataset_tells_who_wrote_it_and_how(client_for):
    client = client_for(Viewer())
    mart = client.get(f"datasets/{client.get('search?q=mart').json()[0]['id']}").json()
    [column], [writer] = mart["columns"], mart["writers"]
    assert (column["expression"], column["direct"][0]["column"]) == ("x * 2", "x")
    assert (writer["name"], writer["runs"][0]["rows_written"], writer["from_run"]) == ("open.copy", 7, True)
    assert writer["code"]["text"] == "create table mart as select x * 2 as y from raw"


def test_a_dataset_says_where_to_write_to_its_team(client_for, store):
    declarations = Declarations(
        [Team("finance", [Person(user="admin")], "money@example.com")],
        [Annotation("mart", owners=["finance"])],
    )
    store_all(store, Observation("declared", 1, Scope("teams", "teams"), declarations=declarations))
    client = client_for(Viewer())
    mart = client.get(f"datasets/{client.get('search?q=mart').json()[0]['id']}").json()
    assert (mart["owners"], mart["contacts"]) == (["finance"], ["money@example.com"])


def test_a_limited_user_learns_nothing_of_other_dags(client_for):
    ids = [node["id"] for node in client_for(Viewer()).get("dags/open/graph").json()["nodes"]]
    client = client_for(Viewer(frozenset({"secret"})))
    paths = ["dags/open/graph", "dags/open/drift", "drift", "search?q=e", "search?q=p", "trace?name=mart"]
    paths += ["trace?name=mart.y", "trace?name=secrt_stage", "trace?name=pay", "drift?dataset=secre_source"]
    paths += [f"{route}{each}" for each in ids for route in ("datasets/", "trace?id=")]
    for path in paths:
        answer = client.get(path)
        assert answer.status_code in (200, 404)
        assert "secret" not in answer.text and "run-4" not in answer.text, path
    assert client.get("dags/secret/graph").status_code == client.get("dags/secret/drift").status_code == 403
    graph = client.get("dags/open/graph").json()
    assert sorted(node["type"] for node in graph["nodes"]) == ["restricted"] * 3 + ["table"] * 2
    assert not {node["id"] for node in graph["nodes"] if node["type"] == "restricted"} & set(ids)
    assert [(each["dataset"], each["job"]) for each in client.get("drift").json()] == [
        ("shop.public.raw", None)
    ]


def test_code_needs_the_right_to_read_code(client_for):
    client = client_for(Viewer(code=False))
    assert "x * 2" not in client.get(f"datasets/{client.get('search?q=mart').json()[0]['id']}").text


def test_a_task_that_ran_and_sent_nothing_is_a_gap_until_it_is_removed(client_for, store):
    ended = dag_listing("open", 7, "copy", "killed", "empty")
    ended.jobs = [
        JobReport(
            key,
            f"open.{key}",
            "task",
            run=Run(key, "failed", "r", task=TaskTry("open", key, "r"), executed=ran),
        )
        for key, ran in (("killed", True), ("empty", False))
    ]
    store_all(store, ended)
    client = client_for(Viewer())
    assert [gap["task_id"] for gap in client.get("dags/open/graph").json()["gaps"]] == ["killed"]
    store_all(store, dag_listing("open", 8, "copy"))
    assert client.get("dags/open/graph").json()["gaps"] == []


def test_a_dag_that_never_ran_has_an_empty_graph(client_for):
    graph = client_for(Viewer()).get("dags/new/graph").json()
    assert (graph["has_runs"], graph["nodes"]) == (False, [])


@pytest.mark.parametrize("path", ["datasets/zz", "datasets/-1", "trace", "trace?name=%00", "dags/%00/graph"])
def test_a_bad_request_is_the_callers_fault(client_for, path):
    assert 400 <= client_for(Viewer()).get(path).status_code < 500


@pytest.mark.parametrize("order", [list, reversed])
def test_a_persons_verdict_on_a_running_task_outlasts_its_own_ending(client_for, store, order):
    finished, marked = (
        task_run("open.copy", 9, "create table mart as select x as y from raw") for _ in range(2)
    )
    marked.at -= 0.5
    marked.jobs[0].lineage, marked.jobs[0].run.state, marked.jobs[0].run.manual = None, "failed", True
    store_all(store, *order([marked, finished]))
    assert by_label(client_for(Viewer()).get("dags/open/graph").json())["mart"]["last_state"] == "failed"

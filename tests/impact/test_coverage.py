import time
from datetime import date, timedelta

import pytest
from fastapi.testclient import TestClient

from lineal.analysis.lens import Lens
from lineal.api.app import create_api
from lineal.errors import InputError, NotFoundError
from lineal.model.declared import Annotation
from lineal.questions.coverage import get_coverage, record_coverage
from tests.core.test_api import Viewer
from tests.impact.warehouse import asset, declaring, described, owned
from tests.support.api import new_token, served
from tests.support.observations import DAY, ask, dag_listing, project, short, store_all, table, task_run


def fill(store):
    silent = owned(task_run("marts.mystery", 3), "analytics")
    silent.jobs[0].lineage = None
    store_all(
        store,
        owned(task_run("marts.dbt", 1), "analytics"),
        project(
            1,
            {"sales": "select id from orders", "spare": "select * from unread"},
            schemas={"orders": "id int"},
            launched_by="marts.dbt",
        ),
        owned(task_run("files.drop", 2, outputs=[table("dropped")]), "airflow"),
        silent,
        asset("Board", "sales", owners=["finance"]),
        described("orders", owners=["app"]),
        described("forgotten", owners=["app"]),
    )
    return store


@pytest.fixture
def shop(store):
    return fill(store)


def names(entries):
    return [short(each.name) for each in entries]


def test_the_share_and_every_list(either_store):
    result = ask(fill(either_store), get_coverage)
    assert (result.covered, result.total, result.percent) == (4, 8, 50)
    assert {short(gap.name): gap.missing for gap in result.gaps} == {
        "marts.mystery": ["lineage"],
        "dropped": ["lineage", "owner"],
        "forgotten": ["lineage"],
        "unread": ["owner"],
    }
    assert [(each.name, each.percent) for each in result.by_dag] == [("files", 0), ("marts", 66.7)]
    assert {each.name: each.percent for each in result.by_owner} == {
        "app": 50,
        "analytics": 66.7,
        "finance": 100,
    }
    assert names(result.orphans) == ["dropped", "forgotten"]
    assert names(result.silent_tasks) == ["marts.mystery"]
    assert names(result.unresolved_columns) == ["dropped", "spare"]
    assert names(result.unconsumed) == ["spare"]


def test_a_manual_step_counts_against_coverage_once_overdue(store):
    def step(name, days):
        due = {"reason": "no API", "review_by": str(date.today() + timedelta(days))}
        return asset(name, "orders", type="manual", owners=["ops"], properties=due)

    undated = asset("Undated", "orders", type="manual", owners=["ops"])
    store_all(store, step("Late", -2), step("On time", 2), undated, described("orders", owners=["app"]))
    result = ask(store, get_coverage)
    assert {gap.name: gap.missing for gap in result.gaps} == {"Late": ["review"], "Undated": ["review"]}
    assert [(each.overdue, each.reason) for each in result.manual_steps[:2]] == [
        (True, "no API"),
        (False, "no API"),
    ]


def test_the_trend_shows_owners_being_added(either_store):
    with fill(either_store).write() as connection:
        record_coverage(Lens(connection, as_of=time.time() - 3 * DAY))
    store_all(either_store, declaring(annotations=[Annotation("unread", owners=["app"])]))
    assert [each.percent for each in ask(either_store, get_coverage).trend] == [50, 62.5]
    assert [each.percent for each in ask(either_store, get_coverage, owner="app").trend] == [50, 66.7]


def test_fail_under_is_a_dags_definition_of_done(shop, cli):
    assert "50% covered: 4 of 8 assets" in cli("coverage", "--fail-under", 50)
    assert cli("coverage", "--dag", "marts", "--fail-under", 100, "--json", status=1)["percent"] == 66.7
    store_all(shop, dag_listing("marts", 4, "dbt"))
    assert cli("coverage", "--dag", "marts", "--fail-under", 100, "--json")["gaps"] == []
    with pytest.raises(NotFoundError, match="Did you mean: marts"):
        cli("coverage", "--dag", "mart")
    with pytest.raises(InputError, match="from 0 to 100"):
        cli("coverage", "--fail-under", "nan")


def test_an_empty_store_is_not_covered(cli):
    assert "no assets" in cli("coverage", "--fail-under", 1, status=1)


def test_a_ci_token_gets_the_same_over_http(shop, cli, monkeypatch):
    local = cli("coverage", "--json")
    with served(shop) as url:
        monkeypatch.setenv("LINEAL_URL", url)
        monkeypatch.setenv("LINEAL_TOKEN", new_token(shop, "ci"))
        assert cli("coverage", "--json") == local


def test_a_viewer_counts_only_what_they_may_see(shop):
    client = TestClient(create_api(lambda: shop, lambda: Viewer(frozenset({"files"}))))
    answer = client.get("/api/v1/coverage")
    assert answer.json()["total"] == 7
    assert "dropped" not in answer.text
    assert "files" not in answer.text

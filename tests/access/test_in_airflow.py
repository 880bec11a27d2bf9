"""Airflow's login and permissions, in its real API server. Also under FAB, where that is installed."""

import sys
from importlib.metadata import distributions
from pathlib import Path

import httpx
import pytest

from lineal.api.app import create_api
from lineal.settings import Settings
from lineal.store.database import Store
from tests.access.asking import ids_by_name, operations
from tests.access.company import OPEN_CODE, build
from tests.support.airflow import Airflow
from tests.support.api import new_token

MANAGERS = {"simple": "tests.access.auth_managers.PerDagAuthManager"}
if any(distributions(name="apache-airflow-providers-fab")):
    MANAGERS["fab"] = "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"
USERS = dict.fromkeys(("viewer", "limited", "no-code", "outsider"), "viewer")
DAGS = 'from airflow.sdk import DAG\nfirst, second = DAG("open"), DAG("secret")\n'


@pytest.fixture(scope="module", params=MANAGERS)
def airflow(request, tmp_path_factory):
    folder, dags = tmp_path_factory.mktemp("airflow"), tmp_path_factory.mktemp("dags")
    (dags / "dags.py").write_text(DAGS)
    env = {
        "AIRFLOW__CORE__AUTH_MANAGER": MANAGERS[request.param],
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    airflow = Airflow(folder, dags, env, USERS)
    airflow.install()
    if request.param == "fab":
        airflow.command(sys.executable, "-m", "tests.access.auth_managers", airflow.password)
    with Store(Settings(home=airflow.lineal_home)) as airflow.store, airflow.client:
        build(airflow.store, folder)
        with airflow.component("api-server"):
            airflow.log_in()
            yield airflow


@pytest.fixture(scope="module")
def ask(airflow):
    tokens = {user: airflow.token(user) for user in USERS}
    tokens |= {kind: new_token(airflow.store, kind) for kind in ("ci", "ingest")}

    def send(who, path, method="GET", by_cookie=False, **headers):
        if who:
            token = tokens.get(who, who)
            headers |= {"Cookie": f"_token={token}"} if by_cookie else {"Authorization": f"Bearer {token}"}
        client.cookies.clear()
        return client.request(method, path, headers=headers)

    with httpx.Client(base_url=f"{airflow.url}/lineal/api/v1", timeout=300, trust_env=False) as client:
        yield send


def test_no_route_is_open_without_a_login_and_a_dag(ask):
    for method, path, _ in operations(create_api(None, lambda: None).openapi()):
        found = [
            ask(who, path.removeprefix("/api/v1"), method).status_code for who in (None, "x", "outsider")
        ]
        assert found == [401, 403, 403], path


@pytest.mark.parametrize("by_cookie", [False, True])
def test_a_user_sees_only_their_dags(ask, by_cookie):
    assert ask("limited", "dags/secret/graph", by_cookie=by_cookie).status_code == 403
    for path in ("dags/open/graph", "search?q=e", "export"):
        assert "secret" in ask("viewer", path, by_cookie=by_cookie).text
        assert "secret" not in ask("limited", path, by_cookie=by_cookie).raise_for_status().text


def test_a_dag_that_airflow_no_longer_has_keeps_its_permissions(ask):
    assert [ask(who, "dags/deleted/graph").status_code for who in ("viewer", "limited")] == [200, 403]


def test_code_needs_airflows_right_to_read_it(ask, airflow):
    path = f"datasets/{ids_by_name(airflow.store)['mart']}"
    sees = {who: OPEN_CODE in ask(who, path).raise_for_status().text for who in ("limited", "no-code", "ci")}
    assert sees == {"limited": True, "no-code": False, "ci": True}
    assert ask("ingest", path).status_code == 403


def test_another_site_cannot_write_with_the_cookie(ask):
    foreign = {"Origin": "https://other.example"}
    assert ask("viewer", "coverage", "POST", by_cookie=True, **foreign).status_code == 403
    assert ask("viewer", "coverage", "POST", by_cookie=True, **{"X-Requested-With": "tab"}).status_code == 200
    wish = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-requested-with"}
    assert "access-control-allow-origin" not in ask(None, "coverage", "OPTIONS", **foreign, **wish).headers

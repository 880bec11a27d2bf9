from dataclasses import dataclass

import pytest
from fastapi import Request
from fastapi.testclient import TestClient

from lineal.analysis.rights import Caller
from lineal.api.app import create_api
from lineal.model.declared import Declarations, Person, Team
from lineal.model.observation import Observation, Scope
from lineal.settings import Settings
from lineal.store.database import Store
from tests.support.observations import START, store_all, task_run

TEAMS = [
    Team("finance", [Person("fin@example.com", "fin-hub", "fin"), Person(user="fin2")]),
    Team("growth", [Person("gro@example.com", "gro-hub", "gro")]),
    Team("platform", [Person("dev@example.com", "dev-hub", "dev")]),
]


@dataclass
class User:
    name: str
    denied: frozenset = frozenset()
    code: bool = True

    @property
    def caller(self):
        return Caller("user", self.name)

    def readable_dags(self, dag_ids):
        return dag_ids - self.denied

    def may_read_code(self, dag_id):
        return self.code


@pytest.fixture(params=["sqlite"])
def store(request, home):
    url = None
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        url = server.url(server.create_database(), "postgresql+psycopg")
    with Store(Settings(home=home, db=url)) as opened:
        store_all(
            opened,
            Observation("declared", START, Scope("teams", "teams"), declarations=Declarations(TEAMS)),
            task_run("load.orders", 1, "create table orders as select total, channel from raw"),
            task_run("books.revenue", 2, "create table revenue as select total from orders"),
            task_run("ads.funnel", 3, "create table funnel as select channel from orders"),
        )
        yield opened


@pytest.fixture
def client_for(store):
    """One API, and a client for each user or token."""
    users = {}

    def authenticate(request: Request):
        return users[request.headers["authorization"]]

    app = create_api(lambda: store, authenticate)

    def client(name, **rights):
        key = f"Bearer {name}" if name.startswith("lineal_") else f"User {len(users)}"
        users[key] = User(name, **rights)
        return TestClient(app, "http://localhost/api/v1", headers={"Authorization": key})

    return client

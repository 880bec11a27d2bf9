"""Schemathesis finds no request that the API answers with a 5xx. `make test-access` runs it."""

import json
import subprocess

import pytest
from fastapi import Request

from lineal.analysis.rights import Caller
from lineal.api.app import create_api
from lineal.settings import Settings
from lineal.store.database import Store
from tests.access.company import User, build
from tests.access.test_every_route import ONLY_FOR
from tests.support.api import served

OPTIONS = (
    "--checks not_a_server_error --phases fuzzing --max-examples 25 --seed 1 --generation-database none "
    "--suppress-health-check all --header X-Requested-With:fuzzing"
)


def admitted(request: Request):
    """A caller whom the route lets in. Every other request, by its length, may read only one DAG."""
    user = User(frozenset({"open"}) if len(request.url.query) % 2 else None)
    (kind,) = ONLY_FOR.get(f"{request.method} {request.url.path.removeprefix('/lineal')}", {"viewer"})
    if kind != "viewer":
        user.caller = Caller(kind, kind)
    return user


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_request_is_a_server_error(database, postgres, tmp_path):
    db = postgres.url(postgres.create_database(), "postgresql+psycopg") if database == "postgresql" else None
    (tmp_path / "openapi.json").write_text(json.dumps(create_api(None, admitted).openapi()))
    with Store(Settings(tmp_path / "lineal", db=db)) as store, served(store, admitted) as url:
        build(store, tmp_path)
        command = ["schemathesis", "run", "openapi.json", "--url", f"{url}/lineal", *OPTIONS.split()]
        assert subprocess.run(command, cwd=tmp_path).returncode == 0

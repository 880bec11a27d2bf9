import gzip

import httpx
import pytest

from lineal import emit
from lineal.api import receiving
from lineal.errors import StoreError
from lineal.ingest.inbox import drain
from lineal.settings import Settings
from lineal.store.database import Store
from tests.support.api import new_token, served
from tests.support.observations import flows, store_all, task_run

COPY = "insert into t (x) select x from a"


@pytest.fixture
def store(home):
    with Store(Settings(home=home)) as opened:
        yield opened


@pytest.fixture
def url(store):
    with served(store) as address:
        yield address


def test_only_an_ingest_token_reports(store, url, tmp_path):
    for token, refusal in (
        (new_token(store, "ci"), "needs an ingest token"),
        ("lineal_x", "unknown or revoked"),
    ):
        with pytest.raises(StoreError, match=refusal):
            emit.deliver(task_run("d.t", 1, COPY), Settings(tmp_path, url=url, token=token))
    emit.deliver(task_run("d.t", 1, COPY), Settings(tmp_path, url=url, token=new_token(store, "ingest")))
    # The two that were refused waited, and followed the one that was taken.
    assert drain(store).stored == 3
    assert flows(store) == {"a.x -> t.x"}


def test_the_size_limit_applies_after_unpacking(store, url, monkeypatch):
    monkeypatch.setattr(receiving, "MAX_BODY_BYTES", 10_000)
    headers = {"Authorization": f"Bearer {new_token(store, 'ingest')}", "Content-Encoding": "gzip"}
    bodies = (
        gzip.compress(emit.encode(task_run("d.t", 1))),
        gzip.compress(b" " * 20_000),
        b"plain",
        gzip.compress(b"{}"),
    )
    answers = [
        httpx.post(f"{url}/lineal/api/v1/observations", content=body, headers=headers) for body in bodies
    ]
    assert [answer.status_code for answer in answers] == [202, 413, 400, 400]


def test_the_cli_gives_the_same_answers_over_the_api(store, url, lineal, monkeypatch, tmp_path):
    store_all(store, task_run("d.t", 1, COPY))
    commands = [("trace", "t.x"), ("trace", "t", "--json"), ("export", "json", "--json")]
    local = [getattr(answer, "stdout", answer) for answer in (lineal(*command) for command in commands)]
    token = lineal("token", "create", "laptop", "--kind", "ci").stdout.strip()
    with monkeypatch.context() as remote:
        remote.setenv("LINEAL_HOME", str(tmp_path / "laptop"))
        remote.setenv("LINEAL_URL", url)
        remote.setenv("LINEAL_TOKEN", token)
        assert [
            getattr(answer, "stdout", answer) for answer in (lineal(*command) for command in commands)
        ] == local
        assert "history starts at" in lineal("trace", "t.x", "--as-of", "2020-01-01", status=2).stderr
        remote.setenv("LINEAL_TOKEN", new_token(store, "ingest"))
        assert "not an ingest token" in lineal("trace", "t.x", status=2).stderr
    lineal("token", "revoke", "laptop")
    assert (
        httpx.get(f"{url}/lineal/api/v1/export", headers={"Authorization": f"Bearer {token}"}).status_code
        == 401
    )

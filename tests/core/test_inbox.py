import json
import sqlite3
import stat
import subprocess
import sys
import threading

import pytest

from lineal import emit
from lineal.errors import StoreError
from lineal.ingest import inbox
from lineal.model.observation import Code
from lineal.settings import Settings
from lineal.store import database
from lineal.store.database import Store
from tests.support.observations import flows, task_run

COPY = "insert into t (x) select x from a"


@pytest.fixture
def store(home):
    with Store(Settings(home=home)) as opened:
        yield opened


def test_a_delivered_observation_is_private_and_gets_stored(store):
    emit.deliver(task_run("d.t", 1, COPY), store.settings)
    [file] = inbox.waiting(store.settings)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert inbox.drain(store) == inbox.Drained(stored=1)
    assert flows(store) == {"a.x -> t.x"}
    assert inbox.waiting(store.settings) == []


def test_capture_imports_only_the_standard_library():
    code = "import sys, lineal.emit, lineal.model.identity; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"pydantic", "sqlalchemy", "sqlglot", "fastapi"}


def test_a_hanging_disk_costs_no_more_than_the_deadline(home, mocker):
    release = threading.Event()
    mocker.patch("os.fsync", side_effect=lambda _: release.wait())
    with pytest.raises(StoreError, match="no answer within"):
        emit.deliver(task_run("d.t", 1), Settings(home=home, deadline=0.05))
    release.set()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda whole: whole[:100], "Invalid JSON"),
        (lambda whole: b"[]", "content"),
        (lambda whole: whole.replace(b'"success"', b'"hunter2"'), "jobs.0.run.state"),
        (lambda whole: whole.replace(b'"version":1', b'"version":99'), "newer Lineal"),
        (lambda whole: json.dumps(json.loads(whole) | {"at": 1e18}).encode(), "seconds since the epoch"),
        (
            lambda whole: whole.replace(b'"evidence"', b'"at":1e15,"evidence"').replace(b',"at":null', b""),
            "epoch",
        ),
    ],
)
def test_a_bad_observation_is_set_aside_and_blocks_nothing(store, spoil, reason):
    content = spoil(emit.encode(task_run("d.bad", 1, COPY)))
    emit.write_private(store.settings.inbox / "0.json", content)
    emit.deliver(task_run("d.t", 1, COPY), store.settings)
    assert inbox.drain(store) == inbox.Drained(stored=1, quarantined=1)
    [kept] = inbox.quarantined(store.settings)
    assert kept.read_bytes() == content
    assert reason in kept.with_suffix(".reason").read_text()
    assert "hunter2" not in kept.with_suffix(".reason").read_text()


def test_unknown_fields_are_ignored(store):
    content = json.loads(emit.encode(task_run("d.t", 1, COPY))) | {"novelty": 1}
    emit.write_private(store.settings.inbox / "0.json", json.dumps(content).encode())
    assert inbox.drain(store).stored == 1


def test_an_observation_that_keeps_killing_the_process_is_set_aside(store, mocker):
    emit.deliver(task_run("d.t", 1, COPY), store.settings)
    mocker.patch("lineal.ingest.writer.record_jobs", side_effect=SystemExit)
    for _ in range(3):
        with pytest.raises(SystemExit):
            inbox.drain(store)
    assert inbox.drain(store).quarantined == 1


def test_a_locked_store_loses_nothing(home, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.05)
    with Store(Settings(home=home)) as store:
        emit.deliver(task_run("d.t", 1, COPY), store.settings)
        other = sqlite3.connect(store.address)
        other.execute("begin exclusive")
        for _ in range(5):
            with pytest.raises(StoreError, match="Another process is writing"):
                inbox.drain(store)
        other.close()
        assert inbox.drain(store).stored == 1


def test_a_process_with_another_store_leaves_the_inbox_alone(store, tmp_path):
    inbox.claim_inbox(store)
    emit.deliver(task_run("d.t", 1, COPY), store.settings)
    with Store(Settings(home=store.settings.home, db=f"sqlite:///{tmp_path}/other.db")) as other:
        assert inbox.drain(other).stored == 0
    assert inbox.drain(store).stored == 1


def test_no_literal_reaches_the_store(store):
    sql = "insert into t (x) select x || 'hunter2' from a where y = 'hunter2' -- hunter2"
    python = task_run("d.python", 1, "selec 'hunter2' (")
    python.jobs[0].code = Code("v1", "python", "token = 'hunter2'")
    for observation in (task_run("d.t", 1, sql), python):
        emit.deliver(observation, store.settings)
    assert inbox.drain(store).stored == 2
    assert not [
        file for file in store.settings.home.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()
    ]

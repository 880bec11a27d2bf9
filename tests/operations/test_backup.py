import shutil
import stat
from pathlib import Path

import pytest

from lineal import emit
from lineal.cli.session import reachable_store
from lineal.errors import InputError
from lineal.ingest.inbox import Drained, drain
from lineal.ingest.queues import leave
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.tables import metadata
from tests.operations.pipeline import cli, history, picture
from tests.support.api import new_token
from tests.support.observations import changes, flows, store_all, task_run


def rows(store):
    with store.read() as connection:
        tables = [table for table in metadata.sorted_tables if table.name != "arrivals"]
        return {table.name: set(connection.execute(table.select())) for table in tables}


def test_a_backup_brings_back_every_row(either_store, undisturbed, tmp_path):
    store, file = either_store, tmp_path / "monday #1.db"
    new_token(store, "ci")
    for content in (*map(emit.encode, history()), b"'hunter2"):
        leave(store, content)
    cli("backup", file)
    assert (stat.S_IMODE(file.stat().st_mode), b"hunter2" in file.read_bytes()) == (0o600, False)
    before = rows(store)
    store_all(store, task_run("d.copy", 9, "insert into t (x) select y from b", version="v3"))
    with pytest.raises(InputError, match="no earlier backup is lost"):
        cli("backup", file)
    with pytest.raises(InputError, match="--replace"):
        cli("restore", file)
    cli("restore", file, "--replace")
    assert (rows(store), picture(store)) == (before, undisturbed)


@pytest.mark.parametrize("named", [False, True], ids=["Airflow's", "LINEAL_DB"])
def test_a_sqlite_store_moves_to_postgresql_with_its_inbox(
    store, airflow_database, own_postgres, monkeypatch, undisturbed, named
):
    if named:
        monkeypatch.setenv(
            "LINEAL_DB", own_postgres.url(own_postgres.create_database(), "postgresql+psycopg2")
        )
    *early, last = history()
    for observation in early:
        emit.deliver(observation, store.settings)
    drain(store)
    emit.deliver(last, store.settings)
    cli("restore", store.address)
    with reachable_store() as moved:
        assert (moved.is_sqlite, rows(moved)) == (False, rows(store))
        assert drain(moved).stored == 1
        assert picture(moved) == undisturbed


@pytest.mark.parametrize("content", [b"", b"my notes " * 100, "cut short"])
def test_a_file_that_is_no_backup_changes_nothing(store, undisturbed, tmp_path, content):
    store_all(store, *history())
    cli("backup", file := tmp_path / "backup.db")
    file.write_bytes(content if isinstance(content, bytes) else file.read_bytes()[:100_000])
    with pytest.raises(InputError, match=r"backup\.db"):
        cli("restore", file, "--replace")
    assert picture(store) == undisturbed


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).with_name("stored_format").glob("*.tar.xz")), ids=lambda path: path.name
)
def test_the_home_of_each_earlier_format_opens(archive, home):
    shutil.unpack_archive(archive, home)
    with Store(Settings(home)) as store:
        assert flows(store) >= {"a.x -> raw.x", "raw.x -> t.x", "m.x -> n.x"}
        assert drain(store) == Drained(stored=5)
        assert flows(store) >= {"a.z -> raw.z", "raw.z -> t.x", "m.z -> n.x", "t.x -> report.x"}
        assert "raw.x -> t.x" not in flows(store)
        assert ("a", "x") in [change[:2] for change in changes(store)]

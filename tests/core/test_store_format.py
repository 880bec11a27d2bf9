import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from lineal.analysis.finding import search
from lineal.errors import StoreError
from lineal.settings import Settings
from lineal.store import bulk
from lineal.store.database import Store
from lineal.store.migrate import alembic_config, migrate
from lineal.store.tables import REVISION, metadata
from tests.support.observations import ask, flows, store_all, task_run


def test_the_migrations_build_the_tables_that_a_new_store_gets(store):
    with store.write() as connection:
        metadata.drop_all(connection)
        connection.execute(text("drop table lineal_version"))
        migrate(connection)
        context = MigrationContext.configure(connection, opts={"version_table": "lineal_version"})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION


def test_a_store_of_the_first_format_is_migrated_with_its_rows(store, tmp_path):
    shutil.unpack_archive(
        Path(__file__).parents[1] / "operations/stored_format/0001.tar.xz", tmp_path / "old"
    )
    with store.write() as connection, closing(sqlite3.connect(tmp_path / "old/lineal.db")) as old:
        metadata.drop_all(connection)
        connection.execute(text("drop table lineal_version"))
        command.upgrade(alembic_config(connection), "0001")
        for name, each in metadata.tables.items():
            names = ", ".join(f'"{column.name}"' for column in each.columns)
            bulk.insert_new(connection, each, old.execute(f'select {names} from "{name}"'))
    with Store(store.settings) as migrated:
        assert flows(migrated) >= {"a.x -> raw.x", "raw.x -> t.x", "m.x -> n.x"}
        assert len(ask(migrated, search, "raw")) == 1
        store_all(migrated, task_run("new.t", 1, "create table raw_copy as select x from raw"))
        assert len(ask(migrated, search, "raw")) == 2


def test_a_store_from_a_newer_version_is_refused(store):
    with store.write() as connection:
        connection.execute(text("update lineal_version set version_num = '9999'"))
    with pytest.raises(StoreError, match="Upgrade Lineal"):
        Store(store.settings)


def test_a_new_store_may_be_opened_by_many_at_once(home):
    def key(_):
        with Store(Settings(home=home)) as store:
            return store.mask_key

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(key, range(8)))) == 1


def test_a_file_that_is_no_store_is_named_and_left_alone(home):
    home.mkdir()
    (home / "lineal.db").write_text("my notes " * 100)
    with pytest.raises(StoreError, match=r"lineal\.db.*not a database.*move it away"):
        Store(Settings(home=home))
    assert (home / "lineal.db").read_text() == "my notes " * 100


@pytest.mark.parametrize("url", ["nonsense", "mysql://user:hunter2@localhost/db", "sqlite://"])
def test_an_unusable_url_is_explained_without_its_password(home, url):
    with pytest.raises(StoreError, match="LINEAL_DB") as error:
        Store(Settings(home=home, db=url))
    assert "hunter2" not in str(error.value)


def test_a_new_sqlite_store_waits_for_another_process_that_is_making_it(home):
    home.mkdir()
    other = sqlite3.connect(home / "lineal.db", check_same_thread=False)
    other.execute("begin immediate")
    threading.Timer(0.2, other.close).start()
    with Store(Settings(home=home)) as store:
        assert len(store.mask_key) == 32

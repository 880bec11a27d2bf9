"""Copies a store to and from a file, which is itself a SQLite store."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select
from sqlalchemy.exc import DataError

from lineal.errors import InputError, StoreError
from lineal.settings import Settings
from lineal.store import bulk
from lineal.store.database import Store
from lineal.store.operations_tables import arrivals
from lineal.store.tables import metadata, scopes

_ROWS_AT_ONCE = 5000


def back_up(store: Store, file: Path) -> int:
    """Write one moment of the store, while it stays in use. Returns the number of rows."""
    if os.path.lexists(file):
        raise InputError(f"{file} exists. Name a new file, so that no earlier backup is lost.")
    try:
        with TemporaryDirectory(dir=file.parent, prefix=".lineal-") as folder:
            with Store(Settings(home=Path(folder).absolute())) as copy:
                rows = _copy(store, copy, replace=True)
            # One file, which a read-only folder can hold.
            with closing(sqlite3.connect(copy.address)) as written:
                written.execute("PRAGMA journal_mode = DELETE")
            os.replace(copy.address, file)
    except OSError as error:
        raise InputError(
            f"Cannot write {file}: {error.strerror}. Name a file in a writable folder."
        ) from None
    return rows


def restore(store: Store, file: Path, replace: bool) -> int:
    """Fill the store from a backup or another SQLite store, whole or not at all."""
    with _opened(file) as source:
        try:
            return _copy(source, store, replace)
        except DataError as error:
            raise InputError(f"{file} holds a value that PostgreSQL refuses: {error.orig}") from None


@contextmanager
def _opened(file: Path) -> Iterator[Store]:
    """A copy of the file, since opening an older format migrates it."""
    with TemporaryDirectory(prefix="lineal-") as folder:
        try:
            with (
                closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(Path(folder, "lineal.db"))) as copy,
            ):
                original.execute("SELECT version_num FROM lineal_version")
                original.backup(copy)
        except sqlite3.Error as error:
            raise InputError(
                f"{file} cannot be read as a store ({error}). Name a file of `lineal backup`, or a lineal.db."
            ) from None
        try:
            source = Store(Settings(home=Path(folder)))
        except StoreError as error:
            raise InputError(str(error).replace(str(Path(folder, "lineal.db")), str(file))) from None
        with source:
            yield source


def _copy(source: Store, target: Store, replace: bool) -> int:
    copied = 0
    with source.read() as reading, target.write() as writing:
        if not replace and writing.scalar(select(scopes.c.id).limit(1)) is not None:
            raise InputError(f"The store at {target.address} holds lineage. Add --replace to lose that.")
        for table in metadata.sorted_tables:
            if table is not arrivals:
                writing.execute(table.delete())
                found = reading.execute(table.select(), execution_options={"yield_per": _ROWS_AT_ONCE})
                for rows in found.partitions(_ROWS_AT_ONCE):
                    bulk.insert_new(writing, table, map(tuple, rows))
                    copied += len(rows)
        if not target.is_sqlite:
            writing.exec_driver_sql(f"ANALYZE {', '.join(map(_quoted, metadata.tables))}")
    return copied


def _quoted(name: str) -> str:
    return f'"{name}"'

"""Remembers which files were ingested, so that the same ones need not be read again."""

from collections.abc import Iterable
from hashlib import file_digest
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import select

from lineal.store import bulk
from lineal.store.database import Store
from lineal.store.ids import id_of
from lineal.store.tables import store_facts


class Receipt:
    """For the files as they are now. Only the latest receipt under a name is kept."""

    def __init__(self, store: Store, name: str, files: Iterable[Path]) -> None:
        self._store = store
        self._name = f"receipt:{store.settings.environment}:{name}"
        self._contents = [version("lineal"), *map(_digest, files)]

    def is_stored(self, circumstances: object) -> bool:
        """`circumstances` is whatever else decides how the files are read."""
        with self._store.read() as connection:
            stored = connection.scalar(select(store_facts.c.value).where(store_facts.c.name == self._name))
        return bool(stored == self._value(circumstances))

    def save(self, circumstances: object) -> None:
        with self._store.write() as connection:
            bulk.upsert(connection, store_facts, [(self._name, self._value(circumstances))])

    def _value(self, circumstances: object) -> str:
        return str(id_of(*self._contents, circumstances))


def _digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return file_digest(file, "blake2b").hexdigest()
    except OSError:
        return None

"""Where reports wait for ingest, or in quarantine: a folder, and for a PostgreSQL store also a table."""

import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import Connection, func, select

from lineal.emit import TRY_MARK, inbox_lock, new_name, quarantine_file, write_private
from lineal.errors import StoreError
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.keys import among
from lineal.store.operations_tables import arrivals

_WORKER_LOCK = 0x6C696E65616D


@dataclass
class Item:
    name: str
    """Starts with the time of its arrival, in nanoseconds."""
    size: int = 0
    tries: int = 0
    reason: str | None = None
    """Why it is in quarantine."""

    @property
    def arrived_at(self) -> float | None:
        stamp = self.name.partition("-")[0]
        return int(stamp) / 1e9 if stamp.isdecimal() else None


class Queue(Protocol):
    def waiting(self) -> list[Item]:
        """Oldest first."""

    def sole_worker(self, wait: bool) -> AbstractContextManager[bool]:
        """A lock that is released the moment that its holder dies."""

    def count_try(self, items: list[Item], change: int) -> None: ...

    def read(self, items: list[Item]) -> list[bytes]: ...

    def remove(self, items: list[Item]) -> None: ...

    def set_aside(self, item: Item, reason: str) -> None: ...

    def quarantined(self) -> list[Item]: ...

    def retry(self, item: Item) -> None: ...

    def discard(self, item: Item) -> None:
        """Delete it from the quarantine."""


class FolderQueue:
    """The inbox on this host. A file's name counts its tries."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._inbox = settings.inbox

    def add(self, name: str, content: bytes) -> None:
        try:
            write_private(self._path(Item(name)), content)
        except OSError as error:
            raise StoreError(
                f"Cannot write to the inbox ({error.strerror}). Run `lineal doctor` there."
            ) from error

    def waiting(self) -> list[Item]:
        items = []
        for path in sorted(self._inbox.glob("*.json")):
            # Unless the caller holds the lock, another process may be taking them.
            with suppress(FileNotFoundError):
                name = path.stem.replace(TRY_MARK, "")
                items.append(Item(name, path.stat().st_size, path.stem.count(TRY_MARK)))
        return items

    def sole_worker(self, wait: bool) -> AbstractContextManager[bool]:
        return inbox_lock(self._settings, wait)

    def count_try(self, items: list[Item], change: int) -> None:
        for item in items:
            before = self._path(item)
            item.tries += change
            before.rename(self._path(item))

    def read(self, items: list[Item]) -> list[bytes]:
        return [self._path(item).read_bytes() for item in items]

    def remove(self, items: list[Item]) -> None:
        for item in items:
            self._path(item).unlink()

    def set_aside(self, item: Item, reason: str) -> None:
        quarantine_file(self._settings, self._path(item), reason)

    def quarantined(self) -> list[Item]:
        def reason_of(path: Path) -> str:
            note = path.with_suffix(".reason")
            return note.read_text(encoding="utf-8") if note.exists() else "no reason was kept"

        paths = sorted(self._settings.quarantine.glob("*.json"))
        return [Item(path.stem, reason=reason_of(path)) for path in paths]

    def retry(self, item: Item) -> None:
        self._inbox.mkdir(mode=0o700, exist_ok=True)
        os.replace(self._settings.quarantine / f"{item.name}.json", self._path(Item(item.name)))
        self.discard(item)

    def discard(self, item: Item) -> None:
        for suffix in ("json", "reason"):
            (self._settings.quarantine / f"{item.name}.{suffix}").unlink(missing_ok=True)

    def _path(self, item: Item) -> Path:
        return self._inbox / f"{item.name}{TRY_MARK * item.tries}.json"


class TableQueue:
    """Shared by all replicas. It never takes the writer's lock, so a long ingest keeps no task waiting."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, name: str, content: bytes) -> None:
        packed = zlib.compress(content, level=1)
        self._run(arrivals.insert().values(name=name, size=len(content), tries=0, content=packed))

    def waiting(self) -> list[Item]:
        return self._items(arrivals.c.reason.is_(None))

    @contextmanager
    def sole_worker(self, wait: bool) -> Iterator[bool]:
        with self._store.transaction() as connection:
            yield _lock(connection, wait)

    def count_try(self, items: list[Item], change: int) -> None:
        self._update(items, tries=arrivals.c.tries + change)
        for item in items:
            item.tries += change

    def read(self, items: list[Item]) -> list[bytes]:
        query = select(arrivals.c.content).where(_among(items)).order_by(arrivals.c.name)
        with self._store.transaction() as connection:
            packed = connection.scalars(query).all()
        if len(packed) < len(items):
            raise StoreError("The connection that held the ingest's lock was lost, and another took over.")
        return list(map(zlib.decompress, packed))

    def remove(self, items: list[Item]) -> None:
        self._run(arrivals.delete().where(_among(items)))

    def set_aside(self, item: Item, reason: str) -> None:
        self._update([item], reason=reason)

    def quarantined(self) -> list[Item]:
        return self._items(arrivals.c.reason.is_not(None))

    def retry(self, item: Item) -> None:
        self._update([item], reason=None, tries=0)

    def discard(self, item: Item) -> None:
        self.remove([item])

    def _items(self, condition: Any) -> list[Item]:
        query = select(arrivals.c.name, arrivals.c.size, arrivals.c.tries, arrivals.c.reason)
        with self._store.transaction() as connection:
            return [Item(*row) for row in connection.execute(query.where(condition).order_by("name"))]

    def _update(self, items: list[Item], **values: Any) -> None:
        self._run(arrivals.update().where(_among(items)).values(values))

    def _run(self, statement: Any) -> None:
        with self._store.transaction() as connection:
            connection.execute(statement)


def leave(store: Store, content: bytes, mark: str = "") -> None:
    """Returns once the content is as durable as the store, for any server of the store to ingest."""
    queue = FolderQueue(store.settings) if store.is_sqlite else TableQueue(store)
    queue.add(new_name() + mark, content)


def _among(items: list[Item]) -> Any:
    return among(arrivals.c.name, [item.name for item in items])


def _lock(connection: Connection, wait: bool) -> bool:
    take = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
    return connection.scalar(select(take(_WORKER_LOCK))) is not False

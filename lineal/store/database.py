"""Opens the store, keeps its format current, and lends connections."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DatabaseError, DataError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.schema import CreateSchema

from lineal.errors import InputError, StoreError
from lineal.settings import Settings
from lineal.store import alert_tables, coverage_tables, link_tables, operations_tables, review_tables, tables  # noqa: F401
from lineal.store.ids import new_mask_key

LOCK_WAIT_SECONDS = 30
_CONNECT_SECONDS = 10
_WRITER_LOCK = 0x6C696E65616C


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = _engine_for(settings)
        with self.read() as connection:
            revision = _revision(connection)
        if revision != tables.REVISION:
            with self.write() as connection:
                self._upgrade(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @property
    def address(self) -> str:
        """Where the store is, without credentials."""
        url = self.engine.url
        if url.get_backend_name() == "sqlite":
            return str(url.database)
        database = f"{url.get_backend_name()}://{url.host or 'localhost'}:{url.port or 5432}/{url.database}"
        return f"{database}, schema {self.settings.schema}" if self.settings.schema else database

    @property
    def is_sqlite(self) -> bool:
        return self.engine.name == "sqlite"

    @cached_property
    def mask_key(self) -> bytes:
        """Keys the digests of masked literals, so that a guess cannot be checked without the store."""
        facts = tables.store_facts
        with self.read() as connection:
            key: str = connection.scalars(select(facts.c.value).where(facts.c.name == "mask_key")).one()
        return bytes.fromhex(key)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that sees one moment of the store."""
        with self._explained(), self.engine.connect() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
                self._enter_schema(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that excludes every other writer."""
        with self.transaction() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _WRITER_LOCK})
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction that waits for no writer, for rows of PostgreSQL that are not part of the graph."""
        with self._explained(), self.engine.begin() as connection:
            self._enter_schema(connection)
            yield connection

    def _enter_schema(self, connection: Connection) -> None:
        # For each transaction, since behind PgBouncer a session's settings would pass to Airflow.
        if self.settings.schema:
            connection.exec_driver_sql(f'SET LOCAL search_path TO "{self.settings.schema}"')

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DataError, IntegrityError):
            # The fault of what was written, which trying again would not mend.
            raise
        except PoolTimeoutError:
            raise StoreError(f"Every connection to {self.address} is in use. Try again soon.") from None
        except DatabaseError as error:
            cause = str(error.orig).splitlines()[0]
            if cause.startswith("index row"):
                raise InputError("a name is longer than the 2,700 bytes that PostgreSQL can index") from error
            raise StoreError(f"The store at {self.address} failed: {cause}. {_remedy(cause)}") from error

    def _upgrade(self, connection: Connection) -> None:
        revision = _revision(connection)
        if revision is None:
            # IF NOT EXISTS would need the right to create it, even where an administrator has.
            if (schema := self.settings.schema) and not inspect(connection).has_schema(schema):
                connection.execute(CreateSchema(schema))
            tables.metadata.create_all(connection, checkfirst=False)
            connection.execute(text("CREATE TABLE lineal_version (version_num VARCHAR(32) PRIMARY KEY)"))
            connection.execute(text("INSERT INTO lineal_version VALUES (:head)"), {"head": tables.REVISION})
            key = new_mask_key().hex()
            connection.execute(tables.store_facts.insert().values(name="mask_key", value=key))
        elif revision > tables.REVISION:
            raise StoreError(
                f"The store at {self.address} has format {revision}, from a newer Lineal; "
                f"this one reads up to {tables.REVISION}. Upgrade Lineal here."
            )
        elif revision < tables.REVISION:
            from lineal.store.migrate import migrate

            migrate(connection)


class StoreKeeper:
    """Keeps a server's store open, and opens it again if that failed or its file was taken away."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store: Store | None = None
        self._lock = threading.Lock()

    def __call__(self) -> Store:
        with self._lock:
            store = self._store
            if store and store.is_sqlite and not Path(store.address).exists():
                store.engine.dispose()
                self._store = None
            self._store = self._store or Store(self._settings)
            return self._store


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("lineal_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM lineal_version"))
    return revision


def _engine_for(settings: Settings) -> Engine:
    try:
        url = make_url(settings.store_url)
        if url.get_backend_name() == "postgresql":
            return create_engine(
                url, connect_args=_driver_options(url), pool_pre_ping=True, hide_parameters=True
            )
    except (ArgumentError, ValueError):
        raise StoreError(
            "LINEAL_DB is not a SQLAlchemy URL. Use one like sqlite:////data/lineal.db."
        ) from None
    except ImportError as error:
        raise StoreError(f"LINEAL_DB needs the driver {error.name}. Install it here.") from None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise StoreError("LINEAL_DB must name a SQLite file or a PostgreSQL database.")
    path = Path(str(url.database)).expanduser().absolute()
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(
            f"Cannot create the store {path}: {error.strerror}. Set LINEAL_HOME to a writable folder."
        ) from error
    engine = create_engine(
        url.set(database=str(path)),
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
        # A request that waited for a connection would hold a thread that another needs to give one back.
        max_overflow=-1,
    )
    event.listen(engine, "connect", _tune_sqlite)
    return engine


def _driver_options(url: URL) -> dict[str, Any]:
    patience = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
    # Behind PgBouncer, the next transaction's server would not know a prepared statement.
    return patience | ({"prepare_threshold": None} if url.get_driver_name() == "psycopg" else {})


def _tune_sqlite(connection: Any, _: object) -> None:
    end = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            # With a write-ahead log, the tab can read while ingest writes.
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = -65536;")
            return
        except connection.OperationalError as error:
            # SQLite does not wait for this lock, which processes that make a store together contend for.
            if "locked" not in str(error) or time.monotonic() > end:
                raise
            time.sleep(0.01)


def _remedy(cause: str) -> str:
    if "locked" in cause:
        return "Another process is writing to it; try again when that has finished."
    if "permission denied" in cause:
        return "Have its administrator create a schema `lineal` that this user owns, or set LINEAL_DB."
    if "connection" in cause:
        return "Check that PostgreSQL is up, and that this host may reach it."
    if "full" in cause or "No space" in cause:
        return "Free some space on its disk."
    if "not a database" in cause or "malformed" in cause:
        return "Restore it from a backup, or move it away to start an empty one."
    return "Check LINEAL_HOME and LINEAL_DB, and that this user may write there."

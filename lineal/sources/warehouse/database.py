"""Opens a database to read it. No message repeats a URL, which may hold a password."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from lineal.discovery import added
from lineal.errors import InputError, LinealError
from lineal.model import identity
from lineal.sources import embedded

_EXAMPLES = "postgresql://USER@HOST/DATABASE or duckdb:///data/shop.duckdb"
_POSTGRES_READ_ONLY = (
    "set transaction isolation level repeatable read, read only",
    # A query that waits for a lock makes every later one wait behind it.
    "set local lock_timeout = '30s'",
)


@dataclass
class Database:
    instance: str
    connect: Callable[[], Any]
    """Makes a DB-API connection."""
    secrets: Sequence[str] = field(default=(), repr=False)

    @property
    def platform(self) -> str:
        return identity.platform_of(self.instance)

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """A connection. Whatever fails while it is open becomes an `InputError`."""
        try:
            with closing(self.connect()) as connection:
                yield connection
        except LinealError:
            raise
        except Exception as error:  # Drivers share no root exception.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            for secret in filter(None, self.secrets):
                cause = cause.replace(secret, "***")
            raise InputError(
                f"Cannot read {self.instance}: {cause}. Check the address, the login and the driver."
            ) from None

    @contextmanager
    def reading(self, connection: Any) -> Iterator[Any]:
        """A cursor. On PostgreSQL it sees one snapshot, and the server refuses it any write."""
        cursor = connection.cursor()
        try:
            for statement in _POSTGRES_READ_ONLY if self.platform == "postgres" else ():
                cursor.execute(statement)
            yield cursor
        finally:
            if self.platform in ("postgres", "redshift"):
                connection.rollback()


def fetch(cursor: Any, sql: str) -> list[Sequence[Any]]:
    cursor.execute(sql)
    # A connection may be set up to return dictionaries.
    return [list(row.values()) if isinstance(row, Mapping) else row for row in cursor.fetchall()]


def quoted(instance: str, *parts: str) -> str:
    """A name as SQL writes it exactly."""
    mark = "`" if identity.platform_of(instance) in ("mysql", "bigquery", "databricks") else '"'
    return ".".join(mark + part.replace(mark, mark * 2) + mark for part in parts)


def database_named(name: str) -> Database:
    """The database at a URL, or behind the id of a connection that an integration knows."""
    if "://" in name:
        return _database_at(name)
    finder = next(iter(added("lineal.connections")), None)
    try:
        found: Database | None = finder.load()(name) if finder else None
    except ImportError:
        found = None
    if found is None:
        raise InputError(
            f"The database is neither a URL nor the id of an Airflow connection. Write it like {_EXAMPLES}, "
            "or run this where Airflow is installed and knows the connection."
        )
    return found


def file_database(platform: str, path: str) -> Database:
    """Never creates the file, as either driver would."""
    if not os.path.isfile(path):
        raise InputError(f"There is no {platform} file at {path}. Check the path.")
    instance = identity.embedded_instance(platform, path)

    def connect() -> Any:
        if platform == "sqlite":
            return sqlite3.connect(f"file:{quote(os.path.abspath(path))}?mode=ro", uri=True)
        import duckdb

        return duckdb.connect(path, read_only=True)

    return Database(instance, connect)


def _database_at(url: str) -> Database:
    platform = identity.platform_named(url.partition("://")[0])
    if platform in embedded.PLATFORMS:
        return file_database(platform, embedded.file_in(url))
    return _server_database(url, platform)


def _server_database(url: str, platform: str) -> Database:
    from sqlalchemy import NullPool, create_engine, make_url
    from sqlalchemy.exc import ArgumentError

    # With a second @, a part of the password would be taken for the host, and shown.
    if url.count("@") > 1:
        raise InputError("The URL has more than one @. Write those of the user and password as %40.")
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        raise InputError(f"The URL cannot be read. Write it like {_EXAMPLES}.") from None
    if address.drivername == "postgres":
        address = address.set(drivername="postgresql")
    options = {name: values[0] for name, values in address.normalized_query.items()}
    host, port = options.get("host", address.host), options.get("port", address.port)
    if platform == "postgres":
        host, port = host or os.environ.get("PGHOST"), port or os.environ.get("PGPORT")
    secrets = [
        value for name, value in options.items() if any(map(name.lower().count, ("pass", "token", "key")))
    ]
    return Database(
        identity.server_instance(platform, host, port),
        lambda: create_engine(address, poolclass=NullPool).raw_connection(),
        [address.password or "", *secrets],
    )

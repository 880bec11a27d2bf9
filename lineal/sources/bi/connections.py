"""Settles which server, database and schema a BI tool's connection means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import parse_qs, unquote, urlsplit

from lineal.errors import InputError
from lineal.model import identity
from lineal.model.observation import DatasetRef

KnownServers = Mapping[str, set[str]]
"""The databases of each instance that the store knows."""

_USUAL_SCHEMAS = {
    "postgres": "public",
    "redshift": "public",
    "snowflake": "public",
    "mssql": "dbo",
} | dict.fromkeys(("duckdb", "sqlite"), "main")
_WITHOUT_DATABASES = ("clickhouse", "hive", "mysql", "oracle", "spark", "sqlite", "teradata")
_NAMED = re.compile(r"([^=:]+)=(.+)", re.S)
_EXAMPLE = "postgres://HOST:5432/DATABASE"


@dataclass(frozen=True)
class Connection:
    instance: str
    database: str | None = None
    schema: str | None = None

    @property
    def platform(self) -> str:
        return identity.platform_of(self.instance)

    @property
    def dialect(self) -> str:
        return identity.dialect_of(self.instance) or ""

    def exact(self, name: str) -> str:
        """People and SQLAlchemy write in lower case what these platforms hold in upper case."""
        return name.upper() if self.platform in ("snowflake", "oracle") and name.islower() else name

    def within(self, database: str | None, schema: str | None) -> "Connection":
        database = None if self.platform in _WITHOUT_DATABASES else database
        return replace(
            self,
            database=self.exact(database) if database else self.database,
            schema=self.exact(schema) if schema else self.schema,
        )


def connection_from(url: str) -> Connection:
    """Reads an instance or a SQLAlchemy URL, and leaves its credentials behind. Raises `ValueError`."""
    scheme, separator, rest = url.partition("://")
    if not separator and url != "bigquery":
        raise ValueError("not a URL")
    platform = identity.platform_named(scheme)
    if platform not in ("duckdb", "sqlite"):
        # A password may hold any character.
        rest = rest.rpartition("@")[2] if ":" in rest.partition("@")[0] else rest
    elif rest.startswith(("/md:", "/:memory:")):
        rest = rest[1:]
    address = urlsplit(f"//{rest}")
    instance = identity.instance_from_url(f"{platform}://{rest}")
    if not identity.dialect_of(instance):
        instance = identity.server_instance(platform, address.hostname, address.port)
    path = [unquote(part) for part in address.path.split("/") if part]
    if platform in ("duckdb", "sqlite"):
        path = [PurePath(rest.partition("?")[0].removeprefix("md:")).name.partition(".")[0], "main"]
    elif platform == "bigquery":
        path.insert(0, address.netloc)
    elif platform == "athena":
        path.insert(0, "awsdatacatalog")
    elif platform in _WITHOUT_DATABASES:
        path.insert(0, "")
    database, schema, *_ = (*path, "", "")
    options = {name: values[0] for name, values in parse_qs(address.query).items()}
    usual = Connection(instance).within(database, schema or _USUAL_SCHEMAS.get(platform))
    return usual.within(options.get("catalog"), options.get("schema"))


class Connections:
    def __init__(self, given: Sequence[str], known: KnownServers) -> None:
        """Each of `given` is a URL, or `NAME=URL` for the connection of that name."""
        self._known = known
        self._given: dict[str | None, Connection] = {}
        self._asked: set[str] = set()
        self._notes: dict[str, None] = {}
        for text in given:
            named = _NAMED.fullmatch(text)
            self._given[named[1] if named else None] = _given_connection(named[2] if named else text)

    def named(self, name: str) -> Connection:
        """A connection of which nothing but its name is known."""
        self._asked.add(name)
        connection = self._given.get(name) or self._given.get(None)
        servers = [each for each in self._known if not identity.is_provisional(each)] or list(self._known)
        if not connection and len(servers) == 1:
            connection = connection_from(servers[0])
        if not connection:
            known = f" Known servers: {', '.join(servers)}." if servers else ""
            raise InputError(
                f"The files do not say which server the connection {name!r} is. "
                f"Name it like --instance {_EXAMPLE}.{known}"
            )
        databases = self._known.get(connection.instance, set())
        if not connection.database and len(databases) == 1:
            return replace(connection, database=next(iter(databases)))
        return connection

    def at(self, name: str, url: str) -> Connection:
        """A connection with a URL. `--instance` overrides its server, which the tool may call otherwise."""
        self._asked.add(name)
        try:
            own = connection_from(url)
        except ValueError:
            return self.named(name)
        common = self._given.get(None)
        if given := self._given.get(name) or (common if common and common.platform == own.platform else None):
            return (
                replace(own, instance=given.instance, database=given.database or own.database)
                if given.platform == own.platform
                else given
            )
        others = [each for each in self._known if identity.platform_of(each) == own.platform]
        if others == [identity.provisional_instance(own.platform)] and own.database in self._known[others[0]]:
            return replace(own, instance=others[0])
        if others and own.instance not in others:
            self.note(
                f"The database {name!r} is at {own.instance}, which is new to Lineal. "
                f"If it is a known server, add: --instance '{name}={others[0]}'"
            )
        return own

    def check_name(self, connection: Connection, table: DatasetRef) -> None:
        """Note a table's name that lacks parts, since it cannot meet the one that dbt or Airflow uses."""
        wanted = 2 if connection.platform in _WITHOUT_DATABASES else 3
        if identity.dialect_of(table.instance) and len(table.parts) < wanted:
            place = "PROJECT/DATASET" if connection.platform == "bigquery" else "HOST/DATABASE/SCHEMA"
            self.note(
                f"Some tables lack a database or schema, and so join no other lineage. "
                f"Add the connection's defaults: --instance {connection.platform}://{place}"
            )

    def note(self, text: str) -> None:
        self._notes[text] = None

    def notes(self) -> list[str]:
        """Call it after reading. Refuses a name that was given in vain, as it is likely a typing error."""
        if unused := [name for name in self._given if name and name not in self._asked]:
            used = ", ".join(sorted(self._asked)) or "none"
            raise InputError(
                f"--instance names the connection {unused[0]!r}, which is not in use. In use: {used}."
            )
        return list(self._notes)


def _given_connection(url: str) -> Connection:
    # The URL is never echoed, as it may hold a password.
    try:
        connection = connection_from(url)
    except ValueError:
        raise InputError(f"--instance is not a URL that can be read. Write it like {_EXAMPLE}.") from None
    if not connection.dialect:
        raise InputError(f"--instance is not the URL of a SQL platform. Write it like {_EXAMPLE}.")
    return connection

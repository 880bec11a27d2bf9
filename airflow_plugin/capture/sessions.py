"""Works out which database a hook talks to, and reads its catalog."""

import copy
import os
import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from lineal.model import identity
from lineal.model.observation import DatasetRef, Statement
from lineal.sources.catalog import Catalog, can_read, read_catalog

_DEFAULT_SCHEMAS = {
    "databricks": "default",
    "mssql": "dbo",
    "postgres": "public",
    "redshift": "public",
    "snowflake": "PUBLIC",
}
_WITHOUT_DATABASES = ("clickhouse", "hive", "mysql", "oracle", "teradata")
_WITH_CATALOGS = ("databricks", "presto", "trino")
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^\]]+)\]|([^.\s]+)')


@dataclass(eq=False)
class Session:
    """A database as one hook sees it. `database` and `search_path` are a guess until the catalog is read."""

    hook: Any
    instance: str
    database: str | None = None
    search_path: list[str] = field(default_factory=list)
    catalog: Catalog = field(default_factory=Catalog)
    working_dir: str | None = None

    @property
    def platform(self) -> str:
        return identity.platform_of(self.instance)

    @property
    def file(self) -> str | None:
        location = self.instance.partition("://")[2]
        return location if self.platform in ("duckdb", "sqlite") and os.path.isabs(location) else None

    @property
    def locks_out_writers(self) -> bool:
        """While a process reads a DuckDB file, any other that opens it for writing fails at once."""
        return self.platform == "duckdb" and self.file is not None

    @property
    def has_catalog(self) -> bool:
        if self.file:
            return os.path.isfile(self.file)
        return can_read(self.instance) and not self.instance.endswith("://memory")

    def statement(self, sql: str, rows: int | None = None) -> Statement:
        return Statement(
            sql, self.instance, self.database, self.search_path, working_dir=self.working_dir, rows=rows
        )

    def fetch_catalog(self, names: Collection[str]) -> Catalog:
        with closing(self._connect()) as connection:
            return read_catalog(connection.cursor(), self.instance, names)

    def learn(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.database = catalog.database or self.database
        self.search_path = catalog.search_path or self.search_path

    def table(self, name: str) -> DatasetRef:
        """The table that this session means by a name as SQL writes it."""
        matches = list(_NAME_PART.finditer(name))
        parts = [match[match.lastindex or 0].replace('""', '"') for match in matches]
        quoted = [match[4] is None for match in matches]
        if len(parts) == 1 and self.search_path:
            parts.insert(0, self._schema_holding(parts[0]))
            quoted.insert(0, True)
        names_own_database = self.platform == "duckdb" and parts[0] == self.database
        if len(parts) == 2 and names_own_database and not self._has(*parts):
            parts.insert(1, "main")
            quoted.insert(1, True)
        if len(parts) == 2 and self.database:
            parts.insert(0, self.database)
            quoted.insert(0, True)
        return DatasetRef(self.instance, tuple(parts), tuple(quoted))

    def _schema_holding(self, table: str) -> str:
        return next((schema for schema in self.search_path if self._has(schema, table)), self.search_path[0])

    def _has(self, schema: str, table: str) -> bool:
        wanted = [schema.lower(), table.lower()]
        return any([part.lower() for part in ref.parts[-2:]] == wanted for ref in self.catalog.tables)

    def _connect(self) -> Any:
        # Opened through its hook, a file could be created, or be another after a change of directory.
        if self.file and self.platform == "sqlite":
            return sqlite3.connect(f"file:{quote(self.file)}?mode=ro", uri=True)
        hook = copy.copy(self.hook)
        if self.file:
            import duckdb

            try:
                return duckdb.connect(self.file, read_only=True, config={"threads": 1})
            except duckdb.ConnectionException:
                # The task still has it open, and one process may open it in one way only.
                hook.database = self.file
        return hook.get_conn()


def hook_key(hook: Any) -> tuple[object, ...]:
    """Equal for hooks that reach the same session, as when a loop makes one for each statement."""
    given = vars(hook)
    names = (getattr(hook, "conn_name_attr", ""), "database", "schema", "catalog", "options", "account")
    return type(hook), os.getcwd(), *(str(given.get(name)) for name in names)


def session_of(hook: Any) -> Session | None:
    """None for a hook that is not a database's."""
    if not hasattr(hook, "get_conn_id") or not hasattr(hook, "get_records"):
        return None
    platform = identity.platform_named(hook.conn_type)
    if platform == "duckdb":
        return _duckdb_session(hook)
    if platform == "sqlite":
        # The same steps as the hook takes to open the file.
        address = urlsplit(hook.get_uri().replace("sqlite:///", "file:"))
        path = unquote(address.path.rpartition("@")[2] if hook.connection.password else address.path)
        return Session(hook, identity.embedded_instance(platform, path), search_path=["main"])
    if platform == "bigquery":
        return Session(hook, platform, hook.project_id)
    return _server_session(hook, platform)


def _duckdb_session(hook: Any) -> Session:
    path = hook.get_database()
    instance = identity.embedded_instance("duckdb", path)
    if instance.endswith("://motherduck"):
        database = path.partition(":")[2].partition("?")[0] or None
    else:
        database = "memory" if instance.endswith("://memory") else os.path.basename(path).partition(".")[0]
    return Session(hook, instance, database, ["main"], working_dir=os.getcwd())


def _server_session(hook: Any, platform: str) -> Session:
    connection = hook.connection
    extra = connection.extra_dejson

    def option(name: str) -> Any:
        return vars(hook).get(name) or extra.get(name)

    if platform == "postgres" and extra.get("redshift"):
        platform = "redshift"
    host = option("account") if platform == "snowflake" else extra.get("host")
    instance = identity.server_instance(
        platform, host or connection.host, extra.get("port") or connection.port
    )
    # A connection's "schema" field holds the database, except on platforms that name that elsewhere.
    field_value = vars(hook).get("schema") or connection.schema
    if platform in _WITHOUT_DATABASES:
        database, schema = None, option("database") or field_value
        if platform == "oracle":
            schema = (schema or connection.login or "").upper()
    elif platform in _WITH_CATALOGS:
        database, schema = option("catalog"), field_value
    elif platform == "snowflake":
        database, schema = (_upper_unless_quoted(name) for name in (option("database"), field_value))
    else:
        database, schema = extra.get("dbname") or vars(hook).get("database") or field_value, None
    schema = schema or _DEFAULT_SCHEMAS.get(platform)
    search_path = _search_path_in(extra.get("options") or vars(hook).get("options") or "")
    return Session(hook, instance, database, search_path or ([schema] if schema else []))


def _upper_unless_quoted(name: str | None) -> str | None:
    return name and (name.strip('"') if name.startswith('"') else name.upper())


def _search_path_in(options: object) -> list[str]:
    setting = re.search(r"search_path=(\S+)", str(options))
    return [name.strip('"') for name in setting[1].split(",") if "$" not in name] if setting else []

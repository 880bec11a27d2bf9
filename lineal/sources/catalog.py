"""Reads table schemas with one query per database. Standard library only, since it runs inside tasks."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from lineal.model import identity
from lineal.model.observation import Column, DatasetRef

MAX_NAMES = 5000
"""Distinct words looked up for one task. Past it, the later ones are left out."""

_TOKEN = re.compile(
    r"""
      --[^\n]* | /\*.*?(?:\*/|\Z) | '[^']*'
    | "((?:[^"]|"")+)" | `([^`]+)` | (?<![\w\]])\[([^\[\]',\n]{1,128})\] | ([^\W\d][\w$]*)
    """,
    re.VERBOSE | re.DOTALL,
)


class Cursor(Protocol):
    def execute(self, sql: str, /) -> object: ...
    def fetchall(self) -> Iterable[Any]: ...


@dataclass
class Catalog:
    tables: dict[DatasetRef, list[Column]] = field(default_factory=dict)
    database: str | None = None
    search_path: list[str] | None = None
    """With `database`: the session's own answer, on the platforms that are asked for it."""


Condition = Callable[[str], str]
"""Given a column of the catalog, the SQL that tests it against the wanted names."""


def names_in(sql: str) -> list[str]:
    """Every identifier in the text, without quotes, in order. Any of them might name a table."""
    found = (match[match.lastindex] for match in _TOKEN.finditer(sql) if match.lastindex)
    return list(dict.fromkeys(name.replace('""', '"') for name in found))


def can_read(instance: str) -> bool:
    return identity.platform_of(instance) in _QUERIES


def read_catalog(cursor: Cursor, instance: str, names: Collection[str] | None = None) -> Catalog:
    """The tables and views called one of `names`, or all of them, in the cursor's database.

    With `names`, a table's schema must be among them too, or else on the session's search path.
    """
    platform = identity.platform_of(instance)
    cursor.execute(_QUERIES[platform](_condition(names, platform)))
    catalog = Catalog()
    for row in cursor.fetchall():
        # A connection may be set up to return dictionaries.
        values: Sequence[Any] = list(row.values()) if isinstance(row, Mapping) else row
        session_database, search_path, database, schema, table, column, column_type, ordinal = values
        catalog.database = session_database
        catalog.search_path = [search_path] if isinstance(search_path, str) else search_path
        if column is not None:
            columns = catalog.tables.setdefault(identity.table(instance, database, schema, table), [])
            columns.append(Column(column, column_type or None, int(ordinal)))
    return catalog


def _condition(names: Collection[str] | None, platform: str) -> Condition:
    if names is None:
        return lambda column: "1 = 1"
    # Drivers disagree on placeholders, so names are written in. Servers disagree on backslashes.
    usable = [name for name in names if "\\" not in name and "\0" not in name][:MAX_NAMES]
    # PostgreSQL's index on names serves only exact spellings.
    is_exact = platform == "postgres"
    spellings = {name.lower() for name in usable} | (set(usable) if is_exact else set())
    if platform == "sqlite":
        spellings = {name.encode().lower().decode() for name in usable}  # It folds ASCII alone.
    listed = ", ".join("'" + name.replace("'", "''") + "'" for name in sorted(spellings)) or "''"
    return lambda column: f"{column if is_exact else f'lower({column})'} in ({listed})"


def _postgres(wanted: Condition) -> str:
    return f"""
        select current_database() as session_database, current_schemas(false)::text[] as search_path,
               current_database() as table_database, n.nspname, c.relname, a.attname,
               pg_catalog.format_type(a.atttypid, a.atttypmod), a.attnum
        from (select 1) as one_row
        left join (
            pg_catalog.pg_class c
            join pg_catalog.pg_namespace n on n.oid = c.relnamespace
            join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
        ) on c.relkind in ('r', 'p', 'v', 'm', 'f') and c.relpersistence <> 't'
            and n.nspname not in ('pg_catalog', 'information_schema') and {wanted("c.relname")}
            and (n.nspname = any(current_schemas(false)) or {wanted("n.nspname")})
        order by n.nspname, c.relname, a.attnum"""


def _duckdb(wanted: Condition) -> str:
    return f"""
        select current_database(), current_schema(), database_name, schema_name, table_name,
               column_name, data_type, column_index
        from (select 1) as one_row
        left join (
            select * from duckdb_columns()
            where not internal and database_name <> 'temp' and {wanted("table_name")}
                and (schema_name = current_schema() or {wanted("schema_name")})
        ) as found on true
        order by database_name, schema_name, table_name, column_index"""


def _sqlite(wanted: Condition) -> str:
    return f"""
        select null, 'main', null, 'main', t.name, c.name, c.type, c.cid + 1
        from sqlite_master t cross join pragma_table_xinfo(t.name) c
        where t.type in ('table', 'view') and substr(t.name, 1, 7) <> 'sqlite_' and {wanted("t.name")}
            and c.hidden <> 1
        order by t.name, c.cid"""


def _information_schema(database: str, current_schema: str, column_type: str) -> Callable[[Condition], str]:
    def query(wanted: Condition) -> str:
        return f"""
            select null as session_database, null as search_path, {database} as table_database,
                   table_schema, table_name, column_name, {column_type}, ordinal_position
            from information_schema.columns
            where lower(table_schema) <> 'information_schema' and {wanted("table_name")}
                and (table_schema = {current_schema} or {wanted("table_schema")})
            order by table_schema, table_name, ordinal_position"""

    return query


_QUERIES: dict[str, Callable[[Condition], str]] = {
    "duckdb": _duckdb,
    "mssql": _information_schema("table_catalog", "schema_name()", "data_type"),
    "mysql": _information_schema("null", "database()", "column_type"),
    "postgres": _postgres,
    "redshift": _information_schema("table_catalog", "current_schema()", "data_type"),
    "snowflake": _information_schema("table_catalog", "current_schema()", "data_type"),
    "sqlite": _sqlite,
    "trino": _information_schema("table_catalog", "current_schema", "data_type"),
}

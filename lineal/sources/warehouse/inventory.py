"""Lists a database's tables and views, in a number of queries that does not grow with them."""

import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lineal.errors import InputError
from lineal.model import identity
from lineal.model.observation import Column, ColumnNote, DatasetRef, Description, ForeignKey
from lineal.sources.catalog import can_read, read_catalog
from lineal.sources.warehouse.database import Database, fetch
from lineal.sources.warehouse.queries import Queries, queries_for


@dataclass
class Table:
    ref: DatasetRef
    columns: list[Column] | None
    description: Description
    definition: str | None
    """A view's query, or the statement that made it."""

    @property
    def schema(self) -> str:
        return self.ref.parts[-2]


@dataclass
class Inventory:
    instance: str
    database: str | None
    schemas: set[str]
    tables: list[Table] = field(default_factory=list)


def read_inventory(database: Database) -> Inventory:
    instance = database.instance
    if not can_read(instance):
        raise InputError(
            f"Lineal cannot scan {database.platform}. "
            "It scans PostgreSQL, DuckDB, SQLite, MySQL, SQL Server, Redshift, Snowflake and Trino."
        )
    queries = queries_for(database.platform)
    with database.connected() as connection, database.reading(connection) as cursor:
        columns = _columns(cursor, instance)
        if database.platform == "postgres":
            # Definitions then name each table's schema, whoever scans.
            cursor.execute("set local search_path = ''")
        schemas = fetch(cursor, queries.schemas)
        name = schemas[0][0] if schemas else None
        tables = {}
        for schema, table, is_view, is_stored, comment, definition in fetch(cursor, queries.tables):
            ref = identity.table(instance, name, schema, table)
            description = Description("view" if is_view and not is_stored else "table", comment or None)
            tables[schema, table] = Table(ref, columns.get(ref), description, definition if is_view else None)
        _add_comments(cursor, queries, tables)
        _add_keys(cursor, queries, tables)
    return Inventory(instance, name, {schema for _, schema in schemas}, list(tables.values()))


def _columns(cursor: Any, instance: str) -> dict[DatasetRef, list[Column]]:
    try:
        return read_catalog(cursor, instance).tables
    except sqlite3.OperationalError:
        # SQLite keeps a view whose table is gone, and then fails any query about that view's columns.
        found = {}
        for (name,) in fetch(cursor, "select name from sqlite_master where type in ('table', 'view')"):
            with suppress(sqlite3.OperationalError):
                found.update(read_catalog(cursor, instance, [name]).tables)
        return found


def _add_comments(cursor: Any, queries: Queries, tables: dict[tuple[str, str], Table]) -> None:
    for schema, name, column, comment in fetch(cursor, queries.comments) if queries.comments else ():
        if table := tables.get((schema, name)):
            table.description.columns.append(ColumnNote(column, comment))


def _add_keys(cursor: Any, queries: Queries, tables: dict[tuple[str, str], Table]) -> None:
    keys = defaultdict(list)
    for *key, column, target_column in fetch(cursor, queries.keys) if queries.keys else ():
        keys[tuple(key)].append((column, target_column))
    for (schema, name, _, target_schema, target_name), pairs in keys.items():
        if not (table := tables.get((schema, name))):
            continue
        own, theirs = map(list, zip(*pairs, strict=True))
        if target_name is None:
            table.description.primary_key = own
        elif all(theirs):
            target = identity.table(table.ref.instance, *table.ref.parts[:-2], target_schema, target_name)
            table.description.foreign_keys.append(ForeignKey(own, target, theirs))

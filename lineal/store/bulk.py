"""Reads and writes many rows at once, alike on SQLite and PostgreSQL."""

import json
from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam

from lineal.store.keys import among

Query = Any
"""A `Select` of any width. SQLAlchemy 2.0 and 2.1 spell that type differently."""
Rows = Iterable[Sequence[Any]]
_ROWS_PER_STATEMENT = 2000


def fetch(
    connection: Connection, query: Query, key: ColumnElement[Any], values: Collection[Any]
) -> list[Any]:
    """The query's rows whose `key` is one of `values`."""
    return list(connection.execute(query.where(among(key, values))).all()) if values else []


def fetch_by_id(connection: Connection, table: Table, ids: Collection[int]) -> dict[int, Any]:
    return {row.id: row for row in fetch(connection, table.select(), table.c.id, ids)}


def delete(connection: Connection, key: Any, values: Collection[Any], *conditions: Any) -> None:
    if values:
        connection.execute(key.table.delete().where(among(key, values), *conditions))


def delete_rows(connection: Connection, table: Table, rows: Sequence[Any]) -> None:
    """Rows that were read from the table."""
    if rows:
        statement = table.delete().where(*(key == bindparam(key.name) for key in table.primary_key))
        names = [key.name for key in table.primary_key]
        connection.execute(statement, [{name: getattr(row, name) for name in names} for row in rows])


def insert_new(connection: Connection, table: Table, rows: Rows) -> None:
    """Insert rows, given in the table's column order, unless their key is there."""
    _insert(connection, table, rows, "DO NOTHING")


def upsert(connection: Connection, table: Table, rows: Rows, *, newer: str | None = None) -> None:
    """Insert or replace rows. With `newer`, a row is replaced only if that column does not go back."""
    keys = ", ".join(f'"{column.name}"' for column in table.primary_key)
    others = (column.name for column in table.columns if not column.primary_key)
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in others)
    condition = f' WHERE excluded."{newer}" >= "{table.name}"."{newer}"' if newer else ""
    _insert(connection, table, _winners(table, rows, newer), f"({keys}) DO UPDATE SET {updates}{condition}")


def in_column_order(table: Table, records: Iterable[dict[str, Any]]) -> Rows:
    names = table.columns.keys()
    return [tuple(map(record.get, names)) for record in records]


def _insert(connection: Connection, table: Table, rows: Rows, on_conflict: str) -> None:
    if not (batch := list(rows)):
        return
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    start, end = f'INSERT INTO "{table.name}" ({names})', f"ON CONFLICT {on_conflict}"
    # Past SQLAlchemy, whose binding of each row would triple the time.
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"{start} VALUES ({', '.join('?' * len(table.columns))}) {end}", batch)
        return
    # As one JSON value, since the drivers would send each row as a statement of its own.
    types = (column.type.compile(connection.dialect) for column in table.columns)
    values = ", ".join(f"(row->>{place})::{kind}" for place, kind in enumerate(types))
    statement = f"{start} SELECT {values} FROM jsonb_array_elements(%s::jsonb) AS given(row) {end}"
    for first in range(0, len(batch), _ROWS_PER_STATEMENT):
        connection.exec_driver_sql(statement, (json.dumps(batch[first : first + _ROWS_PER_STATEMENT]),))


def _winners(table: Table, rows: Rows, newer: str | None) -> Rows:
    """The row that would be left under each key. PostgreSQL lets a statement replace a row only once."""
    names = table.columns.keys()
    key = itemgetter(*(names.index(column.name) for column in table.primary_key))
    ordered = sorted(rows, key=itemgetter(names.index(newer))) if newer else rows
    return {key(row): row for row in ordered}.values()

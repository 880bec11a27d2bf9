"""Reads one table's columns from its database."""

from typing import Any

from lineal.errors import InputError
from lineal.model.guard import LiveSchema
from lineal.model.results import SchemaColumn
from lineal.sources.catalog import Catalog, can_read, read_catalog
from lineal.sources.warehouse.database import database_named


def read_schema(url: str, table: str) -> LiveSchema:
    database = database_named(url)
    if not can_read(database.instance):
        raise InputError(f"Lineal cannot read the schemas of {database.platform}. Leave --url out.")
    with database.connected() as connection, database.reading(connection) as cursor:
        catalog = read_catalog(cursor, database.instance, table.split("."))
    return schema_in(catalog, table, database.instance)


def schema_in(catalog: Catalog, table: str, instance: str) -> LiveSchema:
    """The table by its schema and name. Its database may be a copy under another name."""
    wanted = table.split(".")
    matches = [
        ref for ref in catalog.tables if _folded(ref.parts[-2:][-len(wanted) :]) == _folded(wanted[-2:])
    ]
    if not matches:
        raise InputError(f"{instance} has no table {table}, or this user may not see it.")
    best = max(matches, key=lambda ref: (list(ref.parts) == wanted, _folded(ref.parts) == _folded(wanted)))
    columns = [SchemaColumn(name=each.name, type=each.type) for each in catalog.tables[best]]
    return LiveSchema(columns=columns, instance=instance)


def _folded(parts: Any) -> str:
    return ".".join(parts).lower()

"""Reads one table's columns from its database."""

import os
from contextlib import closing
from typing import Any

from lineal.errors import InputError
from lineal.model import identity
from lineal.model.guard import LiveSchema
from lineal.model.results import SchemaColumn
from lineal.sources.catalog import Catalog, can_read, read_catalog

_EXAMPLES = "postgresql://USER@HOST/DATABASE or duckdb:///data/shop.duckdb"


def read_schema(url: str, table: str) -> LiveSchema:
    """The URL is never echoed, as it may hold a password."""
    try:
        instance = identity.instance_from_url(url)
    except ValueError:
        instance = ""
    if not can_read(instance):
        raise InputError(f"--url names no database whose schemas Lineal can read. Write it like {_EXAMPLES}.")
    try:
        with closing(_connect(url, instance)) as connection:
            catalog = read_catalog(connection.cursor(), instance, table.split("."))
    except Exception as error:  # Drivers share no root exception.
        cause = str(error).partition("\n")[0].replace(url, instance)
        raise InputError(f"Cannot read {instance} ({cause}). Check --url and its driver.") from None
    return schema_in(catalog, table, instance)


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


def _connect(url: str, instance: str) -> Any:
    platform, _, path = instance.partition("://")
    if platform in ("duckdb", "sqlite") and not os.path.isfile(path):
        raise FileNotFoundError("no such file")
    if platform == "duckdb":
        import duckdb

        return duckdb.connect(path, read_only=True)
    from sqlalchemy import URL, NullPool, create_engine, make_url

    address = URL.create(platform, database=path) if platform == "sqlite" else make_url(url)
    if address.drivername == "postgres":
        address = address.set(drivername="postgresql")
    return create_engine(address, poolclass=NullPool).raw_connection()

"""Reads real columns through dbt's own adapter, which on DuckDB holds the only possible connection."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from dbt_hooks.artifacts.catalog import Place, folded, place_of, top_level_columns
from dbt_hooks.artifacts.files import Json
from lineal.emit import Result, within_deadline
from lineal.model.observation import Column

Row = tuple[str, str, str, str, str, int]
"""Database, schema, table, column, type and position."""

_CONNECTION = "lineal"
# These give what dbt's catalog macros give, without rendering Jinja or inferring a type for every cell.
_QUERIES = {
    "duckdb": """
        select database_name, schema_name, table_name, column_name, data_type, column_index
        from duckdb_columns()
        where list_contains(?, lower(schema_name)) and list_contains(?, lower(table_name))""",
    "postgres": """
        select current_database(), n.nspname, c.relname, a.attname,
            pg_catalog.format_type(a.atttypid, a.atttypmod), a.attnum
        from pg_catalog.pg_class c
        join pg_catalog.pg_namespace n on n.oid = c.relnamespace
        join pg_catalog.pg_attribute a on a.attrelid = c.oid
        where lower(n.nspname) = any(%s) and lower(c.relname) = any(%s)
            and c.relkind in ('r', 'v', 'f', 'p', 'm') and a.attnum > 0 and not a.attisdropped""",
}
_CATALOG_FIELDS = (
    "table_database",
    "table_schema",
    "table_name",
    "column_name",
    "column_type",
    "column_index",
)


def read_columns(
    adapter: Any, manifest: Any, nodes: dict[str, Json], deadline: float
) -> dict[str, list[Column]]:
    """The columns of those nodes that exist in the database. Raises `TimeoutError` past the deadline."""
    if not nodes:
        return {}
    rows = on_own_connection(adapter, deadline, lambda: _rows(adapter, manifest, nodes))
    tables: dict[Place, list[Column]] = defaultdict(list)
    for database, schema, table, name, type_name, position in rows:
        tables[database or "", schema, table].append(Column(name, type_name, int(position)))
    any_case = {folded(place): columns for place, columns in tables.items()}
    found = {
        key: tables.get(place_of(node)) or any_case.get(folded(place_of(node))) for key, node in nodes.items()
    }
    return {key: top_level_columns(columns) for key, columns in found.items() if columns}


def on_own_connection(adapter: Any, deadline: float, work: Callable[[], Result]) -> Result:
    """Raises `TimeoutError` past the deadline, having cancelled the query."""

    def connected() -> Result:
        with adapter.connection_named(_CONNECTION):
            return work()

    # dbt keeps the invocation's state in context variables, which a new thread does not inherit.
    context = copy_context()
    try:
        return within_deadline(deadline, lambda: context.run(connected))
    except TimeoutError:
        _abandon_connections(adapter, deadline)
        raise


def _rows(adapter: Any, manifest: Any, nodes: dict[str, Json]) -> Iterable[Row]:
    if not (query := _QUERIES.get(adapter.type())):
        return _catalog_rows(adapter, manifest, nodes)
    places = [folded(place_of(node)) for node in nodes.values()]
    names = [sorted({place[part] for place in places}) for part in (1, 2)]
    _, cursor = adapter.connections.add_query(query, auto_begin=False, bindings=names)
    return list(cursor.fetchall())


def _catalog_rows(adapter: Any, manifest: Any, keys: Iterable[str]) -> list[Row]:
    """Ask as `dbt docs generate` does, which every adapter supports."""
    nodes = [manifest.nodes.get(key) or manifest.sources[key] for key in keys]
    relations = {adapter.Relation.create_from(adapter.config, node) for node in nodes}
    schemas = frozenset((node.database, node.schema) for node in nodes)
    table, errors = adapter.get_filtered_catalog(nodes, schemas, relations)
    if errors and not table:
        raise errors[0]
    return [tuple(row[name] for name in _CATALOG_FIELDS) for row in table]


def _abandon_connections(adapter: Any, deadline: float) -> None:
    """On its way out dbt closes every connection, and would wait for the one that is still busy."""

    def cancel() -> None:
        with adapter.connection_named(f"{_CONNECTION}_cancel"):
            adapter.cancel_open_connections()

    context = copy_context()
    with suppress(Exception):
        within_deadline(deadline / 2, lambda: context.run(cancel))
    adapter.connections.thread_connections.clear()

"""Resolves the SQL of a BI tool's fields and queries through `lineal.sql`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from sqlglot import exp

from lineal.model import identity
from lineal.model.observation import DatasetRef, Description, Statement
from lineal.model.reasons import SETTLED_REASONS
from lineal.sources.bi.assets import Asset, Value, combined
from lineal.sources.bi.connections import Connection
from lineal.sources.bi.templates import TEMPLATE_GAP, UNKNOWN, plain_forms
from lineal.sql.masking import mask_template
from lineal.sql.names import normalise_column, normalise_table
from lineal.sql.result import ColumnName, Session, StatementLineage, TableName
from lineal.sql.script import resolve_script

OWN_TABLE = "lineal_table"
"""What a field's SQL calls the table that it is a field of."""
_PLAIN_COLUMN = re.compile(rf"{OWN_TABLE}\.(?!\w*{UNKNOWN})([A-Za-z_]\w*)", re.ASCII)
_QUERIES = "lineal_queries"
"""The database under which SQL reads the assets made by `query_asset`."""


def masked(sql: str, connection: Connection) -> str:
    """Sources lack the store's key, so a literal leaves no digest."""
    return mask_template(sql, connection.dialect, lambda literal: literal and "***").strip()


def column_named(name: str, connection: Connection) -> str:
    """The column that the bare name means in SQL."""
    return normalise_column(name, connection.dialect, quoted=False)


def field_value(sql: str, connection: Connection, column: Callable[[str], Value]) -> Value:
    """Where an expression comes from. `column` answers for the columns of its own table."""

    def read(name: ColumnName) -> Value:
        if UNKNOWN in f"{name.table.parts}{name.column}".lower():
            return Value()
        if name.table.parts[-1].lower() == OWN_TABLE:
            return column(name.column)
        return Value.of(_dataset(name.table, connection), name.column)

    # Most fields only name a column, and parsing them would take half of the time.
    if plain := _PLAIN_COLUMN.fullmatch(sql):
        return column(column_named(plain[1], connection))
    parts = []
    for form in plain_forms(sql):
        query = _resolved(f"select {form}\nfrom {OWN_TABLE}", connection)[0]
        gap = TEMPLATE_GAP if UNKNOWN in form else query.gap
        parts.append(Value(gap=gap or (None if query.columns else "unparsed")))
        for output in query.columns:
            reason = None if output.reason in SETTLED_REASONS else output.reason
            parts.append(Value(gap=reason, counts_rows=output.reason == "indirect"))
            uses = (*sorted(output.direct.items()), *sorted(output.indirect | query.indirect))
            parts += [read(name).through(kind) for name, kind in uses]
    return combined(parts)


def tables_in(sql: str, connection: Connection) -> list[DatasetRef]:
    """The tables that a query reads, as far as its template lets them be known."""
    names = {
        name for form in plain_forms(sql) for each in _resolved(form, connection) for name in each.inputs
    }
    return [_dataset(name, connection) for name in sorted(names) if UNKNOWN not in str(name.parts).lower()]


def query_ref(project: str, name: str, connection: Connection) -> DatasetRef:
    """The asset behind a derived table or a virtual dataset. It has two parts, so that SQL can name it."""
    parts = (_QUERIES, project.replace(".", "_"), f"sql:{name}")
    return DatasetRef(identity.ASSETS, normalise_table(parts, None, connection.dialect)[1:])


def query_name(ref: DatasetRef, connection: Connection) -> str:
    parts = (exp.to_identifier(part, quoted=True).sql(connection.dialect) for part in ref.parts)
    return ".".join((_QUERIES, *parts))


def query_asset(ref: DatasetRef, sql: str, connection: Connection, owners: Sequence[str] = ()) -> Asset:
    asset = Asset(ref, Description("derived_table", owners=list(owners)), inputs=tables_in(sql, connection))
    forms = plain_forms(sql)
    if any(UNKNOWN in form for form in forms):
        asset.rows = Value(gap=TEMPLATE_GAP)
        return asset
    statement = Statement(
        "",
        connection.instance,
        connection.database,
        [connection.schema] if connection.schema else [],
        {_QUERIES: DatasetRef(identity.ASSETS, ())},
        ref,
        inputs=asset.inputs,
    )
    asset.statements = [
        replace(statement, sql=form, variant=str(number)) for number, form in enumerate(forms)
    ]
    return asset


@lru_cache(maxsize=4096)
def _resolved(sql: str, connection: Connection) -> list[StatementLineage]:
    search_path = (connection.schema,) if connection.schema else ()
    session = Session(connection.dialect, lambda table: None, connection.database, search_path)
    return resolve_script(sql, session).statements or [StatementLineage("other")]


def _dataset(name: TableName, connection: Connection) -> DatasetRef:
    if name.is_file:
        return identity.dataset_from_uri(name.parts[0])
    if name.parts[0].lower() == _QUERIES:
        return DatasetRef(identity.ASSETS, name.parts[1:])
    return identity.table(connection.instance, *name.parts)

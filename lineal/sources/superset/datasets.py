"""A Superset dataset: its table or SQL, its columns and its metrics."""

import re

from lineal.model import identity
from lineal.model.observation import ColumnNote
from lineal.sources.bi.assets import Asset, Value
from lineal.sources.bi.connections import Connection
from lineal.sources.bi.field_sql import field_value, masked
from lineal.sources.bi.files import Json
from lineal.sql.names import normalise_column

_METRIC_MACRO = re.compile(r"""\{\{-?\s*metric\(\s*['"]([^'"]+)['"]\s*\)\s*-?\}\}""")


class Dataset:
    def __init__(self, asset: Asset, content: Json, connection: Connection, query: Asset | None) -> None:
        """Fills the asset. `query` is that of a virtual dataset's SQL."""
        self.asset = asset
        self.connection = connection
        name = connection.exact(content["table_name"])
        self.table = (
            query.ref
            if query
            else identity.table(connection.instance, connection.database, connection.schema, name)
        )
        asset.inputs = [self.table]
        self._plain: dict[str, str] = {}
        """The field that is each column of the table."""
        metrics = {metric["metric_name"]: metric for metric in content.get("metrics") or ()}
        self._metric_sql = {name: metric["expression"] for name, metric in metrics.items()}
        for column in content.get("columns") or ():
            self._add(column["column_name"], column, column.get("expression"))
        self.metrics = {name: f"{name} (metric)" if name in asset.fields else name for name in metrics}
        """The field of each metric, which may be named like a column."""
        for name, metric in metrics.items():
            self._add(self.metrics[name], metric, metric["expression"])

    def value_of_sql(self, sql: str) -> Value:
        """A chart's own SQL. It runs on the table, where calculated columns do not exist."""

        def column(name: str) -> Value:
            return (
                self.asset.value_of(self._plain[name]) if name in self._plain else Value.of(self.table, name)
            )

        return field_value(self._expanded(sql), self.connection, column)

    def _add(self, name: str, content: Json, sql: str | None) -> None:
        if sql:
            value = field_value(self._expanded(sql), self.connection, lambda each: Value.of(self.table, each))
            self.asset.expressions[name] = masked(sql, self.connection)
        else:
            column = normalise_column(self.connection.exact(name), self.connection.dialect)
            value, self._plain[column] = Value.of(self.table, column), name
        self.asset.fields[name] = value
        if content.get("description"):
            self.asset.description.columns.append(ColumnNote(name, content["description"]))

    def _expanded(self, sql: str) -> str:
        return _METRIC_MACRO.sub(lambda call: f"({self._metric_sql.get(call[1], call[0])})", sql)

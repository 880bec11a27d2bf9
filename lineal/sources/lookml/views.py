"""The fields of a model's views, each traced to the columns of tables."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lineal.model.observation import DatasetRef
from lineal.sources.bi.assets import Value, combined
from lineal.sources.bi.connections import Connection
from lineal.sources.bi.field_sql import OWN_TABLE, field_value, query_name, tables_in
from lineal.sources.bi.files import Json
from lineal.sources.bi.templates import TEMPLATE_GAP, UNKNOWN, plain_forms
from lineal.sources.lookml.project import Model

REFERENCE = re.compile(r"\$\{\s*([\w.]+)\s*(?:::\w+\s*)?\}")
_UNNESTED = re.compile(r"\b(?:unnest|flatten|explode)\s*\([^$()]*\$\{\s*([\w.]+)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"lineal_ref_(\d+)", re.IGNORECASE)
_PARAMETER = re.compile(r"\{%-?\s*parameter\s+([\w.]+)\s*-?%\}")
_TABLE_NAME = ".SQL_TABLE_NAME"
_TIMEFRAMES = (
    *("raw", "time", "time_of_day", "minute", "hour", "hour_of_day", "date", "day_of_week"),
    *("day_of_week_index", "day_of_month", "day_of_year", "week", "week_of_year", "month", "month_name"),
    *("month_num", "quarter", "quarter_of_year", "year"),
)
_INTERVALS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
_SQL_KEYS = ("sql", "sql_latitude", "sql_longitude", "sql_start", "sql_end")
_FIELD_KEYS = ("start_location_field", "end_location_field", "based_on")
_PLAIN_TYPES = ("string", "number", "yesno", "zipcode", "unquoted")


class Field(NamedTuple):
    kind: str
    block: Json

    @property
    def sql(self) -> list[str]:
        return [self.block[key] for key in _SQL_KEYS if key in self.block]


class Views:
    def __init__(self, model: Model, connection: Connection, derived: Mapping[str, DatasetRef]) -> None:
        """`derived` has the asset of each view's derived table."""
        self._views = model.views
        self._connection = connection
        self._derived = derived
        self.fields = {name: dict(_fields_of(view)) for name, view in model.views.items()}
        self._values: dict[tuple[str, str], Value] = {}
        self._aliases: dict[str, set[str]] = {}
        self._arrays: dict[str, str] = {}
        """For a view that a join unnests, the field that holds the array."""
        for explore in model.explores.values():
            for alias, view in views_of(explore).items():
                self._aliases.setdefault(alias, set()).add(view)
                if array := _UNNESTED.search(explore.get("join", {}).get(alias, {}).get("sql", "")):
                    self._arrays[view] = array[1]

    def value(self, view: str, reference: str) -> Value:
        """The field that `${reference}` means in a view."""
        alias, _, name = reference.rpartition(".")
        if alias and alias not in self._views:
            # Which view an alias means depends on the explore.
            views = sorted(self._aliases.get(alias, set()) & self._views.keys())
            return (
                combined(self.value(each, name) for each in views) if views else Value(gap=f"no view {alias}")
            )
        view = alias or view
        if (view, name) not in self._values:
            if not (field := self.fields[view].get(name)):
                return Value(gap=f"the view {view} has no field {name}")
            self._values[view, name] = Value(gap=f"{view}.{name} refers to itself")
            self._values[view, name] = self._evaluate(view, field)
        return self._values[view, name]

    def tables(self, view: str) -> list[DatasetRef]:
        """More than one if Liquid chooses between them."""
        if view in self._derived:
            return [self._derived[view]]
        return tables_in(f"select * from {self._table_sql(view)}", self._connection)

    def spelled_out(self, view: str, sql: str) -> str:
        """The SQL with what each `${view.SQL_TABLE_NAME}` and `{% parameter %}` may stand for."""

        def spelled(found: re.Match[str]) -> str:
            return (
                self._table_sql(found[1].removesuffix(_TABLE_NAME)) if _TABLE_NAME in found[1] else found[0]
            )

        return self._with_parameters(view, REFERENCE.sub(spelled, sql))

    def _with_parameters(self, view: str, sql: str) -> str:
        def chosen(tag: re.Match[str]) -> str:
            alias, _, name = tag[1].rpartition(".")
            parameter = self._views.get(alias or view, {}).get("parameter", {}).get(name)
            if parameter and parameter.get("type") != "unquoted":
                return "null"
            # An unquoted parameter writes SQL, such as a column's name.
            allowed = [each["value"] for each in (parameter or {}).get("allowed_value", ())]
            return "{% if %}" + "{% else %}".join(allowed) + "{% endif %}" if allowed else tag[0]

        return _PARAMETER.sub(chosen, sql)

    def _table_sql(self, view: str) -> str:
        if view in self._derived:
            return query_name(self._derived[view], self._connection)
        block = self._views.get(view, {"missing": view})
        written = block.get("sql_table_name") or (
            UNKNOWN if "missing" in block or view in self._arrays else view
        )
        if other := REFERENCE.fullmatch(written):
            name = other[1].removesuffix(_TABLE_NAME)
            return self._table_sql(name) if name != view else UNKNOWN
        return self._with_parameters(view, written)

    def _evaluate(self, view: str, field: Field) -> Value:
        block, kind = field.block, field.block.get("type", "string")
        parts = [self._sql_value(view, sql) for sql in field.sql]
        parts += [self.value(view, block[key]) for key in _FIELD_KEYS if key in block]
        conditions = block.get("case", {}).get("when", ())
        parts += [self._sql_value(view, when["sql"]).through("conditional") for when in conditions]
        if not parts and field.kind == "measure" and kind == "count":
            parts.append(Value(counts_rows=True))
        elif not parts and field.kind not in ("filter", "parameter"):
            parts.append(self._sql_value(view, f"${{TABLE}}.{block['name']}"))
        if "sql_distinct_key" in block:
            parts.append(self._sql_value(view, block["sql_distinct_key"]).through("group_by"))
        parts += [self.value(view, each["field"]).through("filter") for each in block.get("filters", ())]
        change = "aggregation" if field.kind == "measure" else "transformation"
        change = "count" if kind in ("count", "count_distinct") else change
        return combined(parts).through("identity" if kind in _PLAIN_TYPES else change)

    def _sql_value(self, view: str, sql: str) -> Value:
        references: list[str] = []

        def placeholder(found: re.Match[str]) -> str:
            if found[1] == "TABLE":
                return f"{OWN_TABLE}.element" if view in self._arrays else OWN_TABLE
            references.append(found[1])
            return f"{OWN_TABLE}.lineal_ref_{len(references) - 1}"

        def column(name: str) -> Value:
            found = _PLACEHOLDER.match(name)
            return self.value(view, references[int(found[1])]) if found else self._column(view, name)

        # Looker gives the table its view's name, and people rely on that.
        plain = re.sub(
            rf"(?<![\w.{{`\"]){re.escape(view)}\.(?![\w.]*\s*\}})", "${TABLE}.", self.spelled_out(view, sql)
        )
        value = field_value(REFERENCE.sub(placeholder, plain), self._connection, column)
        if not value.gap:
            return value
        # SQL that cannot be read still shows which fields it names.
        return value | combined(self.value(view, each) for each in references).through("transformation")

    def _column(self, view: str, name: str) -> Value:
        if view in self._arrays and "sql_table_name" not in self._views[view] and view not in self._derived:
            return self.value(view, self._arrays[view]).through("transformation")
        value = combined(Value.of(table, name) for table in self.tables(view))
        if missing := self._views[view].get("missing"):
            return value if value.sources else Value(gap=f"no view {missing}")
        is_known = value.sources and UNKNOWN not in "".join(plain_forms(self._table_sql(view)))
        return value if is_known else value | Value(gap=f"the table's name: {TEMPLATE_GAP}")


def views_of(explore: Json) -> dict[str, str]:
    """The view behind each alias. The first is the explore's base."""
    base: str = explore.get("view_name") or explore["name"]
    joined = {alias: join.get("from", alias) for alias, join in explore.get("join", {}).items()}
    return {base: explore.get("from") or base, **joined}


def _fields_of(view: Json) -> Iterator[tuple[str, Field]]:
    for kind in ("dimension", "dimension_group", "measure", "filter", "parameter"):
        for name, block in view.get(kind, {}).items():
            names = [name]
            if kind == "dimension_group" and block.get("type") == "duration":
                names = [f"{interval}s_{name}" for interval in block.get("intervals", _INTERVALS)]
            elif kind == "dimension_group":
                frames = block.get("timeframes", _TIMEFRAMES)
                names = [name if frame == "yesno" else f"{name}_{frame}" for frame in frames]
            yield from ((each, Field(kind, block)) for each in names)

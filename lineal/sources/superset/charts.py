"""The fields of a chart, from the settings that Superset's chart types share."""

import json
from collections.abc import Iterator
from typing import Any

from lineal.sources.bi.assets import Asset, Value, combined
from lineal.sources.bi.field_sql import masked
from lineal.sources.bi.files import Json
from lineal.sources.superset.datasets import Dataset

_COLUMN_KEYS = (
    *("x_axis", "groupby", "groupby_b", "groupbyColumns", "groupbyRows", "columns", "all_columns"),
    *("all_columns_x", "all_columns_y", "entity", "series", "series_columns", "column", "source", "target"),
    *("source_category", "target_category", "dimension", "y_axis", "start_time", "end_time", "id", "parent"),
    *("name", "line_column", "geojson", "js_columns", "tooltip_columns", "mapbox_label"),
)
_METRIC_KEYS = (
    *("metric", "metrics", "metrics_b", "metric_2", "percent_metrics", "secondary_metric"),
    *("tooltip_metrics", "x", "y", "size", "point_radius_fixed"),
)
_SORT_KEYS = ("timeseries_limit_metric", "timeseries_limit_metric_b", "series_limit_metric")
_PLACE_KEYS = ("spatial", "start_spatial", "end_spatial")
_UNUSED_IN_MODE = {"raw": ("groupby", "metrics", "percent_metrics"), "aggregate": ("all_columns",)}


def fill_chart(asset: Asset, params: Json, dataset: Dataset) -> None:
    # A table chart keeps the settings of its other mode.
    unused = _UNUSED_IN_MODE.get(params.get("query_mode") or "", ())
    params = {key: value for key, value in params.items() if key not in unused}
    places = [
        name for place in _given(params, _PLACE_KEYS) for key, name in place.items() if key.endswith("Col")
    ]
    shown = [(entry, False) for entry in (*_given(params, _COLUMN_KEYS), *filter(None, places))]
    for entry, is_metric in shown + [(entry, True) for entry in _given(params, _METRIC_KEYS)]:
        if not (field := _field(entry, dataset, is_metric=is_metric)):
            continue
        name, value = field
        asset.fields[name] = asset.fields.get(name, Value()) | value
        if isinstance(entry, dict) and (sql := _own_sql(entry)):
            asset.expressions[name] = masked(sql, dataset.connection)
    asset.rows = combined(_row_choosers(params, dataset))
    if not asset.fields:
        asset.rows |= Value(gap="the settings of its chart type are not understood")
    if not any(value.sources for value in asset.fields.values()):
        asset.inputs = [dataset.asset.ref]


def _given(params: Json, keys: tuple[str, ...]) -> Iterator[Any]:
    for key in keys:
        given = params.get(key)
        yield from filter(None, given if isinstance(given, list) else [given])


def _own_sql(entry: Json) -> str | None:
    return None if entry.get("expressionType") == "SIMPLE" else entry.get("sqlExpression")


def _field(entry: str | Json, dataset: Dataset, *, is_metric: bool) -> tuple[str, Value] | None:
    """A saved column or metric by its name, or one that the chart defines."""
    if isinstance(entry, str):
        if entry.replace(".", "").isdecimal() and entry not in dataset.asset.fields:
            return None  # Such as the size of a map's cells.
        return entry, dataset.asset.value_of(dataset.metrics.get(entry, entry) if is_metric else entry)
    if sql := _own_sql(entry):
        # Superset takes the label for the SQL, unless someone typed one. So it may quote literals.
        label = entry.get("label") or sql
        name = masked(label, dataset.connection) if sql.startswith(label.removesuffix("...")) else label
        is_column = sql in dataset.asset.fields and not is_metric
        return name, dataset.asset.value_of(sql) if is_column else dataset.value_of_sql(sql)
    if column := (entry.get("column") or {}).get("column_name"):
        name = entry.get("label") or f"{entry.get('aggregate')}({column})"
        is_count = entry.get("aggregate") in ("COUNT", "COUNT_DISTINCT")
        return name, dataset.asset.value_of(column).through("count" if is_count else "aggregation")
    return (
        _field(entry["value"], dataset, is_metric=True)
        if entry.get("type") == "metric" and entry.get("value")
        else None
    )


def _row_choosers(params: Json, dataset: Dataset) -> Iterator[Value]:
    def named(entry: str | Json, *, is_metric: bool = False) -> Value:
        field = _field(entry, dataset, is_metric=is_metric)
        return field[1] if field else Value()

    for each in _given(params, ("adhoc_filters", "adhoc_filters_b")):
        if sql := _own_sql(each):
            yield dataset.value_of_sql(sql).through("filter")
        elif each.get("subject"):
            yield named(each["subject"], is_metric=each.get("clause") == "HAVING").through("filter")
    # Charts keep a time column from before their dataset changed, and Superset passes over it.
    for name in _given(params, ("granularity_sqla",)):
        if isinstance(name, dict) or name in dataset.asset.fields:
            yield named(name).through("filter")
    for each in _given(params, _SORT_KEYS):
        yield named(each, is_metric=True).through("sort")
    for each in _given(params, ("order_by_cols",)):
        yield named((json.loads(each) if isinstance(each, str) else each)[0]).through("sort")

"""LookML dashboards. Each field of each tile is a field of the dashboard."""

import json
from collections.abc import Callable, Iterable

from lineal.sources.bi.assets import Asset, Value, combined
from lineal.sources.bi.files import Json
from lineal.sources.lookml.views import REFERENCE

FindExplore = Callable[[str | None, str], Asset | None]
"""By model, if the tile names one, and name."""


def fill_dashboard(asset: Asset, dashboard: Json, find_explore: FindExplore) -> None:
    for number, tile in enumerate(dashboard.get("elements") or (), 1):
        title = tile.get("title") or tile.get("name") or f"tile {number}"
        for query in tile.get("merged_queries") or [tile]:
            if query.get("explore"):
                explore = find_explore(query.get("model"), query["explore"])
                for name, value in _Query(query, explore).fields().items():
                    field = f"{title}: {name}"
                    asset.fields[field] = asset.fields.get(field, Value()) | value
    if dashboard.get("extends"):
        asset.rows = Value(gap="the tiles of the dashboard that it extends are left out")


class _Query:
    def __init__(self, query: Json, explore: Asset | None) -> None:
        self._query = query
        self._explore = explore
        dynamic = query.get("dynamic_fields") or ()
        self._custom = {
            each.get("table_calculation") or each.get("dimension") or each["measure"]: each
            for each in (json.loads(dynamic) if isinstance(dynamic, str) else dynamic)
        }
        self._values: dict[str, Value] = {}

    def fields(self) -> dict[str, Value]:
        query = self._query
        names = [
            name for key in ("fields", "dimensions", "measures", "pivots") for name in _listed(query.get(key))
        ]
        names += [name for name, each in self._custom.items() if each.get("table_calculation")]
        filters = self._filters(query) | self._all((query.get("listen") or {}).values()).through("filter")
        return {name: self._value(name) | filters for name in names}

    def _value(self, name: str) -> Value:
        if name not in self._custom:
            return (
                self._explore.value_of(name)
                if self._explore
                else Value(gap=f"no explore {self._query['explore']}")
            )
        if name not in self._values:
            custom = self._custom[name]
            self._values[name] = Value(gap=f"{name} refers to itself")
            parts = [*REFERENCE.findall(custom.get("expression") or ""), *_listed(custom.get("based_on"))]
            parts += _listed(custom.get("source_field"))
            change = "aggregation" if custom.get("measure") else "transformation"
            self._values[name] = self._all(parts).through(change) | self._filters(custom)
        return self._values[name]

    def _filters(self, holder: Json) -> Value:
        names = [*(holder.get("filters") or ()), *REFERENCE.findall(holder.get("filter_expression") or "")]
        return self._all(names).through("filter")

    def _all(self, names: Iterable[str]) -> Value:
        return combined(map(self._value, names))


def _listed(given: str | list[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else given or []

"""Explores, and the derived tables that are queries of an explore."""

from collections.abc import Iterator, Mapping

from lineal.sources.bi.assets import Asset, Value, combined
from lineal.sources.bi.connections import Connection
from lineal.sources.bi.field_sql import column_named, field_value, masked
from lineal.sources.bi.files import Json
from lineal.sources.lookml.project import Model
from lineal.sources.lookml.views import REFERENCE, views_of

_ALL = "ALL_FIELDS*"


class Explore:
    def __init__(self, block: Json, model: Model, view_assets: Mapping[str, Asset]) -> None:
        self._block = block
        self._model = model
        self._assets = view_assets
        self._views = views_of(block)
        self._base = next(iter(self._views))
        self._joins: Json = block.get("join", {})
        self._keys = {alias: self._join_keys(alias) for alias in self._views}

    def fill(self, asset: Asset) -> None:
        shown = self._chosen(self._block.get("fields", [_ALL]), self._base, self._all_fields())
        asset.fields = {name: self.value(name) for name in shown}
        asset.rows = self._rows()
        if missing := [view for view in self._views.values() if view not in self._assets]:
            asset.rows |= Value(gap=f"no view {missing[0]}")

    def fill_query(self, asset: Asset, query: Json, connection: Connection) -> None:
        """Describe a native derived table, from its `explore_source`."""
        for name, column in query.get("column", {}).items():
            asset.fields[column_named(name, connection)] = self.value(column.get("field", name))
        plain = dict(asset.fields)
        for name, column in query.get("derived_column", {}).items():
            name, sql = column_named(name, connection), column["sql"]
            asset.fields[name] = field_value(
                sql, connection, lambda each: plain.get(each, Value(gap=f"no column {each}"))
            )
            asset.expressions[name] = masked(sql, connection)
        filters = combined(self.value(each["field"]) for each in query.get("filters", ()))
        asset.rows = self._rows() | filters.through("filter")
        asset.is_queried = True

    def value(self, name: str) -> Value:
        """A field, with the keys of the joins that bring it in."""
        return self._field(name, self._base) | self._keys.get(name.rpartition(".")[0], Value())

    def _field(self, name: str, default_alias: str) -> Value:
        alias, _, field = name.rpartition(".")
        view = self._views.get(alias or default_alias, alias)
        return self._assets[view].value_of(field) if view in self._assets else Value(gap=f"no view {view}")

    def _rows(self) -> Value:
        block = self._block
        names = [
            name
            for key in ("sql_always_where", "sql_always_having")
            for name in _named_in(block.get(key, ""))
        ]
        names += [each["field"] for each in block.get("access_filter", ())]
        names += [each["field"] for each in block.get("always_filter", {}).get("filters", ())]
        return combined(map(self.value, names)).through("filter")

    def _join_keys(self, alias: str) -> Value:
        """What a view is joined on, and the views between it and the base."""
        keys, aliases = [], [alias]
        for each in aliases:
            join = self._joins.get(each, {})
            names = [name for key in ("sql_on", "sql", "sql_where") for name in _named_in(join.get(key, ""))]
            if foreign_key := join.get("foreign_key"):
                dimensions = self._model.views.get(self._views[each], {}).get("dimension", {})
                names.append(foreign_key if "." in foreign_key else f"{self._base}.{foreign_key}")
                names += [name for name, block in dimensions.items() if block.get("primary_key") == "yes"]
            keys += [self._field(name, each) for name in names]
            needed = {name.rpartition(".")[0] for name in names} | set(join.get("required_joins", ()))
            aliases += sorted((needed & self._joins.keys()) - set(aliases))
        return combined(keys).through("join")

    def _all_fields(self) -> list[str]:
        names = []
        for alias, view in self._views.items():
            own = [f"{alias}.{field}" for field in self._assets[view].fields] if view in self._assets else []
            names += self._chosen(self._joins.get(alias, {}).get("fields", [_ALL]), alias, own)
        return names

    def _chosen(self, entries: list[str], alias: str, fields: list[str]) -> list[str]:
        """The fields that a list of names, sets and exclusions leaves."""
        wanted, unwanted = set[str](), set[str]()
        for entry in entries:
            names = fields if entry == _ALL else self._expanded(entry.removeprefix("-"), alias, set())
            (unwanted if entry.startswith("-") else wanted).update(names)
        return [name for name in fields if name in wanted and name not in unwanted]

    def _expanded(self, entry: str, default_alias: str, seen: set[str]) -> Iterator[str]:
        alias, _, name = entry.rpartition(".")
        if not alias and name[:-1] in self._views and name.endswith("*"):
            alias, name = name[:-1], _ALL
        alias = alias or default_alias
        view = self._views.get(alias, alias)
        if name == _ALL and view in self._assets:
            yield from (f"{alias}.{field}" for field in self._assets[view].fields)
        elif not name.endswith("*"):
            yield f"{alias}.{name}"
        elif f"{alias}.{name}" not in seen:
            seen.add(f"{alias}.{name}")
            for member in self._model.views.get(view, {}).get("set", {}).get(name[:-1], {}).get("fields", ()):
                yield from self._expanded(member, alias, seen)


def _named_in(sql: str) -> list[str]:
    return [
        name for name in REFERENCE.findall(sql) if not name.endswith("TABLE") and "SQL_TABLE_NAME" not in name
    ]

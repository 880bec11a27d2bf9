"""Reports semantic models, metrics and saved queries as assets with fields."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dbt_hooks.artifacts.descriptions import Describer, column_notes
from dbt_hooks.artifacts.files import Json, text_in
from dbt_hooks.artifacts.lineage import LineageReader
from dbt_hooks.artifacts.project import Project
from dbt_hooks.artifacts.semantic_models import SemanticModel, reached_field
from dbt_hooks.artifacts.warehouse import Warehouse
from lineal.model.observation import Description
from lineal.sources.bi.assets import Asset, Value, combined

VALUE = "value"
"""A metric's one field."""
_CALL = re.compile(r"\b(Dimension|TimeDimension|Entity|Metric)\s*\(([^()]*)\)")
_QUOTED = re.compile(r"""['"](\w+)['"]""")
_ENTITY_PATH = re.compile(r"entity_path\s*=\s*\[([^\]]*)\]")
_GRAIN = re.compile(r"""(?:,\s*(?:time_granularity_name\s*=\s*)?|\.grain\(\s*)['"](\w+)['"]""")
_GRAINS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
_LITERAL = re.compile(r"'(?:[^']|'')*'?")


class _Basis(NamedTuple):
    """A measure that a metric rests on. Filters and groupings start from its semantic model."""

    model: SemanticModel
    field: str

    @property
    def time(self) -> Value:
        return self.model.time_of(self.model.measures[self.field])


class SemanticLayer:
    def __init__(
        self, project: Project, warehouse: Warehouse, lineage: LineageReader, describer: Describer
    ) -> None:
        self._project = project
        self._warehouse = warehouse
        self._lineage = lineage
        self._describer = describer
        self._nodes = [project.nodes[key] for key in project.order if key in lineage.semantic_assets]
        self._metrics = {node["name"]: node for node in self._nodes if node["resource_type"] == "metric"}
        self._models = {
            node["name"]: SemanticModel(node, lineage.semantic_assets[node["unique_id"]], {})
            for node in self._nodes
            if node["resource_type"] == "semantic_model"
        }
        self._keyed_by: dict[str, list[SemanticModel]] = {}
        for keyed in self._models.values():
            for entity in keyed.keys:
                self._keyed_by.setdefault(entity, []).append(keyed)
        self._measures = {
            measure["name"]: _add_measure(model, measure)
            for model in self._models.values()
            for measure in model.node.get("measures") or ()
        }
        self._bases: dict[str, list[_Basis]] = {}
        """By metric."""
        for name, metric in self._metrics.items():
            given = metric["type_params"].get("metric_aggregation_params") or {}
            if model := self._models.get(given.get("semantic_model", "")):
                sql = metric["type_params"].get("expr") or given.get("expr")
                self._bases[name] = [_add_measure(model, given | {"name": name, "expr": sql})]

    def assets(self) -> Iterator[Asset]:
        """In dependency order."""
        for node in self._nodes:
            key, kind = node["unique_id"], node["resource_type"]
            description, path = self._describer.describe(node), text_in(node, "original_file_path")
            asset = Asset(self._lineage.semantic_assets[key], description, path, key)
            if kind == "semantic_model":
                self._fill_model(asset, self._models[node["name"]])
            elif kind == "metric":
                self._fill_metric(asset, node)
            else:
                self._fill_query(asset, node["query_params"])
            yield asset
            for export in node.get("exports") or ():
                yield self._export(asset, export)

    def _fill_model(self, asset: Asset, model: SemanticModel) -> None:
        fields = model.attributes | model.measures
        asset.description.columns = column_notes(each | {"name": name} for name, each in fields.items())
        parent = next((self._project.nodes[key] for key in self._project.parents(model.node)), {})
        if relation := text_in(parent, "relation_name"):
            statement = self._lineage.statement(model.node, model.query(relation, self._warehouse.platform))
            asset.statements = [replace(statement, target=asset.ref)]
        else:
            asset.inputs = self._lineage.inputs(model.node)
            asset.fields = dict.fromkeys(fields, Value(gap="its model is not a table or view"))

    def _fill_metric(self, asset: Asset, metric: Json) -> None:
        given = metric["type_params"]
        cumulative, conversion = (
            given.get(f"{kind}_type_params") or {} for kind in ("cumulative", "conversion")
        )
        bases = self._bases.setdefault(metric["name"], [])
        parts = [_measured(basis) for basis in bases]
        for measure in filter(None, (given.get("measure"), *_sides(conversion, "measure"))):
            if basis := self._measures.get(measure["name"]):
                bases.append(basis)
                parts += [_measured(basis), self._filter(measure.get("filter"), [basis])]
            else:
                parts.append(Value(gap=f"no measure {measure['name']}"))
        inputs = given.get("numerator"), given.get("denominator"), *(given.get("metrics") or ())
        for each in filter(None, (*inputs, cumulative.get("metric"), *_sides(conversion, "metric"))):
            its_bases = self._bases.get(each["name"], [])
            bases += [basis for basis in its_bases if basis not in bases]
            parts += [self._metric(each["name"]), self._filter(each.get("filter"), its_bases)]
            if each.get("offset_window") or each.get("offset_to_grain"):
                parts.append(_times(its_bases).through("window"))
        if metric["type"] in ("cumulative", "conversion"):
            parts.append(_times(bases).through("window"))
        parts += [
            basis.model.value_of(name).through("join") for basis in bases for name in _matched(conversion)
        ]
        value = combined((*parts, self._filter(metric.get("filter"), bases)))
        change = {"simple": "identity", "ratio": "transformation", "derived": "transformation"}
        asset.fields[VALUE] = value.through(change.get(metric["type"], "aggregation"))
        if metric["type"] == "derived":
            asset.expressions[VALUE] = _LITERAL.sub("'***'", given.get("expr") or "")
        asset.description.properties |= {
            "metric type": metric["type"],
            "label": metric.get("label") or metric["name"],
        }

    def _fill_query(self, asset: Asset, query: Json) -> None:
        bases = [basis for name in query["metrics"] for basis in self._bases.get(name, ())]
        for written in query.get("group_by") or ():
            call = _CALL.search(written)
            kind, path = (call[1], _path(call[2])) if call else ("Dimension", _path(f"'{written}'"))
            grain = _GRAIN.search(written) if kind != "Metric" else None
            name = "__".join([*path, *([grain[1].lower()] if grain else ())])
            asset.fields[name] = self._called(kind, path, bases)
        groups = combined(asset.fields.values()).through("group_by")
        asset.fields |= {name: self._metric(name) | groups for name in query["metrics"]}
        asset.rows = self._filter(query.get("where"), bases)

    def _export(self, query: Asset, export: Json) -> Asset:
        """The table that dbt's hosted semantic layer writes from a saved query."""
        config = export["config"]
        place = {
            "resource_type": "model",
            "database": config.get("database") or self._project.database,
            "schema": config.get("schema_name") or self._project.schema,
            "alias": config.get("alias") or export["name"],
        }
        description = Description(config["export_as"], owners=query.description.owners)
        spell = str.upper if self._warehouse.platform == "snowflake" else str
        fields = {spell(name): query.value_of(name) for name in query.fields}
        return Asset(
            self._warehouse.dataset(place), description, query.path, f"{query.key}.{export['name']}", fields
        )

    def _metric(self, name: str) -> Value:
        if name not in self._metrics:
            return Value(gap=f"no metric {name}")
        return Value.of(self._lineage.semantic_assets[self._metrics[name]["unique_id"]], VALUE)

    def _filter(self, given: Json | None, bases: list[_Basis]) -> Value:
        # dbt 1.6 holds one template where later versions hold a list.
        filters = (given.get("where_filters") or [given]) if given else []
        calls = [call for each in filters for call in _CALL.findall(each.get("where_sql_template") or "")]
        return combined(self._called(kind, _path(text), bases) for kind, text in calls).through("filter")

    def _called(self, kind: str, path: list[str], bases: list[_Basis]) -> Value:
        if kind == "Metric":
            return self._metric("__".join(path))
        # MetricFlow lets no dimension be named like a grain.
        if len(path) > 1 and path[-1] in _GRAINS:
            path = path[:-1]
        if path == ["metric_time"]:
            return _times(bases)
        return reached_field(path, [basis.model for basis in bases], self._keyed_by)


def _add_measure(model: SemanticModel, measure: Json) -> _Basis:
    name = measure["name"]
    field = f"{name}_measure" if name in model.attributes or name in model.measures else name
    model.measures[field] = measure
    return _Basis(model, field)


def _measured(basis: _Basis) -> Value:
    snapshot = basis.model.measures[basis.field].get("non_additive_dimension") or {}
    windows = [snapshot.get("name"), *(snapshot.get("window_groupings") or ())]
    return Value.of(basis.model.ref, basis.field) | combined(map(basis.model.value_of, windows)).through(
        "window"
    )


def _times(bases: list[_Basis]) -> Value:
    return combined(basis.time for basis in bases)


def _sides(conversion: Json, kind: str) -> list[Json | None]:
    return [conversion.get(f"base_{kind}"), conversion.get(f"conversion_{kind}")]


def _matched(conversion: Json) -> list[str | None]:
    """The fields on which a conversion's two events must agree."""
    properties = conversion.get("constant_properties") or ()
    return [conversion.get("entity"), *(name for each in properties for name in each.values())]


def _path(arguments: str) -> list[str]:
    links = _ENTITY_PATH.search(arguments)
    name = _QUOTED.search(_ENTITY_PATH.sub("", arguments))
    return [*_QUOTED.findall(links[1] if links else ""), *(name[1] if name else "").lower().split("__")]

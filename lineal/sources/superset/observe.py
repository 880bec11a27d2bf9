"""Assembles the observation of a Superset, or of an export from one."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from lineal.files import blaming
from lineal.model.observation import Description, Observation, Scope
from lineal.sources.bi.assets import Asset, Value, asset_ref, combined, observation_of
from lineal.sources.bi.connections import Connection, Connections
from lineal.sources.bi.field_sql import query_asset, query_ref
from lineal.sources.bi.files import Json
from lineal.sources.superset.bundle import NAME_KEYS, Export
from lineal.sources.superset.charts import fill_chart
from lineal.sources.superset.datasets import Dataset

_TYPES = {"dataset": "superset_dataset", "chart": "chart", "dashboard": "dashboard"}


def observe(export: Export, name: str | None, connections: Connections) -> Observation:
    reader = _Reader(export, name or "superset", connections)
    for kind, add in (
        ("dataset", reader.add_dataset),
        ("chart", reader.add_chart),
        ("dashboard", reader.add_dashboard),
    ):
        for uuid, title in _titles(export, kind).items():
            file, content = export.items[kind][uuid]
            with blaming(file, f"a {kind} as Superset exports it"):
                add(reader.new_asset(kind, uuid, title), content)
    scope = Scope(f"superset:{name or export.origin or ''}", name or "Superset")
    return observation_of("superset", scope, list(reader.assets.values()), whole=export.is_whole)


class _Reader:
    def __init__(self, export: Export, name: str, connections: Connections) -> None:
        self._export = export
        self._name = name
        self._connections = connections
        self._datasets: dict[str | None, Dataset] = {}
        self.assets: dict[str, Asset] = {}

    def new_asset(self, kind: str, uuid: str, title: str) -> Asset:
        text = self._export.items[kind][uuid].content.get("description")
        description = Description(_TYPES[kind], text and str(text), **self._export.listed.get(uuid, {}))
        self.assets[uuid] = Asset(asset_ref(self._name, kind, title), description, key=uuid)
        return self.assets[uuid]

    def add_dataset(self, asset: Asset, content: Json) -> None:
        connection, query = self._connection(content), None
        if content.get("sql"):
            ref = query_ref(self._name, asset.ref.parts[0].partition(".dataset:")[2], connection)
            query = query_asset(ref, content["sql"], connection, asset.description.owners)
            query.key = f"{asset.key}:sql"
            self.assets[query.key] = query
        self._datasets[asset.key] = dataset = Dataset(asset, content, connection, query)
        for table in query.inputs if query else [dataset.table]:
            self._connections.check_name(connection, table)

    def add_chart(self, asset: Asset, content: Json) -> None:
        asset.description.properties["chart type"] = str(content.get("viz_type"))
        if dataset := self._datasets.get(content.get("dataset_uuid")):
            fill_chart(asset, _decoded(content.get("params")), dataset)
        else:
            asset.rows = Value(gap="its dataset is not in the export")

    def add_dashboard(self, asset: Asset, content: Json) -> None:
        for place in _decoded(content.get("position")).values():
            if isinstance(place, dict) and place.get("type") == "CHART":
                if chart := self.assets.get(place["meta"].get("uuid")):
                    title = chart.ref.parts[0].partition(".chart:")[2]
                    asset.fields |= {f"{title}: {name}": chart.value_of(name) for name in chart.fields}
                    asset.inputs.append(chart.ref)
                else:
                    asset.rows |= Value(gap="one of its charts is not in the export")
        asset.rows |= combined(self._filtered(_decoded(content.get("metadata")))).through("filter")

    def _filtered(self, metadata: Json) -> Iterator[Value]:
        for control in metadata.get("native_filter_configuration") or ():
            for target in control.get("targets") or ():
                dataset = self._datasets.get(target.get("datasetUuid"))
                if dataset and (name := (target.get("column") or {}).get("name")):
                    yield dataset.asset.value_of(name)

    def _connection(self, dataset: Json) -> Connection:
        if item := self._export.items["database"].get(dataset["database_uuid"]):
            connection = self._connections.at(
                item.content["database_name"], item.content.get("sqlalchemy_uri") or ""
            )
        else:
            connection = self._connections.named(dataset["database_uuid"])
        catalog, schema = dataset.get("catalog"), dataset.get("schema")
        if connection.platform == "duckdb" and schema and "." in schema:
            # DuckDB's SQLAlchemy driver lists schemas with their database.
            catalog, schema = (part.strip('"') for part in schema.split(".", 1))
        return connection.within(catalog, schema)


def _titles(export: Export, kind: str) -> dict[str, str]:
    """Superset allows namesakes. The start of their UUIDs tells them apart."""
    titles = {
        uuid: str(item.content[NAME_KEYS[kind]] or "untitled").strip()
        for uuid, item in export.items[kind].items()
    }
    counts = Counter(title.lower() for title in titles.values())
    return {
        uuid: title if counts[title.lower()] == 1 else f"{title} ({uuid[:8]})"
        for uuid, title in sorted(titles.items())
    }


def _decoded(given: Any) -> Json:
    return (json.loads(given) if given and isinstance(given, str) else given) or {}

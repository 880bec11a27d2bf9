"""What columns a dataset had at a time: read from a catalog, or else inferred from the SQL that builds it."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, select

from lineal.store import bulk
from lineal.store.tables import claims, schema_versions, spans


class SeenColumn(NamedTuple):
    name: str
    type: str | None
    ordinal: int | None
    source: str
    """Who spelled the type."""


@dataclass
class Version:
    since: float
    last_seen: float
    run_id: int
    schema_id: int
    """The latest spelling, which spares comparing columns when it comes again."""
    stored_columns: str

    @property
    def columns(self) -> list[SeenColumn]:
        return [SeenColumn(*column) for column in json.loads(self.stored_columns)]


class Definition(NamedTuple):
    """The columns that a job's SQL gives a dataset."""

    since: float
    names: list[str]
    replaces_schema: bool
    """The table is made anew, so that a catalog read from before is out of date."""


@dataclass
class SchemaHistory:
    versions: list[Version] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)

    def turns(self) -> set[float]:
        """The times at which the columns may have changed."""
        return {each.since for each in self.versions} | {each.since for each in self.definitions}

    def columns_at(self, moment: float | None = None) -> dict[str, str | None] | None:
        """Names and types at a time; for a time before anything was known, the earliest known."""
        at = float("inf") if moment is None else moment
        version = next((each for each in reversed(self.versions) if each.since <= at), None)
        definition = next((each for each in reversed(self.definitions) if each.since <= at), None)
        if version is None and self.versions:
            version = self.versions[0]
        if definition is None and version is None and self.definitions:
            definition = self.definitions[0]
        types = {column.name: column.type for column in version.columns} if version else None
        if definition and (
            not version or (definition.replaces_schema and definition.since > version.last_seen)
        ):
            return {name: types.get(name) if types else None for name in definition.names}
        return types


def load_versions(connection: Connection, dataset_ids: Collection[int]) -> dict[int, list[Version]]:
    query = schema_versions.select().order_by(schema_versions.c.since)
    versions: dict[int, list[Version]] = defaultdict(list)
    for dataset_id, *values in bulk.fetch(connection, query, schema_versions.c.dataset_id, dataset_ids):
        versions[dataset_id].append(Version(*values))
    return versions


def load_histories(
    connection: Connection, dataset_ids: Collection[int], environment: str
) -> dict[int, SchemaHistory]:
    versions = load_versions(connection, dataset_ids)
    histories = {dataset_id: SchemaHistory(versions[dataset_id]) for dataset_id in dataset_ids}
    query = (
        select(
            claims.c.output_id, spans.c.valid_from, claims.c.defines, claims.c.replaces_schema, spans.c.basis
        )
        .join(spans, spans.c.claim_id == claims.c.id)
        .where(claims.c.defines.is_not(None), spans.c.environment == environment)
        .order_by(spans.c.valid_from, claims.c.id)
    )
    for dataset_id, since, names, replaces, basis in bulk.fetch(
        connection, query, claims.c.output_id, dataset_ids
    ):
        definition = Definition(since, json.loads(names), replaces and basis != "intended")
        histories[dataset_id].definitions.append(definition)
    return histories

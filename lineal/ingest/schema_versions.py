"""Stores measurements of datasets, and folds their schemas into versions."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, select

from lineal.ingest.names import Dataset, column_row
from lineal.model import identity
from lineal.model.observation import is_second_hand
from lineal.sql.types import canonical_type
from lineal.store import bulk
from lineal.store.ids import NOTHING, id_of, to_json
from lineal.store.schema_history import SeenColumn, Version
from lineal.store.tables import columns, measurements, schema_versions, schemas


@dataclass
class Measurement:
    dataset: Dataset
    at: float
    run_id: int
    columns: list[SeenColumn] | None = None
    rows_written: int | None = None
    loaded_at: float | None = None
    row_count: int | None = None
    profiles: str | None = None


class SeenSchema(NamedTuple):
    at: float
    run_id: int
    schema_id: int
    stored_columns: str


def record_measurements(
    connection: Connection, measured: Collection[Measurement], histories: dict[int, list[Version]]
) -> set[int]:
    """Return the datasets whose schema history changed. `histories` are their versions so far."""
    seen: dict[Dataset, list[SeenSchema]] = defaultdict(list)
    rows = []
    for each in measured:
        schema_id = NOTHING
        if each.columns:
            text = to_json(each.columns)
            schema_id = id_of(text)
            seen[each.dataset].append(SeenSchema(each.at, each.run_id, schema_id, text))
        signals = each.rows_written, each.loaded_at, each.row_count, each.profiles
        if schema_id or any(signal is not None for signal in signals):
            rows.append((each.dataset.id, each.at, each.run_id, schema_id, *signals))
    bulk.upsert(connection, measurements, rows)

    spelled = {
        (dataset.id, schema.schema_id): schema.stored_columns
        for dataset, new in seen.items()
        for schema in new
        if not any(version.schema_id == schema.schema_id for version in histories[dataset.id])
    }
    bulk.insert_new(connection, schemas, [(schema_id, text) for (_, schema_id), text in spelled.items()])
    named = (column_row(key[0], column[0]) for key, text in spelled.items() for column in json.loads(text))
    bulk.insert_new(connection, columns, named)

    changed: set[int] = set()
    version_rows = []
    for dataset, new in seen.items():
        versions = histories[dataset.id]
        before = [version.since for version in versions]
        new.sort()
        if versions and not _is_told(versions[-1]):
            new = [schema for schema in new if not _is_told(schema)]
        first_touched = max(len(versions) - 1, 0)
        if versions and not (_follows(versions[-1], new) and _same_kind(versions[-1], new)):
            versions, new, first_touched = [], _all_seen(connection, dataset), 0
            bulk.delete(connection, schema_versions.c.dataset_id, [dataset.id])
        # A program may see a table unlike its catalog, and the difference is no drift.
        for schema in [schema for schema in new if not _is_told(schema)] or new:
            _fold(versions, schema, identity.dialect_of(dataset.instance) or "")
        version_rows += [(dataset.id, *vars(version).values()) for version in versions[first_touched:]]
        if [version.since for version in versions] != before:
            changed.add(dataset.id)
    bulk.upsert(connection, schema_versions, version_rows)
    return changed


def same_type(before: SeenColumn, after: SeenColumn, dialect: str) -> bool:
    if before.type == after.type or not before.type or not after.type:
        return True
    # Spark's `long` and BigQuery's `INTEGER` may be one column.
    if before.source != after.source and is_second_hand(after.source):
        return True
    old_base, old_parameters = canonical_type(before.type, dialect)
    new_base, new_parameters = canonical_type(after.type, dialect)
    # One catalog query gives lengths and scales, another leaves them out.
    omitted = before.source != after.source and not (old_parameters and new_parameters)
    return old_base == new_base and (omitted or old_parameters == new_parameters)


def _is_told(schema: Version | SeenSchema) -> bool:
    # The last string of the JSON is the last column's source, which all columns share in kind.
    return is_second_hand(schema.stored_columns.rsplit('"', 2)[1])


def _same_kind(latest: Version, new: list[SeenSchema]) -> bool:
    return all(_is_told(schema) == _is_told(latest) for schema in new)


def _follows(latest: Version, new: list[SeenSchema]) -> bool:
    """Whether folding can go on from the latest version, or has to start again."""
    return all(
        schema.at > latest.last_seen or (schema.at >= latest.since and schema.schema_id == latest.schema_id)
        for schema in new
    )


def _all_seen(connection: Connection, dataset: Dataset) -> list[SeenSchema]:
    query = (
        select(measurements.c.at, measurements.c.run_id, schemas.c.id, schemas.c.columns)
        .join(schemas, schemas.c.id == measurements.c.schema_id)
        .where(measurements.c.dataset_id == dataset.id)
    )
    return sorted(SeenSchema(*row) for row in connection.execute(query))


def _fold(versions: list[Version], schema: SeenSchema, dialect: str) -> None:
    candidate = Version(schema.at, schema.at, schema.run_id, schema.schema_id, schema.stored_columns)
    if not versions:
        versions.append(candidate)
        return
    latest = versions[-1]
    if schema.schema_id != latest.schema_id:
        old, new = latest.columns, candidate.columns
        merged = _with_known_types(old, new, dialect)
        candidate.stored_columns = to_json(merged)
        if not _only_refines(old, merged, dialect):
            if schema.at == latest.since:
                versions.pop()
            versions.append(candidate)
            return
        latest.schema_id, latest.stored_columns = schema.schema_id, candidate.stored_columns
    latest.last_seen = max(latest.last_seen, schema.at)


def _only_refines(old: list[SeenColumn], new: list[SeenColumn], dialect: str) -> bool:
    return len(old) == len(new) and all(
        before.name == after.name and same_type(before, after, dialect)
        for before, after in zip(old, new, strict=True)
    )


def _with_known_types(old: list[SeenColumn], new: list[SeenColumn], dialect: str) -> list[SeenColumn]:
    """The new columns; where a type is unchanged, in the earlier spelling unless the new one says more."""
    known = {column.name: column for column in old}

    def spelled(column: SeenColumn) -> SeenColumn:
        before = known.get(column.name)
        if before is None or not before.type or not same_type(before, column, dialect):
            return column
        if column.type and canonical_type(column.type, dialect)[1] > canonical_type(before.type, dialect)[1]:
            return column
        return before._replace(ordinal=column.ordinal)

    return [spelled(column) for column in new]

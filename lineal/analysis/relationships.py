"""The foreign keys that catalogs, dbt constraints and relationship tests state."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import select

from lineal.analysis.column_lineage import column_lineage
from lineal.analysis.facts import DatasetFacts, describe
from lineal.analysis.lens import Lens
from lineal.analysis.mermaid import er_diagram
from lineal.analysis.notes import known_columns, still_there
from lineal.analysis.walk import Place
from lineal.ingest.names import dataset_of
from lineal.model.observation import DatasetRef
from lineal.model.relationships import Entity, EntityColumn, Relationship, Relationships
from lineal.store.ids import public_id
from lineal.store.tables import columns, descriptions


class Key(NamedTuple):
    """With its columns in lower case, as sources spell them differently."""

    dataset_id: int
    columns: tuple[str, ...]
    target_id: int
    target_columns: tuple[str, ...]


def foreign_keys(lens: Lens) -> set[Key]:
    """Those whose two ends the viewer may see."""
    own = descriptions.c
    query = lens.described(select(own.dataset_id, own.scope_id, own.content))
    keys = {
        Key(dataset_id, _folded(key["columns"]), _id(key["target"]), _folded(key["target_columns"]))
        for dataset_id, scope_id, content in lens.connection.execute(
            query.where(own.content.contains('"foreign_keys":[{'))
        )
        if scope_id not in lens.rights.hidden_scopes
        for key in json.loads(content)["foreign_keys"]
    }
    visible = lens.present({key.target_id for key in keys})
    return {key for key in keys if key.target_id in visible}


def referring_columns(lens: Lens) -> dict[int, list[Place]]:
    """The columns whose foreign key refers to each column."""
    keys = foreign_keys(lens)
    ends = {end for key in keys for end in (key.dataset_id, key.target_id)}
    known = still_there(lens, known_columns(lens, columns.c.dataset_id, ends))
    ids = {(column.dataset_id, column.name.lower()): column.id for column in known}
    referring = defaultdict(list)
    for key in keys:
        for own, target in zip(key.columns, key.target_columns, strict=False):
            if (key.dataset_id, own) in ids and (key.target_id, target) in ids:
                referring[ids[key.target_id, target]].append(Place(ids[key.dataset_id, own], key.dataset_id))
    return referring


def relationships(lens: Lens, around: int | None = None, depth: int = 1) -> Relationships:
    """All keys, or those within `depth` steps of a dataset."""
    keys = foreign_keys(lens)
    shown = {end for key in keys for end in (key.dataset_id, key.target_id)}
    if around is not None:
        shown = _near(keys, around, depth)
        keys = {key for key in keys if key.dataset_id in shown and key.target_id in shown}
    facts = describe(lens, shown)
    listed = column_lineage(lens, facts.values())
    entities = {
        key: _entity(fact, {column.name: column.type for column in listed[key]}, keys)
        for key, fact in facts.items()
    }
    found = {each.model_dump_json(): each for each in (_relationship(key, entities) for key in keys)}
    tables = sorted(entities.values(), key=lambda each: (each.name, each.id))
    lines = [each for _, each in sorted(found.items())]
    return Relationships(entities=tables, relationships=lines, mermaid=er_diagram(tables, lines))


def _near(keys: set[Key], start: int, depth: int) -> set[int]:
    found = {start}
    for _ in range(depth):
        touching = [key for key in keys if (key.dataset_id in found) != (key.target_id in found)]
        if not touching:
            break
        found |= {end for key in touching for end in (key.dataset_id, key.target_id)}
    return found


def _entity(fact: DatasetFacts, types: dict[str, str | None], keys: set[Key]) -> Entity:
    primary = _folded(fact.description.get("primary_key", ()))
    foreign = {name for key in keys if key.dataset_id == fact.id for name in key.columns}
    unlisted = sorted({*primary, *foreign}.difference(_folded(types)))
    columns = [
        EntityColumn(name=name, type=type_, primary=name.lower() in primary, foreign=name.lower() in foreign)
        for name, type_ in (types | dict.fromkeys(unlisted)).items()
    ]
    return Entity(id=public_id(fact.id), name=fact.name, label=fact.label, type=fact.type, columns=columns)


def _relationship(key: Key, entities: dict[int, Entity]) -> Relationship:
    own, target = entities[key.dataset_id], entities[key.target_id]
    columns = _spelled(own, key.columns)
    return Relationship(
        dataset=own.name,
        dataset_id=own.id,
        columns=columns,
        target=target.name,
        target_id=target.id,
        target_columns=_spelled(target, key.target_columns) or _primary(target),
        one_to_one=set(columns) == set(_primary(own)),
    )


def _primary(entity: Entity) -> list[str]:
    return [column.name for column in entity.columns if column.primary]


def _spelled(entity: Entity, names: tuple[str, ...]) -> list[str]:
    spellings = {column.name.lower(): column.name for column in entity.columns}
    return [spellings.get(name, name) for name in names]


def _folded(names: Collection[str]) -> tuple[str, ...]:
    return tuple(name.lower() for name in names)


def _id(ref: dict[str, Any]) -> int:
    quoted = None if ref["quoted"] is None else tuple(ref["quoted"])
    return dataset_of(DatasetRef(ref["instance"], tuple(ref["parts"]), quoted)).id

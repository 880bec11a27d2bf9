"""The real columns of relations, from catalog.json or from the database."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from dbt_hooks.artifacts.files import Artifact, Json, text_in, written_by_dbt
from dbt_hooks.artifacts.project import Project
from dbt_hooks.artifacts.warehouse import relation_identifier
from lineal.model.observation import Column

Place = tuple[str, str, str]
"""Database, schema and name."""


@dataclass
class Catalog:
    at: float
    columns: dict[str, list[Column]]
    """By the node's unique id."""
    elsewhere: int = 0
    """How many entries were left out for naming another table than their node does."""


def read_catalog(artifact: Artifact, project: Project) -> Catalog:
    """The entries that describe this manifest's relations."""
    # Most columns are handed on from model to model, and so can share one object.
    catalog, column = Catalog(artifact.generated_at, {}), cache(_column)
    with written_by_dbt(artifact.path):
        for key, entry in {**artifact.content["sources"], **artifact.content["nodes"]}.items():
            found = entry["metadata"]
            place = (found.get("database") or "", found["schema"], found["name"])
            if key in project.nodes and not _is_at(project.nodes[key], place):
                catalog.elsewhere += 1
            elif key in project.nodes and entry["columns"]:
                listed = [column(c["name"], c.get("type"), c["index"]) for c in entry["columns"].values()]
                catalog.columns[key] = top_level_columns(listed)
    return catalog


def _column(name: object, type_: str | None, index: int) -> Column:
    return Column(str(name), text_in({"type": type_}, "type"), int(index))


def place_of(node: Json) -> Place:
    return str(node.get("database") or ""), str(node.get("schema") or ""), relation_identifier(node)


def folded(place: Place) -> Place:
    return place[0].lower(), place[1].lower(), place[2].lower()


def top_level_columns(columns: Iterable[Column]) -> list[Column]:
    """In order, and without the fields of structs, which BigQuery's catalog lists as `column.field`."""
    ordered = sorted(columns, key=lambda column: column.ordinal or 0)
    if "." not in "".join([column.name for column in ordered]):
        return ordered
    structs = {column.name for column in ordered if (column.type or "").startswith(("STRUCT<", "ARRAY<"))}
    if not structs:
        return ordered
    kept = [
        column for column in ordered if "." not in column.name or column.name.split(".")[0] not in structs
    ]
    # The fields were numbered too, and would leave holes that look like dropped columns.
    return [Column(column.name, column.type, number) for number, column in enumerate(kept, 1)]


def _is_at(node: Json, place: Place) -> bool:
    expected, found = folded(place_of(node)), folded(place)
    return expected[1:] == found[1:] and (expected[0] == found[0] or not expected[0] or not found[0])

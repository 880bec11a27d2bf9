"""Spells datasets and their lineage as OpenLineage does."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from lineal.analysis.column_lineage import ColumnLineage
from lineal.analysis.facts import DatasetFacts
from lineal.model import identity
from lineal.model.subtypes import COUNT, OPENLINEAGE_SUBTYPES

Json = dict[str, Any]
Field = tuple[int, str]
"""A dataset's id and a column's name."""

PRODUCER = f"urn:lineal:{version('lineal')}"
SPEC = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
_SCHEMAS = {
    "ColumnLineageDatasetFacet": "1-2-0",
    "DatasetTypeDatasetFacet": "1-0-1",
    "DocumentationDatasetFacet": "1-1-0",
    "JobTypeJobFacet": "2-0-4",
    "OwnershipDatasetFacet": "1-0-1",
    "OwnershipJobFacet": "1-0-1",
    "SchemaDatasetFacet": "1-2-0",
    "TagsDatasetFacet": "1-0-0",
}
_OTHER_SCHEMAS = {
    "LineageDatasetFacet": "https://openlineage.io/spec/facets/1-0-0/LineageFacet.json#/$defs/LineageDatasetFacet",
    "DatasetFacet": SPEC + "DatasetFacet",
}


@dataclass
class Making:
    """How one job makes one dataset."""

    inputs: set[int] = field(default_factory=set)
    gap: str | None = None
    reasons: dict[str, str] = field(default_factory=dict)
    edges: dict[str | None, set[tuple[Field, str, str]]] = field(default_factory=lambda: defaultdict(set))
    """Source, relation and subtype, by the column that they bear on; None is the whole dataset."""


def facet(schema: str, **content: Any) -> Json:
    url = _OTHER_SCHEMAS.get(schema) or (
        f"https://openlineage.io/spec/facets/{_SCHEMAS[schema]}/{schema}.json#/$defs/{schema}"
    )
    return {"_producer": PRODUCER, "_schemaURL": url, **content}


def identifier(fact: DatasetFacts) -> Json:
    name = fact.name
    if not identity.dialect_of(fact.instance) and fact.instance not in (identity.ASSETS, identity.FILES):
        name = name[len(fact.instance) + 1 :] or "/"
    # The two platforms that the naming convention spells otherwise.
    namespace = fact.instance.replace("athena://", "awsathena://").replace("databricks://", "unitycatalog://")
    return {"namespace": namespace, "name": name}


def described(fact: DatasetFacts, columns: list[ColumnLineage]) -> Json:
    description = fact.description
    notes = {note["name"].lower(): note for note in description.get("columns", ())}
    facets = {"datasetType": facet("DatasetTypeDatasetFacet", datasetType=fact.type.upper())}
    if columns:
        fields = [
            _given(
                name=each.name,
                type=each.type,
                description=notes.get(each.name.lower(), {}).get("description"),
            )
            for each in columns
        ]
        facets["schema"] = facet("SchemaDatasetFacet", fields=fields)
    if text := description.get("text"):
        facets["documentation"] = facet("DocumentationDatasetFacet", description=text)
    if owners := description.get("owners"):
        facets["ownership"] = facet("OwnershipDatasetFacet", owners=[{"name": owner} for owner in owners])
    tagged = [(None, description), *((note["name"], note) for note in notes.values())]
    if tags := [_tag(tag, column) for column, holder in tagged for tag in holder.get("tags", ())]:
        facets["tags"] = facet("TagsDatasetFacet", tags=tags)
    return facets


def lineage_facets(making: Making, names: dict[int, Json]) -> Json:
    """`names` has the datasets that the viewer may see."""
    inputs = sorted((names[each] | {"type": "DATASET"} for each in making.inputs if each in names), key=str)
    fields = {
        column: {"inputFields": sources}
        for column in sorted(filter(None, making.edges))
        if (sources := _input_fields(making.edges[column], names))
    }
    whole = _input_fields((edge for edge in making.edges[None] if edge[1] != "reference"), names)
    referenced = {source for source, relation, _ in making.edges[None] if relation == "reference"}
    references = sorted((names[key] | {"field": name} for key, name in referenced if key in names), key=str)
    reasons = dict(sorted(making.reasons.items()))
    facets = {
        "lineage": facet("LineageDatasetFacet", inputs=inputs),
        "lineal_columns": facet(
            "DatasetFacet", **_given(gap=making.gap, reasons=reasons, references=references)
        ),
    }
    if fields or whole:
        facets["columnLineage"] = facet("ColumnLineageDatasetFacet", fields=fields, dataset=whole)
    return facets


def _input_fields(edges: Iterable[tuple[Field, str, str]], names: dict[int, Json]) -> list[Json]:
    kinds: dict[Field, list[Json]] = defaultdict(list)
    for source, relation, subtype in sorted(edges):
        if source[0] in names:
            kinds[source].append(_transformation(relation, subtype))
    fields = (names[key] | {"field": name, "transformations": each} for (key, name), each in kinds.items())
    return sorted(fields, key=lambda each: (each["namespace"], each["name"], each["field"]))


def _transformation(relation: str, subtype: str) -> Json:
    return _given(
        type=relation.upper(),
        subtype=OPENLINEAGE_SUBTYPES.get(subtype, subtype).upper() or None,
        masking=subtype in OPENLINEAGE_SUBTYPES or None,
        description=COUNT if subtype == COUNT else None,
    )


def _tag(label: str, column: str | None) -> Json:
    key, _, value = label.partition(":")
    return _given(key=key, value=value or "true", field=column)


def _given(**content: Any) -> Json:
    return {name: value for name, value in content.items() if value is not None}

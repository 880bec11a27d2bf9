"""Reads OpenLineage datasets and their facets, as JSON has them. Standard library only, for use in tasks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from lineal.model import identity
from lineal.model.observation import (
    Column,
    ColumnMapping,
    ColumnNote,
    DatasetRef,
    DatasetReport,
    Description,
    Relation,
)

Json = Mapping[str, Any]


@dataclass
class DatasetFacts:
    inputs: list[DatasetRef] = field(default_factory=list)
    outputs: list[DatasetRef] = field(default_factory=list)
    mappings: list[ColumnMapping] = field(default_factory=list)
    reports: list[DatasetReport] = field(default_factory=list)


def read_datasets(inputs: Iterable[Json], outputs: Iterable[Json], run: str | None = None) -> DatasetFacts:
    """What one run's datasets say. `run` is the key on which schema changes are pinned."""
    inputs, outputs = list(inputs), list(outputs)
    # Column lineage names a dataset by its path even where a symlink gives it a table's name.
    refs = {(each["namespace"], each["name"]): dataset_ref(each) for each in (*inputs, *outputs)}
    facts = DatasetFacts(list(map(dataset_ref, inputs)), list(map(dataset_ref, outputs)))
    for dataset, ref in zip((*inputs, *outputs), (*facts.inputs, *facts.outputs), strict=True):
        report = _report(dataset, ref, run)
        if report.columns or report.description or report.rows_written is not None:
            facts.reports.append(report)
    for dataset, ref in zip(outputs, facts.outputs, strict=True):
        facts.mappings += _mappings(_facet(dataset, "columnLineage"), ref, refs)
    return facts


def dataset_ref(dataset: Json) -> DatasetRef:
    """The dataset's identity. One that is stored at a path but has a table's name goes by that name."""
    links = _facet(dataset, "symlinks").get("identifiers") or ()
    named = next((link for link in links if str(link.get("type")).upper() == "TABLE"), dataset)
    return identity.dataset_from_openlineage(named["namespace"], named["name"])


def _facet(dataset: Json, name: str, group: str = "facets") -> Json:
    facet = (dataset.get(group) or {}).get(name) or {}
    return {} if facet.get("_deleted") else facet


def _report(dataset: Json, ref: DatasetRef, run: str | None) -> DatasetReport:
    fields = _facet(dataset, "schema").get("fields") or ()
    # Airflow's operators put the statistics among the plain facets.
    statistics = _facet(dataset, "outputStatistics", "outputFacets") or _facet(dataset, "outputStatistics")
    return DatasetReport(
        ref,
        columns=[Column(each["name"], each.get("type") or None) for each in fields] or None,
        run=run,
        rows_written=statistics.get("rowCount"),
        description=_description(dataset, fields),
    )


def _description(dataset: Json, fields: Iterable[Json]) -> Description | None:
    notes = {
        each["name"]: ColumnNote(each["name"], each["description"])
        for each in fields
        if each.get("description")
    }
    description = Description(
        text=_facet(dataset, "documentation").get("description"),
        owners=[owner["name"] for owner in _facet(dataset, "ownership").get("owners") or ()],
    )
    for tag in _facet(dataset, "tags").get("tags") or ():
        label = tag["key"] if tag.get("value") in (None, "", "true") else f"{tag['key']}:{tag['value']}"
        column = tag.get("field")
        (notes.setdefault(column, ColumnNote(column)) if column else description).tags.append(label)
    description.columns = list(notes.values())
    return None if description == Description() else description


def _mappings(
    facet: Json, target: DatasetRef, refs: Mapping[tuple[str, str], DatasetRef]
) -> Iterator[ColumnMapping]:
    def edges(source: Json, column: str | None, default: Json) -> Iterator[ColumnMapping]:
        ref = refs.get((source["namespace"], source["name"])) or dataset_ref(source)
        for transformation in source.get("transformations") or [default]:
            is_direct = column is not None and str(transformation.get("type")).upper() != "INDIRECT"
            relation: Relation = "direct" if is_direct else "indirect"
            subtype = str(transformation.get("subtype") or "").lower() or None
            yield ColumnMapping(ref, source["field"], target, column, relation, subtype)

    for column, lineage in (facet.get("fields") or {}).items():
        deprecated_type = lineage.get("transformationType")
        default = {"subtype": {"IDENTITY": "identity", "MASKED": "transformation"}.get(deprecated_type)}
        for source in lineage.get("inputFields") or ():
            yield from edges(source, column, default)
    for source in facet.get("dataset") or ():
        yield from edges(source, None, {})

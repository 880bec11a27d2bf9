"""Reads OpenLineage datasets and their facets, as JSON has them. Standard library only, for use in tasks."""

import re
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
    OutputNote,
    Relation,
)
from lineal.model.reasons import NOT_MAPPED
from lineal.model.subtypes import COUNT, HASH, HASH_AGGREGATION
from lineal.sources import embedded

Json = Mapping[str, Any]

_GLUE = re.compile(r"arn:aws:glue:([^:]+):\d*")
_WAREHOUSE_FOLDER = re.compile(r"file:.*|hdfs://([^/:]*)[^/]*/.+")
_METASTORE_PORT = 9083
_DEPRECATED_TYPES = {"IDENTITY": "identity", "MASKED": HASH}


@dataclass
class DatasetFacts:
    inputs: list[DatasetRef] = field(default_factory=list)
    outputs: list[DatasetRef] = field(default_factory=list)
    mappings: list[ColumnMapping] = field(default_factory=list)
    reports: list[DatasetReport] = field(default_factory=list)
    notes: list[OutputNote] = field(default_factory=list)


def read_datasets(
    inputs: Iterable[Json], outputs: Iterable[Json], run: str | None = None, entries: Iterable[Json] = ()
) -> DatasetFacts:
    """What one run's datasets say, with the `entries` of its job's `lineage` facet.

    `run` is the key on which schema changes are pinned.
    """
    inputs = list(inputs)
    written = {_key(each): each for each in outputs if not is_dropped(each)}
    stated = {_key(entry): entry for entry in _datasets_among(entries)}
    written = {key: {"namespace": key[0], "name": key[1]} for key in stated} | written
    # Column lineage names a dataset by its path even where a symlink gives it a table's name.
    refs = _Refs({_key(each): dataset_ref(each) for each in (*inputs, *written.values())})
    facts = DatasetFacts([refs.of(each) for each in inputs], [refs[key] for key in written])
    for dataset in (*inputs, *written.values()):
        report = _report(dataset, refs.of(dataset), run)
        if report.columns or report.description or report.rows_written is not None:
            facts.reports.append(report)
    for key, dataset in written.items():
        _add_lineage(facts, dataset, stated.get(key) or facet(dataset, "lineage"), refs)
    return facts


def dataset_ref(dataset: Json) -> DatasetRef:
    """The dataset's identity. One that is stored at a path but has a table's name goes by that name."""
    ref = _named(*_key(dataset))
    links = facet(dataset, "symlinks").get("identifiers") or ()
    named = next((link for link in links if str(link.get("type")).upper() == "TABLE"), None)
    return _linked_table(*_key(named)) if named and not identity.dialect_of(ref.instance) else ref


def facet(holder: Json, name: str, group: str = "facets") -> Json:
    """A facet of a dataset, job or run. Empty if it is missing or deleted."""
    given = (holder.get(group) or {}).get(name) or {}
    return {} if given.get("_deleted") else given


def is_dropped(dataset: Json) -> bool:
    return facet(dataset, "lifecycleStateChange").get("lifecycleStateChange") == "DROP"


def description_of(dataset: Json) -> Description | None:
    notes = {
        each["name"]: ColumnNote(each["name"], each["description"])
        for each in facet(dataset, "schema").get("fields") or ()
        if each.get("description")
    }
    description = Description(
        type=(facet(dataset, "datasetType").get("datasetType") or "").lower() or None,
        text=facet(dataset, "documentation").get("description"),
        owners=[owner["name"] for owner in facet(dataset, "ownership").get("owners") or ()],
        properties={"lifecycle": "dropped"} if is_dropped(dataset) else {},
    )
    for tag in facet(dataset, "tags").get("tags") or ():
        is_flag = tag.get("value") in (None, "", "true", True)
        label, column = tag["key"] if is_flag else f"{tag['key']}:{tag['value']}", tag.get("field")
        (notes.setdefault(column, ColumnNote(column)) if column else description).tags.append(label)
    description.columns = list(notes.values())
    return None if description == Description() else description


class _Refs(dict[tuple[str, str], DatasetRef]):
    def __missing__(self, key: tuple[str, str]) -> DatasetRef:
        return self.setdefault(key, _named(*key))

    def of(self, dataset: Json) -> DatasetRef:
        return self[_key(dataset)]


def _named(namespace: str, name: str) -> DatasetRef:
    return embedded.completed(identity.dataset_from_openlineage(namespace, name))


def _key(dataset: Json) -> tuple[str, str]:
    return dataset["namespace"], dataset["name"]


def _datasets_among(nodes: Iterable[Json] | None) -> list[Json]:
    return [
        each
        for each in nodes or ()
        if each.get("type") != "JOB" and each.get("namespace") and each.get("name")
    ]


def _linked_table(namespace: str, name: str) -> DatasetRef:
    if glue := _GLUE.fullmatch(namespace):
        # Airflow and dbt reach Glue's tables through Athena.
        athena = identity.server_instance("athena", f"athena.{glue[1]}.amazonaws.com")
        return identity.table(athena, "awsdatacatalog", *re.split("[/.]", name.removeprefix("table/")))
    if folder := _WAREHOUSE_FOLDER.fullmatch(namespace):
        # Where Spark does not know the metastore, it gives the warehouse's folder.
        namespace = identity.server_instance("hive", folder[1], _METASTORE_PORT)
    return _named(namespace, name)


def _column(ref: DatasetRef, name: str) -> str:
    """Producers give Snowflake's columns as they were typed, in lower case."""
    return name.upper() if ref.quoted is not None else name


def _report(dataset: Json, ref: DatasetRef, run: str | None) -> DatasetReport:
    fields = facet(dataset, "schema").get("fields") or ()
    # Airflow's operators put the statistics among the plain facets.
    statistics = facet(dataset, "outputStatistics", "outputFacets") or facet(dataset, "outputStatistics")
    rows = statistics.get("rowCount")
    return DatasetReport(
        ref,
        columns=[Column(_column(ref, each["name"]), each.get("type") or None) for each in fields] or None,
        run=run,
        rows_written=rows if rows is not None and rows >= 0 else None,
        description=description_of(dataset),
    )


def _add_lineage(facts: DatasetFacts, dataset: Json, stated: Json, refs: _Refs) -> None:
    target, exported = refs.of(dataset), facet(dataset, "lineal_columns")
    names = [each["name"] for each in facet(dataset, "schema").get("fields") or ()]
    note = OutputNote(target, gap=exported.get("gap"))
    if stated.get("inputs") is not None:
        note.inputs = list(dict.fromkeys(map(refs.of, _datasets_among(stated["inputs"]))))
    sources, whole = _field_sources(facet(dataset, "columnLineage"), stated)
    if previous := facet(dataset, "lifecycleStateChange").get("previousIdentifier"):
        facts.inputs.append(refs.of(previous))
        same = [{"subtype": "identity"}]
        sources = {name: [{**previous, "field": name, "transformations": same}] for name in names}
    for column, its_sources in sources.items():
        facts.mappings += _mappings(its_sources, target, _column(target, column), refs)
    facts.mappings += _mappings(whole, target, None, refs)
    facts.mappings += [
        ColumnMapping(refs.of(each), each["field"], target, None, "reference")
        for each in exported.get("references") or ()
    ]
    if exported:
        note.reasons = dict(exported.get("reasons") or {})
    elif sources:
        mapped = {name.lower() for name, its_sources in sources.items() if its_sources}
        unmapped = (name for name in (*names, *sources) if name.lower() not in mapped)
        note.reasons = {_column(target, name): NOT_MAPPED for name in unmapped}
    if note != OutputNote(target):
        facts.notes.append(note)


def _field_sources(column_lineage: Json, stated: Json) -> tuple[Mapping[str, list[Any]], list[Json]]:
    """The input fields of each column, and those that bear on the whole dataset."""
    sources = {
        column: [each for each in _datasets_among(entry.get("inputs")) if each.get("field")]
        for column, entry in (stated.get("fields") or {}).items()
    }
    for column, lineage in (column_lineage.get("fields") or {}).items():
        default = [{"subtype": _DEPRECATED_TYPES.get(lineage.get("transformationType"))}]
        sources[column] = [
            each if each.get("transformations") else {**each, "transformations": default}
            for each in lineage.get("inputFields") or ()
        ]
    whole = [each for each in _datasets_among(stated.get("inputs")) if each.get("field")]
    return sources, [*whole, *(column_lineage.get("dataset") or ())]


def _mappings(
    sources: Iterable[Json], target: DatasetRef, column: str | None, refs: _Refs
) -> Iterator[ColumnMapping]:
    for source in sources:
        ref = refs.of(source)
        for transformation in source.get("transformations") or [{}]:
            is_direct = column is not None and str(transformation.get("type")).upper() != "INDIRECT"
            relation: Relation = "direct" if is_direct else "indirect"
            subtype = str(transformation.get("subtype") or "").lower() or None
            if is_direct and transformation.get("masking") is True:
                is_count = transformation.get("description") == COUNT
                subtype = HASH if subtype != "aggregation" else COUNT if is_count else HASH_AGGREGATION
            yield ColumnMapping(ref, _column(ref, source["field"]), target, column, relation, subtype)

"""The parts of an OpenLineage event that Lineal reads.

Checking an event against these drops everything else, which is how error messages, environment variables,
connection URIs, query plans and the descriptions of transformations are kept out of the inbox and the store.
"""

import re
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from typing import Annotated, Any, Literal, Required

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints
from typing_extensions import TypedDict

from lineal.model import identity

_LOGIN = re.compile(r"(?<=://)[^/@]*:.*@|^[^/@]*[/:][^/@]+@")
_PARAMETERS = re.compile(r"[?;][^/=]*=.*", re.S)
_LATEST_TIME = datetime(3000, 1, 1, tzinfo=UTC)


@lru_cache(maxsize=1024)
def _plain_namespace(namespace: str) -> str:
    plain = _PARAMETERS.sub("", _LOGIN.sub("", namespace.removeprefix("jdbc:")))
    try:
        identity.instance_from_url(plain)
    except ValueError:
        raise ValueError("its host or port cannot be read") from None
    return plain


def _plain_name(name: str) -> str:
    name = _LOGIN.sub("", name) if "://" in name else name
    return re.sub(r"\?[^/=]*=.*", "", name) if "?" in name else name


def _named(dataset: Any) -> Any:
    """People write `warehouse.orders` by hand, alone or as a name with no namespace."""
    given = {"name": dataset} if isinstance(dataset, str) else dataset
    if not isinstance(given, dict) or given.get("namespace") or not isinstance(given.get("name"), str):
        return given
    namespace, name = identity.openlineage_name(given["name"]) if given["name"] else (identity.ASSETS, "")
    return given | {"namespace": namespace, "name": name}


def _seconds(moment: datetime) -> float:
    moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    if moment > _LATEST_TIME:
        raise ValueError("it is too far in the future")
    return moment.timestamp()


def _digest(text: str) -> str:
    # The CLI checks an event before it sends it, and the server checks it again.
    if re.fullmatch("[0-9a-f]{16}", text):
        return text
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


# PostgreSQL refuses a NUL, and cannot index a much longer name.
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Name = Annotated[Text, StringConstraints(min_length=1, max_length=2000)]
Namespace = Annotated[Name, AfterValidator(_plain_namespace)]
DatasetName = Annotated[Name, AfterValidator(_plain_name)]
Count = Annotated[int, Field(gt=-(2**63), lt=2**63)]
Index = Annotated[int, Field(gt=-(2**31), lt=2**31)]
EventType = Annotated[
    Literal["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"],
    BeforeValidator(lambda given: given.strip().upper() if isinstance(given, str) else given),
]


class Facet(TypedDict, total=False):
    _deleted: bool | None


class Identifier(TypedDict, total=False):
    namespace: Required[Namespace]
    name: Required[DatasetName]
    type: Text | None


class Transformation(TypedDict, total=False):
    type: Text | None
    subtype: Annotated[Text, StringConstraints(max_length=100)] | None
    masking: bool | None
    # Other descriptions may quote literals. This one tells a count from an aggregate of hashes.
    description: Annotated[object, AfterValidator(lambda text: text if text == "count" else None)]


class InputField(Identifier, total=False):
    field: Required[Name]
    transformations: list[Transformation] | None


class FieldLineage(TypedDict, total=False):
    inputFields: list[Annotated[InputField, BeforeValidator(_named)]] | None
    transformationType: Annotated[str, AfterValidator(lambda kind: kind if kind.isalpha() else "")] | None


class ColumnLineage(Facet, total=False):
    fields: dict[Name, FieldLineage] | None
    dataset: list[InputField] | None


class LineageNode(TypedDict, total=False):
    """The `lineage` facet of a dataset, an entry of a job's, or one of their inputs."""

    type: Text | None
    namespace: Namespace | None
    name: DatasetName | None
    field: Name | None
    transformations: list[Transformation] | None
    inputs: "list[LineageNode] | None"
    fields: "dict[Name, LineageNode] | None"
    entries: "list[LineageNode] | None"


class SchemaField(TypedDict, total=False):
    name: Required[Name]
    type: Text | None
    description: Text | None


class Schema(Facet, total=False):
    fields: list[SchemaField] | None


class Symlinks(Facet, total=False):
    identifiers: list[Identifier] | None


class Owner(TypedDict):
    name: Text


class Ownership(Facet, total=False):
    owners: list[Owner] | None


class Tag(TypedDict, total=False):
    key: Required[Text]
    value: Text | bool | int | None
    field: Text | None


class Tags(Facet, total=False):
    tags: list[Tag] | None


class Documentation(Facet, total=False):
    description: Text | None


class DatasetType(Facet, total=False):
    datasetType: Text | None


class Lifecycle(Facet, total=False):
    lifecycleStateChange: Text | None
    previousIdentifier: Identifier | None


class Statistics(Facet, total=False):
    rowCount: Count | None


class DbtConfig(TypedDict, total=False):
    materialized: Text | None


class DbtModel(Facet, total=False):
    config: DbtConfig | None


class Exported(Facet, total=False):
    """What Lineal's own export says beyond the standard facets."""

    gap: Text | None
    reasons: dict[Name, Text] | None
    references: list[InputField] | None


class DatasetFacets(TypedDict, total=False):
    schema: Schema | None
    columnLineage: ColumnLineage | None
    lineage: LineageNode | None
    symlinks: Symlinks | None
    ownership: Ownership | None
    tags: Tags | None
    documentation: Documentation | None
    datasetType: DatasetType | None
    lifecycleStateChange: Lifecycle | None
    outputStatistics: Statistics | None
    dbt_model: DbtModel | None
    lineal_columns: Exported | None


class DatasetFields(Identifier, total=False):
    facets: DatasetFacets | None
    outputFacets: DatasetFacets | None


Dataset = Annotated[DatasetFields, BeforeValidator(_named)]


class JobType(Facet, total=False):
    integration: Text | None
    jobType: Text | None
    processingType: Text | None


class Sql(Facet, total=False):
    query: Text | None
    dialect: Text | None


class SourceCode(Facet, total=False):
    sourceCode: Annotated[str, AfterValidator(_digest)] | None


class SourceCodeLocation(Facet, total=False):
    version: Text | None
    path: DatasetName | Literal[""] | None


class DbtNode(Facet, total=False):
    unique_id: Name | None
    database: Text | None
    schema: Text | None
    original_file_path: Text | None


class JobFacets(TypedDict, total=False):
    jobType: JobType | None
    sql: Sql | None
    sourceCode: SourceCode | None
    sourceCodeLocation: SourceCodeLocation | None
    ownership: Ownership | None
    lineage: LineageNode | None
    dbt_node: DbtNode | None


class JobFields(TypedDict, total=False):
    namespace: Annotated[Text, AfterValidator(_plain_name)] | None
    name: Required[DatasetName]
    facets: JobFacets | None


Job = Annotated[JobFields, BeforeValidator(lambda job: {"name": job} if isinstance(job, str) else job)]


class RunId(TypedDict, total=False):
    runId: Name | None


class Parent(TypedDict):
    run: RunId
    job: Job


class AirflowPart(TypedDict, total=False):
    """The DAG, its run, the task or its try."""

    dag_id: Name | None
    task_id: Name | None
    run_id: Name | None
    try_number: Index | None
    map_index: Index | None
    operator_class: Text | None


class Airflow(TypedDict, total=False):
    dag: AirflowPart | None
    dagRun: AirflowPart | None
    task: AirflowPart | None
    taskInstance: AirflowPart | None


class DbtRun(TypedDict, total=False):
    invocation_id: Name | None
    project_name: Name | None


class RunFacets(TypedDict, total=False):
    parent: Parent | None
    airflow: Airflow | None
    dbt_run: DbtRun | None


class Run(RunId, total=False):
    facets: RunFacets | None


class EventFields(TypedDict, total=False):
    eventType: EventType | None
    eventTime: Annotated[datetime, AfterValidator(_seconds)] | None
    run: Run | None
    job: Job | None
    inputs: list[Dataset] | None
    outputs: list[Dataset] | None
    dataset: Dataset | None

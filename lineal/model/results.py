"""What analyses answer. The CLI, the API and the UI share these models."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Change = Literal["added", "removed", "renamed", "retyped"]
EdgeKind = Literal["direct", "indirect", "reference", "table"]
"""`table`: data moves between the datasets, but the edge says nothing about columns."""


class Result(BaseModel):
    model_config = ConfigDict(
        populate_by_name=True, defer_build=True, json_schema_serialization_defaults_required=True
    )


class Node(Result):
    id: str
    name: str
    type: str
    """table, view, file, column, dashboard, ...; `restricted` for a step that the user may not see."""
    hops: int
    side: Literal["start", "upstream", "downstream"]
    label: str
    """The last part of the name."""
    dataset_id: str | None = None
    """For a column, its dataset."""
    platform: str | None = None
    gap: str | None = None
    """Why the lineage of this node is incomplete."""


class Edge(Result):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    source_id: str
    target_id: str
    kind: EdgeKind
    jobs: list[str] = []


class Trace(Result):
    nodes: list[Node]
    edges: list[Edge]
    truncated: bool


class RunSummary(Result):
    name: str
    state: str
    started_at: datetime | None
    ended_at: datetime | None
    dag_id: str | None
    """With the next four: the Airflow task try that this run is, or that launched it."""
    task_id: str | None
    dag_run_id: str | None
    try_number: int | None
    map_index: int | None
    dag_version: str | None
    commit: str | None
    error: str | None
    failures: int | None
    manual: bool
    rows_written: int | None = None


class GraphNode(Node):
    """Those on the `start` side are the dataset asked about, or those that the DAG or task uses."""

    written_by_dag: bool = False
    from_code: bool = False
    """How it is made was read from code that Lineal has not seen run."""
    dag_ids: list[str] = []
    """The DAGs that write it."""
    last_state: str | None = None
    drift: int = 0
    """Recent schema changes that were not reverted."""
    breaking_drift: bool = False
    """One of them removed, renamed or retyped a column."""
    inputs: int = 0
    outputs: int = 0
    """With `inputs`: how many other datasets lie one hop away, whether or not this graph has them."""


class Graph(Result):
    nodes: list[GraphNode]
    edges: list[Edge]
    truncated: bool
    """A limit of size, not the hops asked for, left datasets out."""


class TaskGap(Result):
    task_id: str
    reason: str


class DagGraph(Graph):
    dag_id: str
    environment: str
    has_runs: bool
    basis: Literal["runs", "code", "both"] | None
    """Where the DAG's own lineage comes from; None if it has none."""
    tasks_from_code: list[str]
    """The tasks with lineage that no run has shown yet."""
    gaps: list[TaskGap]


class Consumer(Result):
    id: str
    name: str
    type: str
    hops: int
    columns: list[str]
    certain: bool
    """False when only table lineage leads here, so that it may or may not use the column."""


class DriftEvent(Result):
    dataset: str
    column: str
    """The column's name after the change, or its last name if it was removed."""
    change: Change
    before: str | None
    """With `after`: the names for a rename, else the types."""
    after: str | None
    at: datetime
    job: str | None
    run: str | None
    commit: str | None
    dataset_id: str
    dag_id: str | None
    task_id: str | None
    dag_run_id: str | None
    reverts: datetime | None = None
    """When the change that this one undoes showed."""
    reverted_at: datetime | None = None
    downstream: list[Consumer] = []
    downstream_truncated: bool = False


class ColumnSource(Result):
    dataset_id: str | None
    dataset: str
    column: str
    subtype: str | None


class ColumnDetail(Result):
    id: str
    name: str
    type: str | None
    description: str | None
    inherited_from: str | None = None
    """The full name of the column upstream at which the description was written."""
    tags: list[str]
    """Its own, then `inherited_tags`."""
    inherited_tags: list[str] = []
    """Tags of personal data that reach it from upstream."""
    terms: list[str] = []
    """From the glossary."""
    direct: list[ColumnSource]
    expression: str | None
    reason: str | None


class SchemaColumn(Result):
    name: str
    type: str | None


class SchemaVersion(Result):
    since: datetime
    columns: list[SchemaColumn]
    job: str | None
    run: str | None
    commit: str | None
    changes: list[DriftEvent]


class CodeView(Result):
    language: str
    text: str | None
    """None for Python tasks, whose source stays in Airflow: see `path` and the lines."""
    path: str | None
    first_line: int | None
    last_line: int | None


class JobDetail(Result):
    name: str
    kind: str
    operator: str | None
    scope: str
    """The DAG or dbt project."""
    dag_id: str | None
    """With `task_id`: the task that this job is, or that last launched it."""
    task_id: str | None
    schedule: str | None
    owners: list[str]
    code: CodeView | None
    statements: list[str]
    """The SQL that ran, with its string literals masked."""
    from_run: bool
    """False when the lineage was read from code that Lineal has not seen run."""
    runs: list[RunSummary]
    """The latest few, newest first."""


class Check(Result):
    """A data test or freshness check."""

    name: str
    kind: str
    column: str | None
    last_run: RunSummary | None


class DatasetDetail(Result):
    id: str
    name: str
    label: str
    type: str
    platform: str
    instance: str
    description: str | None
    owners: list[str]
    contacts: list[str]
    """Where to write to the owners that are teams."""
    tags: list[str]
    url: str | None
    properties: dict[str, str]
    loaded_at: datetime | None
    gap: str | None
    columns: list[ColumnDetail]
    schema_history: list[SchemaVersion]
    """Newest first."""
    writers: list[JobDetail]
    restricted_writers: bool
    checks: list[Check]


class ExportedColumn(Result):
    name: str
    type: str | None
    direct: list[str]
    reason: str | None


class ExportedDataset(Result):
    name: str
    type: str
    instance: str
    owners: list[str]
    inputs: list[str]
    columns: list[ExportedColumn]


class Export(Result):
    datasets: list[ExportedDataset]

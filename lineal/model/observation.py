"""What a source saw: the one format that enters the store.

These are plain dataclasses so that tasks and dbt can build them without pydantic; ingest validates the
same classes. Times are seconds since the epoch. Unknown fields are ignored.
"""

import os
from dataclasses import dataclass, field
from typing import Literal

from lineal.model.declared import Declarations

FORMAT_VERSION = 1

RunState = Literal["running", "deferred", "success", "warning", "failed", "skipped", "upstream_failed"]
PASSING_STATES = ("running", "deferred")
Relation = Literal["direct", "indirect", "reference"]
Evidence = Literal["complete", "partial", "intended"]
"""How far a report's lineage can be trusted.

- complete: all that this version of the code does. It closes the claims of other versions.
- partial: this happened, but perhaps more would have. It closes nothing.
- intended: this was meant to happen. It shows only until the job has better evidence.
"""


def is_second_hand(source: str) -> bool:
    """Whether the source gives a program's view of tables, where the others read the catalog."""
    return source.partition("/")[0] in ("openlineage", "python", "sql")


@dataclass(frozen=True)
class DatasetRef:
    """A table, file or other asset. Build one with the functions of `lineal.model.identity`."""

    instance: str
    parts: tuple[str, ...]
    """Database, schema and table, as far as the platform has them; or one path or name."""
    quoted: tuple[bool, ...] | None = None
    """Which parts are spelled exactly. The others fold as unquoted SQL does. None: all are exact."""


@dataclass
class Column:
    name: str
    type: str | None = None
    ordinal: int | None = None
    """The catalog's own number for the column. Holes in it tell a drop and an add from a rename."""


@dataclass
class ColumnNote:
    """What people wrote about a column. It may name one that does not exist."""

    name: str
    description: str | None = None
    tags: list[str] = field(default_factory=list)


@dataclass
class ForeignKey:
    """A relationship between tables. No data flows along it."""

    columns: list[str]
    target: DatasetRef
    target_columns: list[str]


@dataclass
class ColumnProfile:
    name: str
    null_share: float | None = None
    distinct: int | None = None
    quantiles: list[float] | None = None
    """At 0.1, 0.5 and 0.9, for a number."""


@dataclass
class Description:
    """What people wrote about a dataset. A scope's latest description replaces its earlier one."""

    type: str | None = None
    """table, view, file, dashboard, notebook, ml_model, application, ..."""
    text: str | None = None
    owners: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    columns: list[ColumnNote] = field(default_factory=list)
    url: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    """Short facts to show as they are, such as the materialisation or the loader."""
    primary_key: list[str] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    contract: list[Column] = field(default_factory=list)
    """The columns that it promises, as in an enforced dbt contract."""


@dataclass
class DatasetReport:
    ref: DatasetRef
    columns: list[Column] | None = None
    """All columns in order, as the database has them. None when they were not read."""
    at: float | None = None
    """When it was measured, if not at the observation's time."""
    run: str | None = None
    """Key of the run, in this observation, on which a change is pinned."""
    rows_written: int | None = None
    row_count: int | None = None
    """The size of the whole table."""
    profiles: list[ColumnProfile] = field(default_factory=list)
    loaded_at: float | None = None
    """Time of the newest row, from a freshness check."""
    description: Description | None = None
    candidate: bool = False
    """Looked up only because a word in the SQL matched. Dropped unless the lineage touches it."""


@dataclass
class Statement:
    """SQL text, of one statement or several, with the session that it ran in."""

    sql: str
    instance: str
    database: str | None = None
    search_path: list[str] = field(default_factory=list)
    """Schemas in which bare names are looked up, spelled exactly. Tables are created in the first."""
    attached: dict[str, DatasetRef] = field(default_factory=dict)
    """Databases of other instances, by the alias that they have in this session."""
    target: DatasetRef | None = None
    """Where the result of the last query went, when the SQL does not say. It may be another instance."""
    target_mode: Literal["create", "insert_by_name", "insert_by_position"] = "create"
    target_columns: list[str] | None = None
    """With `insert_by_position`: the columns filled, if not all of the target's in order."""
    inputs: list[DatasetRef] = field(default_factory=list)
    """Tables that the source knows to be read, used if the SQL cannot be resolved."""
    variant: str | None = None
    """Names one of the job's alternative forms, so that a newer text of that form replaces the older."""
    working_dir: str | None = None
    """Where relative paths of files start, if the database runs in the job's own process."""
    rows: int | None = None
    """Rows affected, as the driver gave them. Ignored unless the last statement writes."""


@dataclass
class ColumnMapping:
    """A column edge that the source knows without SQL."""

    source: DatasetRef
    source_column: str
    target: DatasetRef
    target_column: str | None
    """None when the source column bears on the target as a whole."""
    relation: Relation = "direct"
    subtype: str | None = None
    """OpenLineage's subtype in lower case: identity, transformation, aggregation, join, filter, ..."""
    expression: str | None = None
    """Stored as it is, so it must hold no secret."""


@dataclass
class OutputNote:
    """What a source without SQL knows of one output, beyond its column mappings."""

    ref: DatasetRef
    inputs: list[DatasetRef] | None = None
    """The inputs that feed it, if the source can tell them from the job's others."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a column has no direct source, or not all of them."""
    gap: str | None = None


@dataclass
class Lineage:
    """What a job read and wrote.

    Outputs that no SQL or mapping explains are fed, at table level, by `inputs` and by the tables that
    the job's queries read.
    """

    evidence: Evidence
    statements: list[Statement] = field(default_factory=list)
    inputs: list[DatasetRef] = field(default_factory=list)
    outputs: list[DatasetRef] = field(default_factory=list)
    mappings: list[ColumnMapping] = field(default_factory=list)
    reason: str | None = None
    """Why `outputs` have no column lineage, such as "Python model" or "not compiled"."""
    gap: str | None = None
    """Why the report may be missing reads or writes, such as a collector's cap."""
    notes: list[OutputNote] = field(default_factory=list)
    second_hand: bool = False
    """Told by another tool. It shows only while the job has no lineage that Lineal saw for itself."""
    at: float | None = None
    """When it held, if neither at the end of the run nor at the observation's time."""


@dataclass
class Code:
    digest: str
    """Changes when the template, its macros or the callable are edited, never with rendered values."""
    language: str
    text: str | None = None
    path: str | None = None
    """Relative to the project or DAG bundle."""
    first_line: int | None = None
    last_line: int | None = None
    shown_as_written: bool = False
    """True for a dbt model's source. Other SQL has its string literals masked; other text is dropped."""


@dataclass
class TaskTry:
    """A try of an Airflow task."""

    dag_id: str
    task_id: str
    run_id: str
    try_number: int | None = None
    map_index: int | None = None

    @classmethod
    def from_environment(cls) -> "TaskTry | None":
        """The try that started this process, if one did."""
        dag_id, task_id, run_id, try_number, map_index = (
            os.environ.get(f"AIRFLOW_CTX_{name}", "")
            for name in ("DAG_ID", "TASK_ID", "DAG_RUN_ID", "TRY_NUMBER", "MAP_INDEX")
        )
        # Airflow's -1, for a task that is not mapped, is no decimal.
        numbers = (int(text) if text.isdecimal() else None for text in (try_number, map_index))
        return cls(dag_id, task_id, run_id, *numbers) if dag_id and task_id and run_id else None

    def relayed_key(self) -> str:
        """The key of this try's run where another tool reports it, which lacks Airflow's id for it."""
        return f"try:{self.task_id}:{self.run_id}:{self.try_number}:{self.map_index}"


@dataclass
class Run:
    """One execution. Reports with the same key merge: a final state beats a passing one, then the latest."""

    key: str
    state: RunState
    name: str
    """What people call it: the DAG run's id, or dbt's invocation id."""
    started_at: float | None = None
    ended_at: float | None = None
    task: TaskTry | None = None
    """The task try that this run is, or that launched it."""
    dag_version: str | None = None
    commit: str | None = None
    error: str | None = None
    """The kind of error alone. Messages quote rows and secrets, and stay in the pipeline's own log."""
    failures: int | None = None
    """Rows that failed a data test."""
    manual: bool = False
    """A person set the state."""
    executed: bool = True
    """False where no process ran, so that no lineage is owed: an empty operator, a skipped task."""


@dataclass
class JobReport:
    """A job, unique by `key` in its scope. Fields left as None keep what other reports said."""

    key: str
    name: str
    kind: str
    """task, model, seed, snapshot, test, freshness, exposure, invocation, ..."""
    operator: str | None = None
    owners: list[str] | None = None
    schedule: str | None = None
    code: Code | None = None
    run: Run | None = None
    lineage: Lineage | None = None
    """None says nothing about lineage; an empty one says that the job touched no data."""
    subject: DatasetRef | None = None
    """The dataset that a test or freshness check is about."""
    subject_column: str | None = None


@dataclass
class Scope:
    """The set of jobs that a source speaks for: a DAG, or a dbt project on one target."""

    key: str
    name: str
    dag_id: str | None = None
    family: str | None = None
    """Scopes of one family are targets of one project, and are sorted into environments together."""
    target: str | None = None
    """The target's name, such as `prod` or `dev`."""
    replaces: str | None = None
    """The key that this scope had, if it was reported before its server was known."""
    members: list[str] | None = None
    """Keys of all the scope's jobs; any other retires. None when the source saw only a part."""


@dataclass
class Observation:
    source: str
    at: float
    """When the source saw this. The same facts at the same time are the same observation."""
    scope: Scope
    jobs: list[JobReport] = field(default_factory=list)
    """In dependency order, where the source knows one."""
    datasets: list[DatasetReport] = field(default_factory=list)
    declarations: Declarations | None = None
    """Replaces all that the scope declared before."""
    environment: str | None = None
    version: int = FORMAT_VERSION

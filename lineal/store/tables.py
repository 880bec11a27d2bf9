"""The store's tables. Times are seconds since the epoch; `Json` columns hold JSON text.

Facts (runs, sightings, listings, measurements) only accumulate. `spans` and `schema_versions` are folded
from them in time order, which is why the order of arrival does not matter.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text

REVISION = "0001"
"""The latest migration. Knowing it here spares importing Alembic when the store is current."""

metadata = MetaData()
Json = Text
Id = BigInteger().with_variant(Integer, "sqlite")
# Range scans over names need byte order.
SortKey = Text().with_variant(Text(collation="C"), "postgresql")


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True, autoincrement=False)


def _key(name: str, kind: Any = Id) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(name: str, kind: Any = Id) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _links(name: str, *items: Any) -> Table:
    return Table(name, metadata, *items, sqlite_with_rowid=False)


store_facts = _links("store_facts", _key("name", Text), _required("value", Text))

datasets = Table(
    "datasets",
    metadata,
    _id(),
    _required("instance", Text),
    _required("name", Text),
    _required("label", Text),
    # The name in lower case and backwards, so that an index finds any ending.
    _required("ending", SortKey),
    Index("datasets_by_ending", "ending"),
)

columns = Table(
    "columns",
    metadata,
    _id(),
    _required("dataset_id"),
    _required("name", Text),
    _required("folded", SortKey),
    Index("columns_by_name", "folded"),
    Index("columns_by_dataset", "dataset_id"),
)

scopes = Table(
    "scopes",
    metadata,
    _id(),
    _required("name", Text),
    _required("source", Text),
    _required("environment", Text),
    _required("orchestrated", Boolean),
    Column("declared_environment", Text),
    Column("dag_id", Text, index=True),
    Column("family", Text),
    Column("target", Text),
    # Descriptions older than this were left out of the scope's latest whole report.
    _required("described_at", Double),
)

member_sets = Table("member_sets", metadata, _id(), _required("job_ids", Json))
listings = _links("listings", _key("scope_id"), _key("at", Double), _key("member_set_id"))

descriptions = Table(
    "descriptions",
    metadata,
    _key("dataset_id"),
    _key("scope_id"),
    _required("at", Double),
    _required("content", Json),
    Index("descriptions_by_scope", "scope_id"),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    _required("scope_id"),
    _required("key", Text),
    _required("name", Text),
    _required("kind", Text),
    _required("reported_at", Double),
    Column("operator", Text),
    Column("owners", Json),
    Column("schedule", Text),
    Column("subject_id", Id, index=True),
    Column("subject_column", Text),
    Index("jobs_by_scope", "scope_id"),
)

timelines = Table(
    "timelines",
    metadata,
    _id(),
    _required("state", Json),
    _required("retired", Boolean),
    comment="Where the fold of a job's sightings stands. The id is the job's.",
)

codes = Table(
    "codes",
    metadata,
    _id(),
    _required("language", Text),
    Column("text", Text),
    Column("path", Text),
    Column("first_line", Integer),
    Column("last_line", Integer),
)

runs = Table(
    "runs",
    metadata,
    _id(),
    _required("job_id"),
    _required("name", Text),
    _required("state", Text),
    _required("at", Double),
    _required("reported_at", Double),
    _required("manual", Boolean),
    _required("executed", Boolean),
    _required("sent_lineage", Boolean),
    Column("gap", Text),
    Column("started_at", Double),
    Column("ended_at", Double),
    Column("dag_id", Text),
    Column("task_id", Text),
    Column("dag_run_id", Text),
    Column("try_number", Integer),
    Column("map_index", Integer),
    Column("dag_version", Text),
    Column("code_id", Id),
    Column("commit", Text),
    Column("error", Text),
    Column("failures", BigInteger),
    Index("runs_by_job", "job_id", "at"),
)

launches = _links(
    "launches",
    _key("job_id"),
    _key("dag_id", Text),
    _key("task_id", Text),
    Index("launches_by_dag", "dag_id"),
)

sightings = _links(
    "sightings",
    _key("job_id"),
    _key("at", Double),
    _key("reading_id"),
    _key("evidence", Text),
    _required("from_run", Boolean),
)

readings = Table(
    "readings",
    metadata,
    _id(),
    _required("job_id"),
    _required("code_id"),
    _required("slots", Json),
    _required("lookups", Json),
    # With literals masked; kept to be read again when a schema arrives late.
    _required("lineage", Json),
    comment="The claims that one report of a job's lineage resolved to.",
)

last_readings = Table(
    "last_readings",
    metadata,
    _id(),
    _required("report_digest"),
    _required("summary", Json),
    comment="Spares resolving a job's SQL again. The id is the job's.",
)

borrowings = _links(
    "borrowings",
    _key("dataset_id"),
    _key("reading_id"),
    Index("borrowings_by_reading", "reading_id"),
)
"""Schemas that a reading took from the store, or missed there, as its observation did not bring them."""

claims = Table(
    "claims",
    metadata,
    _id(),
    _required("output_id"),
    _required("code_id"),
    Column("output_type", Text),
    Column("gap", Text),
    # The output's column names, where the claim settles them all.
    Column("defines", Json),
    _required("replaces_schema", Boolean),
    Index("claims_by_output", "output_id"),
)

spans = _links(
    "spans",
    _key("claim_id"),
    _key("valid_from", Double),
    Column("valid_to", Double),
    _required("job_id"),
    _required("reading_id"),
    _required("environment", Text),
    # run, code or intended
    _required("basis", Text),
    Index("spans_by_job", "job_id"),
)

dataset_edges = _links(
    "dataset_edges",
    _key("claim_id"),
    _key("source_id"),
    _required("target_id"),
    # Column edges do not tell all that flows here.
    _required("opaque", Boolean),
    Index("dataset_edges_by_source", "source_id"),
    Index("dataset_edges_by_target", "target_id"),
)

column_edges = _links(
    "column_edges",
    # A column; or a dataset, for what bears on it as a whole; or nothing, for a job that only reads.
    _key("target_id"),
    _key("claim_id"),
    _key("source_id"),
    _key("relation", Text),
    _key("subtype", Text),
    Index("column_edges_by_source", "source_id"),
)

claim_columns = Table(
    "claim_columns",
    metadata,
    _key("column_id"),
    _key("claim_id"),
    _required("position", Integer),
    Column("expression", Text),
    Column("reason", Text),
    Index("claim_columns_by_claim", "claim_id"),
    sqlite_with_rowid=False,
)

schemas = Table("schemas", metadata, _id(), _required("columns", Json))

measurements = _links(
    "measurements",
    _key("dataset_id"),
    _key("at", Double),
    _key("run_id"),
    _required("schema_id"),
    Column("rows_written", BigInteger),
    Column("loaded_at", Double),
)

schema_versions = Table(
    "schema_versions",
    metadata,
    _key("dataset_id"),
    _key("since", Double),
    _required("last_seen", Double),
    _required("run_id"),
    _required("schema_id"),
    _required("columns", Json),
)

"""The store's tables. Times are seconds since the epoch; `Json` columns hold JSON text.

Facts (runs, sightings, listings, measurements) only accumulate. `spans` and `schema_versions` are folded
from them in time order, which is why the order of arrival does not matter.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    event,
    text,
)

from lineal.store.stamps import create_triggers

REVISION = "0002"
"""The latest migration. Knowing it here spares importing Alembic when the store is current."""

metadata = MetaData()
event.listen(metadata, "after_create", lambda _, connection, **__: create_triggers(connection))
Json = Text
Id = BigInteger().with_variant(Integer, "sqlite")
# Range scans over names need byte order.
SortKey = Text().with_variant(Text(collation="C"), "postgresql")


def id_column() -> Column[int]:
    return Column("id", Id, primary_key=True, autoincrement=False)


def key_column(name: str, kind: Any = Id) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def required(name: str, kind: Any = Id) -> Column[Any]:
    return Column(name, kind, nullable=False)


def link_table(name: str, *items: Any) -> Table:
    return Table(name, metadata, *items, sqlite_with_rowid=False)


store_facts = link_table("store_facts", key_column("name", Text), required("value", Text))

datasets = Table(
    "datasets",
    metadata,
    id_column(),
    required("instance", Text),
    required("name", Text),
    required("label", Text),
    # The name in lower case and backwards, so that an index finds any ending.
    required("ending", SortKey),
    Index("datasets_by_ending", "ending"),
)

columns = Table(
    "columns",
    metadata,
    id_column(),
    required("dataset_id"),
    required("name", Text),
    required("folded", SortKey),
    Index("columns_by_name", "folded"),
    Index("columns_by_dataset", "dataset_id"),
)

scopes = Table(
    "scopes",
    metadata,
    id_column(),
    required("name", Text),
    required("source", Text),
    required("environment", Text),
    required("orchestrated", Boolean),
    Column("declared_environment", Text),
    Column("dag_id", Text, index=True),
    Column("family", Text),
    Column("target", Text),
    Column("replaces_id", Id),
    # Descriptions older than this were left out of the scope's latest whole report.
    required("described_at", Double),
)

member_sets = Table("member_sets", metadata, id_column(), required("job_ids", Json))
listings = link_table(
    "listings", key_column("scope_id"), key_column("at", Double), key_column("member_set_id")
)

descriptions = Table(
    "descriptions",
    metadata,
    key_column("dataset_id"),
    key_column("scope_id"),
    required("at", Double),
    required("content", Json),
    Index("descriptions_by_scope", "scope_id"),
)

jobs = Table(
    "jobs",
    metadata,
    id_column(),
    required("scope_id"),
    required("key", Text),
    required("name", Text),
    required("kind", Text),
    required("reported_at", Double),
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
    id_column(),
    required("state", Json),
    required("retired", Boolean),
    comment="Where the fold of a job's sightings stands. The id is the job's.",
)

codes = Table(
    "codes",
    metadata,
    id_column(),
    required("language", Text),
    Column("text", Text),
    Column("path", Text),
    Column("first_line", Integer),
    Column("last_line", Integer),
)

runs = Table(
    "runs",
    metadata,
    id_column(),
    required("job_id"),
    required("name", Text),
    required("state", Text),
    required("at", Double),
    required("reported_at", Double),
    required("manual", Boolean),
    required("executed", Boolean),
    required("sent_lineage", Boolean),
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

launches = link_table(
    "launches",
    key_column("job_id"),
    key_column("dag_id", Text),
    key_column("task_id", Text),
    Index("launches_by_dag", "dag_id"),
)

sightings = link_table(
    "sightings",
    key_column("job_id"),
    key_column("at", Double),
    key_column("reading_id"),
    key_column("evidence", Text),
    required("from_run", Boolean),
)

readings = Table(
    "readings",
    metadata,
    id_column(),
    required("job_id"),
    required("code_id"),
    required("slots", Json),
    required("lookups", Json),
    # With literals masked; kept to be read again when a schema arrives late.
    required("lineage", Json),
    comment="The claims that one report of a job's lineage resolved to.",
)

last_readings = Table(
    "last_readings",
    metadata,
    id_column(),
    required("report_digest"),
    required("summary", Json),
    comment="Spares resolving a job's SQL again. The id is the job's.",
)

borrowings = link_table(
    "borrowings",
    key_column("dataset_id"),
    key_column("reading_id"),
    Index("borrowings_by_reading", "reading_id"),
)
"""Schemas that a reading took from the store, or missed there, as its observation did not bring them."""

claims = Table(
    "claims",
    metadata,
    id_column(),
    required("output_id"),
    required("code_id"),
    Column("output_type", Text),
    Column("gap", Text),
    # The output's column names, where the claim settles them all.
    Column("defines", Json),
    required("replaces_schema", Boolean),
    Index("claims_by_output", "output_id"),
)

spans = link_table(
    "spans",
    key_column("claim_id"),
    key_column("valid_from", Double),
    Column("valid_to", Double),
    required("job_id"),
    required("reading_id"),
    required("environment", Text),
    # run, code or intended
    required("basis", Text),
    Index("spans_by_job", "job_id"),
)

dataset_edges = link_table(
    "dataset_edges",
    key_column("claim_id"),
    key_column("source_id"),
    required("target_id"),
    # Column edges do not tell all that flows here.
    required("opaque", Boolean),
    Index("dataset_edges_by_source", "source_id"),
    Index("dataset_edges_by_target", "target_id"),
)

column_edges = link_table(
    "column_edges",
    # A column; or a dataset, for what bears on it as a whole; or nothing, for a job that only reads.
    key_column("target_id"),
    key_column("claim_id"),
    key_column("source_id"),
    key_column("relation", Text),
    key_column("subtype", Text),
    Index("column_edges_by_source", "source_id"),
)

claim_columns = Table(
    "claim_columns",
    metadata,
    key_column("column_id"),
    key_column("claim_id"),
    required("position", Integer),
    Column("expression", Text),
    Column("reason", Text),
    Index("claim_columns_by_claim", "claim_id"),
    sqlite_with_rowid=False,
)

schemas = Table("schemas", metadata, id_column(), required("columns", Json))

measurements = link_table(
    "measurements",
    key_column("dataset_id"),
    key_column("at", Double),
    key_column("run_id"),
    required("schema_id"),
    Column("rows_written", BigInteger),
    Column("loaded_at", Double),
    Column("row_count", BigInteger),
    Column("profiles", Json),
)
_BY_LOAD = Index("measurements_by_load", measurements.c.dataset_id, measurements.c.loaded_at)


@event.listens_for(measurements, "before_create")
def _index_only_loads(_: Table, connection: Connection, **__: Any) -> None:
    # Said this late, since naming a dialect imports it.
    _BY_LOAD.dialect_options[connection.dialect.name]["where"] = text("loaded_at IS NOT NULL")


schema_versions = Table(
    "schema_versions",
    metadata,
    key_column("dataset_id"),
    key_column("since", Double),
    required("last_seen", Double),
    required("run_id"),
    required("schema_id"),
    required("columns", Json),
)

declarations = Table(
    "declarations", metadata, key_column("scope_id"), required("at", Double), required("content", Json)
)

event_records = Table(
    "event_records",
    metadata,
    id_column(),
    Column("parent_id", Id, index=True),
    Column("kept_until", Double, index=True),
    required("content", Json),
    comment="What the OpenLineage events of one run, job or dataset have said so far, without secrets.",
)

tokens = Table(
    "tokens",
    metadata,
    key_column("digest", Text),
    required("name", Text),
    required("kind", Text),
    required("created_at", Double),
)

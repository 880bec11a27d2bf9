"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SORT_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "acknowledgements",
        sa.Column("request_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("via", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("withdrawn_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("request_id", "number"),
    )
    op.create_table(
        "alert_messages",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("recipient", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("sent_at", sa.Double(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_alert_messages_due_at"), "alert_messages", ["due_at"])
    op.create_table(
        "alert_watches",
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("environment"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alerts",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("alerts_by_dataset", "alerts", ["dataset_id"])
    op.create_table(
        "arrivals",
        sa.Column("name", SORT_KEY, nullable=False),
        sa.Column("size", ID, nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "borrowings",
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("reading_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "reading_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("borrowings_by_reading", "borrowings", ["reading_id"])
    op.create_table(
        "change_requests",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.Column("approvers", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "change_revisions",
        sa.Column("request_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("head", sa.Text(), nullable=True),
        sa.Column("diff", sa.Text(), nullable=False),
        sa.Column("parts", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("request_id", "number"),
    )
    op.create_table(
        "chore_turns",
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("environment", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "claim_columns",
        sa.Column("column_id", ID, nullable=False),
        sa.Column("claim_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("expression", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("column_id", "claim_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("claim_columns_by_claim", "claim_columns", ["claim_id"])
    op.create_table(
        "claims",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("output_id", ID, nullable=False),
        sa.Column("code_id", ID, nullable=False),
        sa.Column("output_type", sa.Text(), nullable=True),
        sa.Column("gap", sa.Text(), nullable=True),
        sa.Column("defines", sa.Text(), nullable=True),
        sa.Column("replaces_schema", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("claims_by_output", "claims", ["output_id"])
    op.create_table(
        "codes",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("path", sa.Text(), nullable=True),
        sa.Column("first_line", sa.Integer(), nullable=True),
        sa.Column("last_line", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "column_edges",
        sa.Column("target_id", ID, nullable=False),
        sa.Column("claim_id", ID, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("subtype", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("target_id", "claim_id", "source_id", "relation", "subtype"),
        sqlite_with_rowid=False,
    )
    op.create_index("column_edges_by_source", "column_edges", ["source_id"])
    op.create_table(
        "columns",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SORT_KEY, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("columns_by_dataset", "columns", ["dataset_id"])
    op.create_index("columns_by_name", "columns", ["folded"])
    op.create_table(
        "coverage_days",
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("covered", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("environment", "part", "day"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "dataset_edges",
        sa.Column("claim_id", ID, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("target_id", ID, nullable=False),
        sa.Column("opaque", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("claim_id", "source_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("dataset_edges_by_source", "dataset_edges", ["source_id"])
    op.create_index("dataset_edges_by_target", "dataset_edges", ["target_id"])
    op.create_table(
        "datasets",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("instance", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("ending", SORT_KEY, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("datasets_by_ending", "datasets", ["ending"])
    op.create_table(
        "declarations",
        sa.Column("scope_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("scope_id"),
    )
    op.create_table(
        "declared_files",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("items", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        comment="The latest load of each file. The id is its scope's.",
    )
    op.create_table(
        "declared_flows",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("scope_id", ID, nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        comment="The id is the job's.",
    )
    op.create_index("declared_flows_by_scope", "declared_flows", ["scope_id"])
    op.create_table(
        "descriptions",
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("scope_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "scope_id"),
    )
    op.create_index("descriptions_by_scope", "descriptions", ["scope_id"])
    op.create_table(
        "event_records",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("parent_id", ID, nullable=True),
        sa.Column("kept_until", sa.Double(), nullable=True),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        comment="What the OpenLineage events of one run, job or dataset have said so far, without secrets.",
    )
    op.create_index(op.f("ix_event_records_kept_until"), "event_records", ["kept_until"])
    op.create_index(op.f("ix_event_records_parent_id"), "event_records", ["parent_id"])
    op.create_table(
        "examined_versions",
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("environment", "dataset_id", "since"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "jobs",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("scope_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reported_at", sa.Double(), nullable=False),
        sa.Column("operator", sa.Text(), nullable=True),
        sa.Column("owners", sa.Text(), nullable=True),
        sa.Column("schedule", sa.Text(), nullable=True),
        sa.Column("subject_id", ID, nullable=True),
        sa.Column("subject_column", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_jobs_subject_id"), "jobs", ["subject_id"])
    op.create_index("jobs_by_scope", "jobs", ["scope_id"])
    op.create_table(
        "last_readings",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("report_digest", ID, nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        comment="Spares resolving a job's SQL again. The id is the job's.",
    )
    op.create_table(
        "launches",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "dag_id", "task_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("launches_by_dag", "launches", ["dag_id"])
    op.create_table(
        "listings",
        sa.Column("scope_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("member_set_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("scope_id", "at", "member_set_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "loose_ends",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "measurements",
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("run_id", ID, nullable=False),
        sa.Column("schema_id", ID, nullable=False),
        sa.Column("rows_written", sa.BigInteger(), nullable=True),
        sa.Column("loaded_at", sa.Double(), nullable=True),
        sa.Column("row_count", sa.BigInteger(), nullable=True),
        sa.Column("profiles", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("dataset_id", "at", "run_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "member_sets",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("job_ids", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "readings",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("code_id", ID, nullable=False),
        sa.Column("slots", sa.Text(), nullable=False),
        sa.Column("lookups", sa.Text(), nullable=False),
        sa.Column("lineage", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        comment="The claims that one report of a job's lineage resolved to.",
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("reported_at", sa.Double(), nullable=False),
        sa.Column("manual", sa.Boolean(), nullable=False),
        sa.Column("executed", sa.Boolean(), nullable=False),
        sa.Column("sent_lineage", sa.Boolean(), nullable=False),
        sa.Column("gap", sa.Text(), nullable=True),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("dag_id", sa.Text(), nullable=True),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("dag_run_id", sa.Text(), nullable=True),
        sa.Column("try_number", sa.Integer(), nullable=True),
        sa.Column("map_index", sa.Integer(), nullable=True),
        sa.Column("dag_version", sa.Text(), nullable=True),
        sa.Column("code_id", ID, nullable=True),
        sa.Column("commit", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("failures", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("runs_by_job", "runs", ["job_id", "at"])
    op.create_table(
        "schema_versions",
        sa.Column("dataset_id", ID, nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("last_seen", sa.Double(), nullable=False),
        sa.Column("run_id", ID, nullable=False),
        sa.Column("schema_id", ID, nullable=False),
        sa.Column("columns", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "since"),
    )
    op.create_table(
        "schemas",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("columns", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "scopes",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("orchestrated", sa.Boolean(), nullable=False),
        sa.Column("declared_environment", sa.Text(), nullable=True),
        sa.Column("dag_id", sa.Text(), nullable=True),
        sa.Column("family", sa.Text(), nullable=True),
        sa.Column("target", sa.Text(), nullable=True),
        sa.Column("replaces_id", ID, nullable=True),
        sa.Column("described_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("ix_scopes_dag_id"), "scopes", ["dag_id"])
    op.create_table(
        "sightings",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("reading_id", ID, nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.Column("from_run", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "at", "reading_id", "evidence"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "spans",
        sa.Column("claim_id", ID, nullable=False),
        sa.Column("valid_from", sa.Double(), nullable=False),
        sa.Column("valid_to", sa.Double(), nullable=True),
        sa.Column("job_id", ID, nullable=False),
        sa.Column("reading_id", ID, nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("claim_id", "valid_from"),
        sqlite_with_rowid=False,
    )
    op.create_index("spans_by_job", "spans", ["job_id"])
    op.create_table(
        "store_facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "timelines",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        comment="Where the fold of a job's sightings stands. The id is the job's.",
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "watched_words",
        sa.Column("word", sa.Text(), nullable=False),
        sa.Column("job_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("word", "job_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("watched_words_by_job", "watched_words", ["job_id"])

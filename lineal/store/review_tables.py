"""Tables of change requests and their acknowledgements. Revisions and acknowledgements are never deleted."""

from sqlalchemy import Boolean, Column, Double, Integer, Table, Text

from lineal.store.tables import Json, id_column, key_column, metadata, required

change_requests = Table(
    "change_requests",
    metadata,
    id_column(),
    required("environment", Text),
    required("key", Text),
    Column("title", Text),
    Column("url", Text),
    Column("author", Text),
    required("revision", Integer),
    required("updated_at", Double),
    required("closed", Boolean),
    # For each handle that approves without naming a commit, the revision at which it began to.
    required("approvers", Json),
)

change_revisions = Table(
    "change_revisions",
    metadata,
    key_column("request_id"),
    key_column("number", Integer),
    required("at", Double),
    Column("head", Text),
    required("diff", Json),
    # For each owner, a digest of their part of the change and the revision since which it has been so.
    required("parts", Json),
)

acknowledgements = Table(
    "acknowledgements",
    metadata,
    key_column("request_id"),
    key_column("number", Integer),
    required("at", Double),
    required("revision", Integer),
    required("owner", Text),
    required("person", Text),
    # airflow or approval
    required("via", Text),
    Column("note", Text),
    Column("withdrawn_at", Double),
)

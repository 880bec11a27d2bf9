"""Tables of declared lineage, which is linked again as the datasets that it names come and go."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from lineal.store.tables import Json, id_column, key_column, link_table, metadata, required

declared_files = Table(
    "declared_files",
    metadata,
    id_column(),
    required("key", Text),
    required("path", Text),
    required("at", Double),
    required("items", Json),
    comment="The latest load of each file. The id is its scope's.",
)

declared_flows = Table(
    "declared_flows",
    metadata,
    id_column(),
    required("scope_id"),
    required("content", Json),
    Index("declared_flows_by_scope", "scope_id"),
    comment="The id is the job's.",
)

watched_words = link_table(
    "watched_words", key_column("word", Text), key_column("job_id"), Index("watched_words_by_job", "job_id")
)
"""A flow is linked again when a dataset changes whose last word, or whose instance, is one of these."""

loose_ends = link_table(
    "loose_ends",
    key_column("job_id"),
    key_column("name", Text),
    required("problem", Text),
    Column("line", Integer),
)

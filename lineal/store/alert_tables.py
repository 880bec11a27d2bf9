"""Tables of the server's background work: when chores are due, and which alerts were sent."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from lineal.store.tables import Json, id_column, key_column, link_table, metadata, required

chore_turns = link_table(
    "chore_turns", key_column("environment", Text), key_column("name", Text), required("due_at", Double)
)

alert_watches = link_table("alert_watches", key_column("environment", Text), required("since", Double))
"""When alerts were switched on. Earlier drift is no news."""

examined_versions = link_table(
    "examined_versions",
    key_column("environment", Text),
    key_column("dataset_id"),
    key_column("since", Double),
)
"""The schema versions that have had their chance to raise an alert."""

alerts = Table(
    "alerts",
    metadata,
    id_column(),
    required("environment", Text),
    required("dataset_id"),
    required("at", Double),
    required("content", Json),
    Index("alerts_by_dataset", "dataset_id"),
)

alert_messages = Table(
    "alert_messages",
    metadata,
    id_column(),
    required("environment", Text),
    required("channel", Text),
    required("recipient", Text),
    required("created_at", Double),
    required("content", Json),
    required("tries", Integer),
    # Null once it is sent, or given up.
    Column("due_at", Double, index=True),
    Column("sent_at", Double),
    Column("error", Text),
)

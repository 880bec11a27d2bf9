"""What the API has accepted and not yet ingested, where the store is PostgreSQL."""

from sqlalchemy import Column, Integer, LargeBinary, Table, Text

from lineal.store.tables import SortKey, key_column, metadata, required

arrivals = Table(
    "arrivals",
    metadata,
    key_column("name", SortKey),
    required("size"),
    required("tries", Integer),
    # Why it is in quarantine. Null while it waits.
    Column("reason", Text),
    # Compressed and not yet masked, so it is never served, backed up or kept past its ingest.
    required("content", LargeBinary),
)

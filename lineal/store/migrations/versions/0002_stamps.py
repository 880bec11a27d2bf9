"""Stamps on the tables that a server keeps in memory, and an index of load times."""

import secrets

import sqlalchemy as sa
from alembic import op

from lineal.store.stamps import create_triggers

revision = "0002"
down_revision = "0001"

STAMPED = ("datasets", "launches", "scopes")


def upgrade() -> None:
    create_triggers(op.get_bind(), STAMPED)
    facts = sa.table("store_facts", sa.column("name"), sa.column("value"))
    op.bulk_insert(facts, [{"name": f"stamp of {name}", "value": secrets.token_hex(16)} for name in STAMPED])
    loaded = sa.text("loaded_at IS NOT NULL")
    op.create_index(
        "measurements_by_load",
        "measurements",
        ["dataset_id", "loaded_at"],
        sqlite_where=loaded,
        postgresql_where=loaded,
    )

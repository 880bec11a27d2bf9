"""Brings an older store to the current format."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def migrate(connection: Connection) -> None:
    """Runs in the caller's transaction, so that a failure leaves the store as it was."""
    command.upgrade(alembic_config(connection), "head")

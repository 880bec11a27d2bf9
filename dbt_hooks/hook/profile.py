"""Finds the server in the live profile, since dbt's artifacts do not name it."""

from pathlib import Path
from typing import Any

from dbt_hooks.artifacts.warehouse import Warehouse
from lineal.model import identity

_HOST_FIELDS = ("account", "host", "server")


def warehouse_of(credentials: Any) -> Warehouse:
    platform = identity.platform_named(credentials.type)
    if platform == "duckdb":
        instance = identity.embedded_instance(platform, _duckdb_file(credentials))
        return Warehouse(instance, Path.cwd(), credentials.external_root)
    host = next(filter(None, (getattr(credentials, name, None) for name in _HOST_FIELDS)), None)
    if not host:
        return Warehouse(identity.provisional_instance(platform))
    return Warehouse(identity.server_instance(platform, host, getattr(credentials, "port", None)))


def _duckdb_file(credentials: Any) -> str:
    """The file of the target's database, which may be one that the profile attaches."""
    for attachment in credentials.attach or ():
        name = attachment.alias or Path(attachment.path).name.partition(".")[0]
        # A colon or a type marks another kind of database, whose address may hold a password.
        is_file = (
            ":" not in attachment.path and attachment.type in (None, "duckdb") and "=" not in attachment.path
        )
        if is_file and name == credentials.database:
            return str(attachment.path)
    return str(credentials.path)

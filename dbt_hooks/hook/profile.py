"""Finds the server in the live profile, since dbt's artifacts do not name it."""

from pathlib import Path
from typing import Any

from dbt_hooks.artifacts.warehouse import Warehouse
from lineal.model import identity
from lineal.model.observation import DatasetRef

_HOST_FIELDS = ("account", "host", "server")


def warehouse_of(credentials: Any) -> Warehouse:
    platform = identity.platform_named(credentials.type)
    if platform == "duckdb":
        attached = _attached_files(credentials)
        target = attached.get(str(credentials.database).lower())
        instance = target.instance if target else identity.embedded_instance(platform, str(credentials.path))
        return Warehouse(instance, Path.cwd(), credentials.external_root, attached)
    host = next(filter(None, (getattr(credentials, name, None) for name in _HOST_FIELDS)), None)
    if not host:
        return Warehouse(identity.provisional_instance(platform))
    return Warehouse(identity.server_instance(platform, host, getattr(credentials, "port", None)))


def _attached_files(credentials: Any) -> dict[str, DatasetRef]:
    """By alias, each DuckDB file that the profile attaches, under the name that it has when opened alone."""
    files = {}
    for attachment in credentials.attach or ():
        # A colon or a type marks another kind of database, whose address may hold a password.
        if not {":", "="} & set(attachment.path) and attachment.type in (None, "duckdb"):
            name = Path(attachment.path).name.partition(".")[0]
            instance = identity.embedded_instance("duckdb", attachment.path)
            files[(attachment.alias or name).lower()] = identity.table(instance, name)
    return files

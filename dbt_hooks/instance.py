"""Settles which server a folder of artifacts is about, since they do not say."""

from typing import TYPE_CHECKING

from dbt_hooks.artifacts.project import Project
from lineal.errors import InputError
from lineal.model import identity

if TYPE_CHECKING:
    from lineal.store.database import Store

_EXAMPLES = {
    "duckdb": "duckdb:///data/shop.duckdb",
    "snowflake": "snowflake://org-account",
    "databricks": "databricks://HOST",
    "bigquery": "bigquery",
}
# dbt-postgres also drives Redshift, and dbt-spark Databricks.
_SAME_ADAPTER = ({"postgres", "redshift"}, {"spark", "databricks"})


def given_instance(url: str, project: Project) -> str:
    platform = identity.platform_named(project.adapter)
    # The URL is never echoed, as it may hold a password.
    remedy = f"Write it like {_example(platform)}."
    try:
        instance = identity.instance_from_url(url)
    except ValueError:
        raise InputError(f"--instance has a host or port that cannot be read. {remedy}") from None
    platforms = {platform, identity.platform_of(instance)}
    if (len(platforms) > 1 and platforms not in _SAME_ADAPTER) or (instance == platform != "bigquery"):
        raise InputError(
            f"--instance is no {platform} URL, which {project.manifest.path} calls for. {remedy}"
        )
    return instance


def inferred_instance(store: "Store | None", project: Project, notes: list[str]) -> str:
    """The only known instance with the project's database, or else a provisional one."""
    platform = identity.platform_named(project.adapter)
    known = []
    if store:
        from lineal.store.lookup import known_instances

        known = known_instances(store, platform, project.database)
    if len(known) == 1:
        return known[0]
    instance = identity.provisional_instance(platform)
    if identity.is_provisional(instance):
        choice = " or ".join(known) or _example(platform)
        notes.append(
            f"The artifacts name no server, so they go under {instance}. Name it with --instance {choice}"
        )
    return instance


def _example(platform: str) -> str:
    return _EXAMPLES.get(platform, f"{platform}://HOST:PORT")

"""Small questions that sources ask of the store before they report."""

from sqlalchemy import select

from lineal.model import identity
from lineal.store.database import Store
from lineal.store.tables import datasets


def known_instances(store: Store, platform: str, database: str | None) -> list[str]:
    """The named instances of a platform that hold a database, or any if `database` is empty."""
    query = select(datasets.c.instance).distinct()
    if database:
        query = query.where(datasets.c.name.istartswith(f"{database}.", autoescape=True))
    with store.read() as connection:
        instances: list[str] = list(connection.scalars(query))
    wanted = identity.platform_named(platform)
    return sorted(
        instance
        for instance in instances
        if identity.platform_of(instance) == wanted and not identity.is_provisional(instance)
    )

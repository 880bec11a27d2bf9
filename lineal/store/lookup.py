"""Small questions that sources ask of the store before they report."""

from sqlalchemy import select

from lineal.model import identity
from lineal.store.database import Store
from lineal.store.tables import datasets


def named_servers(store: Store, database: str | None = None) -> list[str]:
    """The SQL instances that are not provisional: all, or those that hold a database."""
    query = select(datasets.c.instance).distinct()
    if database:
        query = query.where(datasets.c.name.istartswith(f"{database}.", autoescape=True))
    with store.read() as connection:
        instances: list[str] = sorted(connection.scalars(query))
    return [each for each in instances if identity.dialect_of(each) and not identity.is_provisional(each)]


def known_instances(store: Store, platform: str, database: str | None) -> list[str]:
    wanted = identity.platform_named(platform)
    return [each for each in named_servers(store, database) if identity.platform_of(each) == wanted]

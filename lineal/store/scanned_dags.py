"""Remembers where each DAG was last scanned, so that a scan retires only the DAGs of its own folder."""

from lineal.store import bulk
from lineal.store.database import Store
from lineal.store.tables import store_facts


def gone_from(store: Store, folder: str, files: dict[str, str]) -> list[str]:
    """Keys of the scopes that were in the folder, and are not among `files` now."""
    prefix = _prefix(store)
    query = store_facts.select().where(store_facts.c.name.startswith(prefix, autoescape=True))
    with store.read() as connection:
        known = {name.removeprefix(prefix): file for name, file in connection.execute(query)}
    return sorted(key for key in known.keys() - files.keys() if f"{known[key]}/".startswith(f"{folder}/"))


def remember(store: Store, files: dict[str, str], gone: list[str]) -> None:
    prefix = _prefix(store)
    with store.write() as connection:
        bulk.upsert(connection, store_facts, [(prefix + key, file) for key, file in files.items()])
        bulk.delete(connection, store_facts.c.name, [prefix + key for key in gone])


def _prefix(store: Store) -> str:
    return f"scanned:{store.settings.environment}:"

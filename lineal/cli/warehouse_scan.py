"""Scans a database and stores what it holds, for the command and for the operator."""

import time
from collections.abc import Iterator

from lineal.analysis.lens import Lens
from lineal.analysis.scan_context import scanned_schemas, untagged
from lineal.cli.output import counted
from lineal.cli.session import open_store, submit
from lineal.ingest.writer import ingest
from lineal.model.observation import Observation
from lineal.model.onlookers import WAREHOUSE
from lineal.settings import Settings
from lineal.sources.warehouse.database import Database
from lineal.sources.warehouse.inventory import Inventory, Table, read_inventory
from lineal.sources.warehouse.observe import SchemaFilter, by_schema, observe_schema, scope_of
from lineal.sources.warehouse.profiles import MayKeepValues, check_profiled, profile_tables


def scan_database(database: Database, schemas: SchemaFilter, *, profile: bool) -> Iterator[str]:
    """Yields lines for people. Nothing is stored until the whole catalog is read."""
    if profile:
        check_profiled(database)
    at = time.time()
    inventory = read_inventory(database)
    # Over HTTP the token only writes, so neither earlier scans nor tags can be asked for.
    is_local = not Settings.load().url
    earlier = _earlier_schemas(inventory) if is_local else set()
    picked = by_schema(inventory, schemas.pick(inventory.schemas | earlier, database.instance))
    worth_telling = {
        name: tables for name, tables in picked.items() if tables or name in earlier or not is_local
    }
    yield from _store([observe_schema(inventory, *each, at) for each in worth_telling.items()])
    tables = [table for each in picked.values() for table in each]
    views = sum(table.description.type == "view" for table in tables)
    yield (
        f"Scanned {database.instance}: {counted(len(tables) - views, 'table')} and {counted(views, 'view')} "
        f"in {counted(sum(map(bool, picked.values())), 'schema')}."
    )
    if profile:
        # Asked only now, so that tags reach through the views that this scan found.
        may_keep_values = _untagged() if is_local else lambda *_: False
        yield from _profile(database, inventory, picked, may_keep_values)


def _profile(
    database: Database,
    inventory: Inventory,
    picked: dict[str, list[Table]],
    may_keep_values: MayKeepValues,
) -> Iterator[str]:
    failures: list[str] = []
    observations = [
        Observation(WAREHOUSE, time.time(), scope_of(inventory, schema), datasets=reports)
        for schema, tables in picked.items()
        if (reports := list(profile_tables(database, tables, may_keep_values, failures)))
    ]
    yield from _store(observations)
    yield f"Profiled {counted(sum(len(each.datasets) for each in observations), 'table')}."
    yield from failures


def _store(observations: list[Observation]) -> Iterator[str]:
    if Settings.load().url:
        for observation in observations:
            submit(observation)
        return
    with open_store() as store:
        for observation in observations:
            observation.environment = store.settings.env
            for view, gap in ingest(store, observation).gaps.items():
                yield f"Column lineage is incomplete for {view}: {gap}"


def _earlier_schemas(inventory: Inventory) -> set[str]:
    with open_store() as store, store.read() as connection:
        lens = Lens(connection, store.settings.environment)
        return scanned_schemas(lens, lambda schema: scope_of(inventory, schema).key)


def _untagged() -> MayKeepValues:
    with open_store() as store, store.read() as connection:
        return untagged(Lens(connection, store.settings.environment))

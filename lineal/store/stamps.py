"""Lets a server keep what it works out from a whole table, until that table changes.

Triggers give the table a new stamp in `store_facts` with each change, whichever process makes it.
"""

from collections.abc import Callable
from functools import wraps
from itertools import product
from typing import TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, column, select, table

Kept = TypeVar("Kept")
STAMPED = ("datasets", "launches", "scopes")
_FACTS = table("store_facts", column("name"), column("value"))
_CHANGES = ("INSERT", "UPDATE", "DELETE")
_RESTAMP = (
    "INSERT INTO store_facts VALUES ('stamp of ' || {table}, {stamp}) "
    "ON CONFLICT (name) DO UPDATE SET value = excluded.value WHERE store_facts.value <> excluded.value;"
)


def kept_until_changed(*names: str) -> Callable[[Callable[[Connection], Kept]], Callable[[Connection], Kept]]:
    """For a function of these `STAMPED` tables. Threads share its result, so nobody may alter that."""
    query = select(_FACTS).where(_FACTS.c.name.in_([f"stamp of {name}" for name in names]))

    def keep(work_out: Callable[[Connection], Kept]) -> Callable[[Connection], Kept]:
        by_store: WeakKeyDictionary[Engine, tuple[object, Kept]] = WeakKeyDictionary()

        @wraps(work_out)
        def current(connection: Connection) -> Kept:
            stamps, kept = set(connection.execute(query)), by_store.get(connection.engine)
            if not kept or kept[0] != stamps:
                kept = by_store[connection.engine] = stamps, work_out(connection)
            return kept[1]

        return current

    return keep


def create_triggers(connection: Connection, names: tuple[str, ...] = STAMPED) -> None:
    run = connection.exec_driver_sql
    if connection.dialect.name == "sqlite":
        for name, change in product(names, _CHANGES):
            restamp = _RESTAMP.format(table=f"'{name}'", stamp="hex(randomblob(16))")
            run(f"CREATE TRIGGER stamp_{name}_{change} AFTER {change} ON {name} BEGIN {restamp} END")
        return
    # One stamp a transaction, as each further version of a row slows the next.
    restamp = _RESTAMP.format(table="TG_TABLE_NAME", stamp="txid_current() || ' ' || now()")
    body = f"BEGIN {restamp} RETURN NULL; END"
    run(f"CREATE OR REPLACE FUNCTION restamp() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
    changes = " OR ".join(_CHANGES)
    for name in names:
        run(f"CREATE TRIGGER stamp AFTER {changes} ON {name} FOR EACH ROW EXECUTE FUNCTION restamp()")

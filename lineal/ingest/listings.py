"""Which jobs a scope had, and when."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from lineal.store import bulk
from lineal.store.ids import id_of, to_json
from lineal.store.tables import listings, member_sets


class Listing(NamedTuple):
    at: float
    members: frozenset[int]


ByScope = dict[int, list[Listing]]


def record_listings(connection: Connection, new: ByScope) -> None:
    sets, rows = {}, []
    for scope_id, listed in new.items():
        for at, members in listed:
            member_ids = sorted(members)
            sets[set_id := id_of(*member_ids)] = member_ids
            rows.append((scope_id, at, set_id))
    bulk.insert_new(connection, member_sets, [(set_id, to_json(ids)) for set_id, ids in sets.items()])
    bulk.insert_new(connection, listings, rows)


def all_listings(connection: Connection, scope_ids: Collection[int]) -> ByScope:
    """In time order."""
    return _load(connection, listings.select().order_by(listings.c.at, listings.c.member_set_id), scope_ids)


def latest_listings(connection: Connection, scope_ids: Collection[int], since: float) -> ByScope:
    """The last listing of each set of jobs, if that was not before `since`."""
    scope, members = listings.c.scope_id, listings.c.member_set_id
    query = select(scope, func.max(listings.c.at), members).where(listings.c.at >= since)
    return _load(connection, query.group_by(scope, members), scope_ids)


def _load(connection: Connection, query: bulk.Query, scope_ids: Collection[int]) -> ByScope:
    rows = bulk.fetch(connection, query, listings.c.scope_id, scope_ids)
    stored = bulk.fetch_by_id(connection, member_sets, {set_id for _, _, set_id in rows})
    members = {set_id: frozenset(json.loads(row.job_ids)) for set_id, row in stored.items()}
    found: ByScope = defaultdict(list)
    for scope_id, at, set_id in rows:
        found[scope_id].append(Listing(at, members[set_id]))
    return found

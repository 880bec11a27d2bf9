"""A change request as the store has it."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.model.diff import Diff
from lineal.model.review import Via
from lineal.store import bulk
from lineal.store.ids import id_of
from lineal.store.review_tables import acknowledgements, change_requests, change_revisions


class PartState(NamedTuple):
    digest: str
    since: int
    """The revision from which on it has had this digest."""


class Revision(NamedTuple):
    number: int
    at: float
    head: str | None
    parts: dict[str, PartState]


@dataclass
class Record:
    lens: Lens
    row: Any
    revisions: list[Revision]
    signed: list[Any]
    """Every acknowledgement that was ever given, oldest first."""

    @property
    def parts(self) -> dict[str, PartState]:
        return self.revisions[-1].parts

    @cached_property
    def diff(self) -> Diff:
        query = select(change_revisions.c.diff).where(
            change_revisions.c.request_id == self.row.id, change_revisions.c.number == self.row.revision
        )
        return Diff.model_validate_json(self.lens.connection.scalars(query).one())

    @property
    def standing(self) -> list[Any]:
        return [
            each for each in self.signed if not each.withdrawn_at and self.holds(each.owner, each.revision)
        ]

    def holds(self, owner: str, revision: int) -> bool:
        """Whether the owner's part is still what it was at that revision."""
        return owner in self.parts and self.parts[owner].since <= revision

    def sign(self, entries: Iterable[tuple[str, str]], via: Via, note: str | None = None) -> None:
        """Record each owner and person as agreeing to the latest revision, unless they do already."""
        new = set(entries) - {(each.owner, each.person) for each in self.standing if each.via == via}
        rows = [
            (self.row.id, number, time.time(), self.row.revision, owner, person, via, note, None)
            for number, (owner, person) in enumerate(sorted(new), len(self.signed) + 1)
        ]
        bulk.insert_new(self.lens.connection, acknowledgements, rows)


def id_for(lens: Lens, key: str) -> int:
    return id_of("change", lens.environment, key.lower())


def load_records(lens: Lens, *conditions: Any) -> list[Record]:
    """The latest first."""
    query = change_requests.select().where(change_requests.c.environment == lens.environment, *conditions)
    rows = lens.connection.execute(query.order_by(change_requests.c.updated_at.desc())).all()
    ids = [row.id for row in rows]
    revisions, signed = defaultdict(list), defaultdict(list)
    columns = change_revisions.c
    query = select(columns.request_id, columns.number, columns.at, columns.head, columns.parts)
    for request_id, number, at, head, parts in lens.fetch(
        query.order_by(columns.number), columns.request_id, ids
    ):
        states = {owner: PartState(*state) for owner, state in json.loads(parts).items()}
        revisions[request_id].append(Revision(number, at, head, states))
    query = acknowledgements.select().order_by(acknowledgements.c.number)
    for each in lens.fetch(query, acknowledgements.c.request_id, ids):
        signed[each.request_id].append(each)
    return [Record(lens, row, revisions[row.id], signed[row.id]) for row in rows]


def load_record(lens: Lens, request_id: int) -> Record | None:
    return next(iter(load_records(lens, change_requests.c.id == request_id)), None)

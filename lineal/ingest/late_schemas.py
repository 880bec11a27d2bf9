"""Reads SQL again when a schema that it lacked, or had out of date, has arrived since."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from lineal.ingest.names import Dataset
from lineal.ingest.reading import Reading, columns_digest, read_lineage
from lineal.ingest.reading_rows import ReadingWriter
from lineal.ingest.schema_book import SchemaBook, StoredSchemas
from lineal.ingest.scopes import StoredScope
from lineal.ingest.spans import SpanKeeper
from lineal.store import bulk
from lineal.store.schema_history import load_versions
from lineal.store.tables import borrowings, claims, jobs, readings, scopes, sightings

_MOST_ROUNDS = 1000
"""A round follows a schema one job further. Only jobs that keep widening each other's tables reach this."""


@dataclass
class Borrower:
    reading_id: int
    job_id: int
    scope_id: int
    lookups: dict[int, int]
    borrowed: set[int]
    first_seen: float
    last_seen: float

    def may_be_stale(self, book: SchemaBook) -> bool:
        """A schema may also have come and gone between its sightings."""
        turns = {at for dataset in self.borrowed for at in book.stored[dataset].turns()}
        moments = (
            self.first_seen,
            self.last_seen,
            *(at for at in turns if self.first_seen < at < self.last_seen),
        )
        return not all(self.holds(book, at) for at in moments)

    def holds(self, book: SchemaBook, at: float) -> bool:
        return book.still_holds({dataset: self.lookups[dataset] for dataset in self.borrowed}, at)


def outputs_of(connection: Connection, claim_ids: set[int]) -> set[int]:
    query = select(claims.c.output_id).where(claims.c.defines.is_not(None))
    return {row.output_id for row in bulk.fetch(connection, query, claims.c.id, claim_ids)}


def reread_borrowers(connection: Connection, changed: set[int]) -> None:
    for _ in range(_MOST_ROUNDS):
        if not changed:
            return
        keeper = SpanKeeper(connection)
        for environment, borrowers in _borrowers(connection, changed).items():
            book = SchemaBook(StoredSchemas(connection, environment))
            book.stored.expect(dataset for borrower in borrowers for dataset in borrower.borrowed)
            for borrower in borrowers:
                for alike in _stale_sightings(connection, borrower, book):
                    _reread(connection, borrower, alike, book)
                    keeper.replay(StoredScope(borrower.scope_id, environment), borrower.job_id)
        changed = outputs_of(connection, keeper.save())


def _borrowers(connection: Connection, datasets: set[int]) -> dict[str, list[Borrower]]:
    """By environment."""
    ids = {
        row.reading_id
        for row in bulk.fetch(connection, borrowings.select(), borrowings.c.dataset_id, datasets)
    }
    if not ids:
        return {}
    borrowed = defaultdict(set)
    for dataset_id, reading_id in bulk.fetch(connection, borrowings.select(), borrowings.c.reading_id, ids):
        borrowed[reading_id].add(dataset_id)
    its_own = sightings.c.job_id == readings.c.job_id, sightings.c.reading_id == readings.c.id
    ends = (select(end(sightings.c.at)).where(*its_own).scalar_subquery() for end in (func.min, func.max))
    query = (
        select(readings.c.id, readings.c.job_id, readings.c.lookups, *ends)
        .add_columns(scopes.c.id, scopes.c.environment)
        .join(jobs, jobs.c.id == readings.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
    )
    groups = defaultdict(list)
    for reading_id, job_id, lookups, first, last, scope_id, environment in bulk.fetch(
        connection, query, readings.c.id, ids
    ):
        if last is not None:
            looked_up = dict(json.loads(lookups))
            groups[environment].append(
                Borrower(reading_id, job_id, scope_id, looked_up, borrowed[reading_id], first, last)
            )
    return groups


def _stale_sightings(connection: Connection, borrower: Borrower, book: SchemaBook) -> list[list[Any]]:
    """Grouped by the schemas of their time, so that a new schema does not rewrite the runs before it."""
    if not borrower.may_be_stale(book):
        return []
    query = sightings.select().filter_by(job_id=borrower.job_id, reading_id=borrower.reading_id)
    groups = defaultdict(list)
    for row in connection.execute(query.order_by(sightings.c.at)).all():
        groups[tuple(columns_digest(book.names(each, row.at)) for each in borrower.borrowed)].append(row)
    return [alike for alike in groups.values() if not borrower.holds(book, alike[-1].at)]


def _reread(connection: Connection, borrower: Borrower, stale: list[Any], book: SchemaBook) -> None:
    # Most ingests never get here, and so need no pydantic.
    from lineal.ingest.parsing import parse_lineage

    stored: Any = bulk.fetch_by_id(connection, readings, [borrower.reading_id])[borrower.reading_id]
    supplied = _supplied_names(connection, borrower)

    def columns_of(dataset: Dataset) -> Sequence[str] | None:
        return supplied.get(dataset.id) or book.names(dataset.id, stale[-1].at)

    # The stored text is masked already.
    reading: Reading = read_lineage(
        stored.job_id, stored.code_id, parse_lineage(stored.lineage), columns_of, None
    )
    writer = ReadingWriter(connection)
    writer.add(reading, reading.lookups.keys() - supplied.keys())
    writer.flush()
    bulk.delete_rows(connection, sightings, stale)
    bulk.insert_new(connection, sightings, [(row.job_id, row.at, reading.id, *row[3:]) for row in stale])


def _supplied_names(connection: Connection, borrower: Borrower) -> dict[int, list[str]]:
    """The schemas that came with the reading's own observation, found again by their digests."""
    supplied = {}
    for dataset_id, versions in load_versions(
        connection, borrower.lookups.keys() - borrower.borrowed
    ).items():
        for version in versions:
            names = [column.name for column in version.columns]
            if columns_digest(names) == borrower.lookups[dataset_id]:
                supplied[dataset_id] = names
    return supplied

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
    at: float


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
                borrowed = {dataset: borrower.lookups[dataset] for dataset in borrower.borrowed}
                if not book.still_holds(borrowed, borrower.at):
                    _reread(connection, borrower, book)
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
    last_seen = select(func.max(sightings.c.at)).where(
        sightings.c.job_id == readings.c.job_id, sightings.c.reading_id == readings.c.id
    )
    query = (
        select(readings.c.id, readings.c.job_id, readings.c.lookups, last_seen.scalar_subquery())
        .add_columns(scopes.c.id, scopes.c.environment)
        .join(jobs, jobs.c.id == readings.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
    )
    groups = defaultdict(list)
    for reading_id, job_id, lookups, at, scope_id, environment in bulk.fetch(
        connection, query, readings.c.id, ids
    ):
        if at is not None:
            looked_up = dict(json.loads(lookups))
            groups[environment].append(
                Borrower(reading_id, job_id, scope_id, looked_up, borrowed[reading_id], at)
            )
    return groups


def _reread(connection: Connection, borrower: Borrower, book: SchemaBook) -> None:
    # Most ingests never get here, and so need no pydantic.
    from lineal.ingest.parsing import parse_lineage

    stored: Any = bulk.fetch_by_id(connection, readings, [borrower.reading_id])[borrower.reading_id]
    supplied = _supplied_names(connection, borrower)

    def columns_of(dataset: Dataset) -> Sequence[str] | None:
        return supplied.get(dataset.id) or book.names(dataset.id, borrower.at)

    # The stored text is masked already.
    reading: Reading = read_lineage(
        stored.job_id, stored.code_id, parse_lineage(stored.lineage), columns_of, None
    )
    writer = ReadingWriter(connection)
    writer.add(reading, reading.lookups.keys() - supplied.keys())
    writer.flush()
    of_old = sightings.c.job_id == stored.job_id, sightings.c.reading_id == stored.id
    moved = [
        (row[0], row[1], reading.id, *row[3:])
        for row in connection.execute(sightings.select().where(*of_old))
    ]
    connection.execute(sightings.delete().where(*of_old))
    bulk.insert_new(connection, sightings, moved)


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

"""Reads the lineage of an observation's jobs: in dependency order, only what changed, on all cores."""

import gc
import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from sqlalchemy import Connection
from sqlglot._version import __version__ as parser_version

from lineal.ingest.literals import Mask
from lineal.ingest.names import dataset_of
from lineal.ingest.reading import DATE_LITERAL, Reading, read_lineage
from lineal.ingest.schema_book import SchemaBook
from lineal.model.observation import Lineage
from lineal.store import bulk
from lineal.store.ids import id_of, to_json
from lineal.store.tables import last_readings

RESOLVER_VERSION = 1
"""Raise it when the same SQL would now resolve differently, so that remembered readings are redone."""
_WORTH_A_POOL = 100
_WORTH_SHARING = 8


class Key(NamedTuple):
    job_id: int
    digest: int
    undated_digest: int
    """The same for every run of a template."""

    def of(self, reading: Reading) -> tuple[int, int]:
        return self.job_id, self.digest if reading.needs_dates else self.undated_digest


class _Readings(dict[tuple[int, int], Reading]):
    """By job and digest of the report."""

    def of(self, key: Key) -> Reading | None:
        return self.get((key.job_id, key.undated_digest)) or self.get((key.job_id, key.digest))


@dataclass(eq=False)
class Report:
    """One job's lineage, waiting to be read."""

    job_id: int
    code_id: int
    lineage: Lineage
    at: float
    mask: Mask

    def __post_init__(self) -> None:
        self.at = self.lineage.at or self.at

    @cached_property
    def key(self) -> Key:
        statements = [replace(statement, rows=None) for statement in self.lineage.statements]
        content = to_json(replace(self.lineage, statements=statements, evidence="complete", at=None))
        digest = partial(id_of, self.mask.key, RESOLVER_VERSION, parser_version, self.code_id)
        undated, dates = DATE_LITERAL.subn("''", content)
        exact = digest(content)
        return Key(self.job_id, exact, digest(undated, "undated") if dates else exact)

    @cached_property
    def known_inputs(self) -> set[int]:
        return {dataset_of(ref).id for statement in self.lineage.statements for ref in statement.inputs}

    @cached_property
    def known_outputs(self) -> set[int]:
        return {dataset_of(each.target).id for each in self.lineage.statements if each.target}


class ReportReader:
    """Remembers each job's last reading, which spares resolving the same report again."""

    def __init__(self, connection: Connection, books: dict[Report, SchemaBook]) -> None:
        self._connection = connection
        rows = bulk.fetch_by_id(connection, last_readings, {report.job_id for report in books})
        self._last = {job_id: Reading.from_summary(row.summary) for job_id, row in rows.items()}
        self._earlier = _Readings({(job, row.report_digest): self._last[job] for job, row in rows.items()})
        self._to_remember: dict[int, tuple[int, int, str]] = {}
        self.stored_ids = {reading.id for reading in self._last.values()}
        for report, book in books.items():
            last = self._last.get(report.job_id)
            known = *report.known_inputs, *report.known_outputs
            likely = (*known, *last.lookups, *last.definitions) if last else known
            book.stored.expect(book.borrowed(likely))

    def read(self, reports: list[Report], book: SchemaBook, workers: int) -> Iterator[tuple[Report, Reading]]:
        """The reports of one observation."""
        unread = {each.key for each in reports if each.lineage.statements and not self._earlier.of(each.key)}
        pool = _pool(workers) if workers > 1 and len(unread) >= _WORTH_A_POOL else None
        try:
            for wave in _waves(reports, book):
                for report, reading in _read_wave(wave, self._earlier, book, pool):
                    book.learn(reading, report.at, was_built=report.lineage.evidence != "intended")
                    if reading.rows and (report.lineage.statements or report.job_id not in self._last):
                        self._to_remember[report.job_id] = *report.key.of(reading), reading.summary()
                    yield report, reading
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)

    def remember(self) -> None:
        bulk.upsert(self._connection, last_readings, self._to_remember.values())


def _waves(reports: list[Report], book: SchemaBook) -> list[list[Report]]:
    """Groups of reports that need only the columns that earlier groups, or a catalog, give."""
    ready_after: dict[int, int] = {}
    waves: dict[int, list[Report]] = defaultdict(list)
    for report in reports:
        wave = max((ready_after.get(dataset, 0) for dataset in report.known_inputs), default=0)
        waves[wave].append(report)
        ready_after.update(
            {each: wave + 1 for each in report.known_outputs if not book.is_settled(each, report.at)}
        )
    return [waves[wave] for wave in sorted(waves)]


def _read_wave(
    wave: list[Report], earlier: _Readings, book: SchemaBook, pool: ProcessPoolExecutor | None
) -> Iterator[tuple[Report, Reading]]:
    pending, repeats, seen = [], [], set()
    for report in wave:
        key = report.job_id, report.key.undated_digest
        if (reading := earlier.of(report.key)) and book.still_holds(reading.lookups, report.at):
            yield report, reading
        elif key in seen:
            repeats.append(report)
        else:
            seen.add(key)
            pending.append(report)
    guesses: Iterator[Reading] = iter(())
    if pool and len(pending) >= _WORTH_SHARING:
        schemas = [
            {dataset: book.names(dataset, each.at) for dataset in each.known_inputs | each.known_outputs}
            for each in pending
        ]
        guesses = pool.map(_read_apart, pending, schemas, chunksize=min(32, len(pending) // _WORTH_SHARING))
    for report in (*pending, *repeats):
        # A worker knows only the inputs that the source named; the SQL may read others.
        reading = next(guesses, None) or earlier.of(report.key)
        if not (reading and book.still_holds(reading.lookups, report.at)):
            reading = _read_here(report, book)
        earlier[report.key.of(reading)] = reading
        yield report, reading


def _read_here(report: Report, book: SchemaBook) -> Reading:
    return read_lineage(
        report.job_id,
        report.code_id,
        report.lineage,
        lambda each: book.names(each.id, report.at),
        report.mask,
    )


def _read_apart(report: Report, schemas: dict[int, Sequence[str] | None]) -> Reading:
    return read_lineage(
        report.job_id, report.code_id, report.lineage, lambda each: schemas.get(each.id), report.mask
    )


def _pool(workers: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    # Frozen, the parent's objects are neither scanned nor copied by a worker's garbage collector.
    return ProcessPoolExecutor(workers, context, initializer=gc.freeze)

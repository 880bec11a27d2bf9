"""Reads the lineage of an observation's jobs: in dependency order, only what changed, on all cores."""

import gc
import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection
from sqlglot._version import __version__ as parser_version

from lineal.ingest.literals import Mask
from lineal.ingest.names import dataset_of
from lineal.ingest.reading import Reading, read_lineage
from lineal.ingest.schema_book import SchemaBook
from lineal.model.observation import Lineage
from lineal.store import bulk
from lineal.store.ids import id_of, to_json
from lineal.store.tables import last_readings

RESOLVER_VERSION = 1
"""Raise it when the same SQL would now resolve differently, so that remembered readings are redone."""
_WORTH_A_POOL = 100
_WORTH_SHARING = 8

Readings = dict[tuple[int, int], Reading]
"""By job and digest of the report."""


@dataclass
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
    def digest(self) -> int:
        statements = [replace(statement, rows=None) for statement in self.lineage.statements]
        content = to_json(replace(self.lineage, statements=statements, evidence="complete", at=None))
        return id_of(self.mask.key, RESOLVER_VERSION, parser_version, self.code_id, content)

    @cached_property
    def known_inputs(self) -> set[int]:
        return {dataset_of(ref).id for statement in self.lineage.statements for ref in statement.inputs}

    @cached_property
    def known_outputs(self) -> set[int]:
        return {dataset_of(each.target).id for each in self.lineage.statements if each.target}


def read_reports(
    connection: Connection, reports: list[Report], book: SchemaBook, workers: int
) -> Iterator[tuple[Report, Reading]]:
    remembered = bulk.fetch_by_id(connection, last_readings, [report.job_id for report in reports])
    earlier = {
        (report.job_id, report.digest): Reading.from_summary(row.summary)
        for report in reports
        if (row := remembered.get(report.job_id)) and row.report_digest == report.digest
    }
    unread = {(each.job_id, each.digest) for each in reports if each.lineage.statements} - earlier.keys()
    book.preload({dataset for each in reports for dataset in each.known_inputs | each.known_outputs})
    pool = _pool(workers) if workers > 1 and len(unread) >= _WORTH_A_POOL else None
    to_remember = {}
    try:
        for wave in _waves(reports, book):
            for report, reading in _read_wave(wave, earlier, book, pool):
                book.learn(reading, report.at, was_built=report.lineage.evidence != "intended")
                if reading.rows and (report.lineage.statements or report.job_id not in remembered):
                    to_remember[report.job_id] = report.job_id, report.digest, reading.summary()
                yield report, reading
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    bulk.upsert(connection, last_readings, to_remember.values())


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
    wave: list[Report], earlier: Readings, book: SchemaBook, pool: ProcessPoolExecutor | None
) -> Iterator[tuple[Report, Reading]]:
    pending, repeats, seen = [], [], set()
    for report in wave:
        key = report.job_id, report.digest
        if (reading := earlier.get(key)) and book.still_holds(reading.lookups, report.at):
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
        key = report.job_id, report.digest
        # A worker knows only the inputs that the source named; the SQL may read others.
        reading = next(guesses, None) or earlier.get(key)
        if not (reading and book.still_holds(reading.lookups, report.at)):
            reading = _read_here(report, book)
        earlier[key] = reading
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

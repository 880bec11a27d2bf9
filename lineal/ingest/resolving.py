"""Reads the lineage of an observation's jobs: in dependency order, only what changed, on all cores."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from sqlalchemy import Connection

from lineal.ingest.reading import Reading
from lineal.ingest.reports import Key, Report
from lineal.ingest.schema_book import SchemaBook
from lineal.ingest.workers import Workers
from lineal.store import bulk
from lineal.store.tables import last_readings


class _Readings(dict[tuple[int, int], Reading]):
    """By job and digest of the report."""

    def of(self, key: Key) -> Reading | None:
        return self.get((key.job_id, key.undated_digest)) or self.get((key.job_id, key.digest))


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
            likely = report.known_datasets.union(*((last.lookups, last.definitions) if last else ()))
            book.stored.expect(book.borrowed(likely))

    def read(
        self, reports: list[Report], book: SchemaBook, workers: Workers | None
    ) -> Iterator[tuple[Report, Reading]]:
        """The reports of one observation."""
        if workers:
            with_sql = {each.key for each in reports if each.lineage.statements}
            workers.get_ready_for(sum(not self._earlier.of(key) for key in with_sql))
        for wave in _waves(reports, book):
            for report, reading in _read_wave(wave, self._earlier, book, workers):
                book.learn(reading, report.at, was_built=report.lineage.evidence != "intended")
                if reading.rows and (report.lineage.statements or report.job_id not in self._last):
                    self._to_remember[report.job_id] = *report.key.of(reading), reading.summary()
                yield report, reading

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
    wave: list[Report], earlier: _Readings, book: SchemaBook, workers: Workers | None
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
    guesses = workers.guesses(pending, book.names) if workers else iter(())
    for report in (*pending, *repeats):
        reading = next(guesses, None) or earlier.of(report.key)
        if not (reading and book.still_holds(reading.lookups, report.at)):
            reading = report.read(partial(book.names, at=report.at))
        # One from the store has its place already, and no longer knows whether it needs its dates.
        if reading.rows:
            earlier[report.key.of(reading)] = reading
        yield report, reading

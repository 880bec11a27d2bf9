"""Stores one observation, whole or not at all."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from lineal.ingest import linking
from lineal.ingest.declared_files import DeclarationWriter
from lineal.ingest.jobs import code_id_of, job_id_of, record_jobs, run_id_of
from lineal.ingest.late_schemas import outputs_of, reread_borrowers
from lineal.ingest.literals import Mask
from lineal.ingest.loaders import with_loaders
from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.reading import Reading
from lineal.ingest.reading_rows import ReadingWriter
from lineal.ingest.resolving import Report, read_reports
from lineal.ingest.schema_book import SchemaBook
from lineal.ingest.schema_versions import Measurement, record_measurements
from lineal.ingest.scopes import record_scope
from lineal.ingest.spans import SpanKeeper
from lineal.ingest.timeline import Sighting
from lineal.model.observation import DatasetReport, JobReport, Observation
from lineal.store import bulk, tables
from lineal.store.database import Store
from lineal.store.ids import NOTHING, to_json
from lineal.store.schema_history import SeenColumn


@dataclass
class IngestSummary:
    environment: str
    jobs: Counter[str]
    """By kind."""
    runs: int
    resolved: int = 0
    """Jobs whose SQL had to be resolved, as it or its inputs' columns were new."""
    gaps: dict[str, str] = field(default_factory=dict)
    """Why the SQL of a job could not be resolved in full, by the job's name."""


def ingest(
    store: Store, observation: Observation, *, workers: int = 1, on_job: Callable[[], None] = lambda: None
) -> IngestSummary:
    """`on_job` is called as each job with lineage is done. More than one worker means forking."""
    mask_key = store.mask_key
    with store.write() as connection:
        return _Ingest(connection, with_loaders(observation), mask_key).run(workers, on_job)


class _Ingest:
    def __init__(self, connection: Connection, observation: Observation, mask_key: bytes) -> None:
        self.connection = connection
        self.observation = observation
        self.mask_key = mask_key
        self.scope_id, environment = record_scope(connection, observation)
        self.book = SchemaBook(connection, environment)
        self.keeper = SpanKeeper(connection, self.scope_id, environment)
        self.touched: set[int] = set()
        self.rows_written: Counter[tuple[int, int]] = Counter()
        kinds = Counter(job.kind for job in observation.jobs)
        self.summary = IngestSummary(environment, kinds, sum(job.run is not None for job in observation.jobs))

    def run(self, workers: int, on_job: Callable[[], None]) -> IngestSummary:
        observation = self.observation
        record_jobs(self.connection, observation, self.scope_id, self.mask_key)
        measured = [(report, self._measurement(report)) for report in observation.datasets]
        schemas = [measurement for _, measurement in measured if measurement.columns]
        self.book.supply(schemas, observation.at)
        self._record_lineage(workers, on_job)
        if observation.scope.members is not None:
            members = [job_id_of(self.scope_id, key) for key in observation.scope.members]
            self.keeper.add_listing(observation.at, members)
            self.keeper.allow_retelling(has_fresh_columns=any(each.at >= observation.at for each in schemas))
        declared = DeclarationWriter(self.connection, observation, self.scope_id, self.summary.environment)
        if observation.declarations is not None:
            declared.write(observation.declarations)
        real = [pair for pair in measured if not pair[0].candidate or pair[1].dataset.id in self.touched]
        has_flows = linking.has_flows(self.connection)
        redescribed = self._redescribed(real) if has_flows else set()
        changed = self._record_datasets(real)
        moved_claims = self.keeper.save() | declared.moved_claims
        reread_borrowers(self.connection, changed | outputs_of(self.connection, moved_claims))
        if has_flows:
            changed |= redescribed | declared.changed
            linking.link(self.connection, declared.to_link, changed, moved_claims)
        return self.summary

    def _redescribed(self, measured: list[tuple[DatasetReport, Measurement]]) -> set[int]:
        """The datasets that the scope describes now and did not in its last report, or the reverse."""
        now = {measurement.dataset.id for report, measurement in measured if report.description}
        if not now:
            return set()
        described = tables.descriptions.c
        query = select(described.dataset_id, described.at).where(described.scope_id == self.scope_id)
        times = dict(self.connection.execute(query).all())
        latest = max(times.values(), default=0)
        before = {dataset_id for dataset_id, at in times.items() if at == latest}
        return now - before if self.observation.scope.members is None else now ^ before

    def _measurement(self, report: DatasetReport) -> Measurement:
        dataset, source = dataset_of(report.ref), self.observation.source
        named = {dataset.column_name(column.name): column for column in report.columns or ()}
        return Measurement(
            dataset,
            report.at or self.observation.at,
            run_id_of(self.scope_id, report.run) if report.run else NOTHING,
            [SeenColumn(name, column.type, column.ordinal, source) for name, column in named.items()],
            report.rows_written,
            report.loaded_at,
            report.row_count,
            to_json(report.profiles) if report.profiles else None,
        )

    def _record_lineage(self, workers: int, on_job: Callable[[], None]) -> None:
        reports, jobs = [], {}
        for job in self.observation.jobs:
            if job.lineage:
                job_id = job_id_of(self.scope_id, job.key)
                at = (job.run.ended_at if job.run else None) or self.observation.at
                mask = Mask.for_code(self.mask_key, job.code)
                reports.append(Report(job_id, code_id_of(job_id, job), job.lineage, at, mask))
                jobs[id(reports[-1])] = job
        writer = ReadingWriter(self.connection)
        for report, reading in read_reports(self.connection, reports, self.book, workers):
            self._note(jobs[id(report)], report, reading)
            writer.add(reading, (each for each in reading.lookups if not self.book.is_supplied(each)))
            on_job()
        writer.flush()

    def _note(self, job: JobReport, report: Report, reading: Reading) -> None:
        lineage = report.lineage
        sighting = Sighting(
            report.at, reading.id, lineage.evidence, bool(job.run), reading.code_id, reading.slots
        )
        self.keeper.add_sighting(report.job_id, sighting)
        self.touched |= reading.touched
        self.summary.resolved += bool(reading.rows and lineage.statements)
        if reading.gaps:
            self.summary.gaps[job.name] = reading.gaps[0]
        for statement, dataset_id in zip(lineage.statements, reading.counted, strict=True):
            if job.run and dataset_id and statement.rows is not None and statement.rows >= 0:
                self.rows_written[dataset_id, run_id_of(self.scope_id, job.run.key)] += statement.rows

    def _record_datasets(self, measured: list[tuple[DatasetReport, Measurement]]) -> set[int]:
        connection, at = self.connection, self.observation.at
        subjects = [dataset_of(job.subject) for job in self.observation.jobs if job.subject]
        named = {*subjects, *(measurement.dataset for _, measurement in measured)}
        bulk.insert_new(connection, tables.datasets, [dataset.row() for dataset in named])
        described = [
            (measurement.dataset.id, self.scope_id, at, to_json(report.description))
            for report, measurement in measured
            if report.description
        ]
        bulk.upsert(connection, tables.descriptions, described, newer="at")
        measurements = [measurement for _, measurement in measured]
        for each in measurements:
            rows = self.rows_written.pop((each.dataset.id, each.run_id), None)
            each.rows_written = rows if each.rows_written is None else each.rows_written
        for (dataset_id, run_id), rows in self.rows_written.items():
            measurements.append(Measurement(Dataset(dataset_id, "", ()), at, run_id, rows_written=rows))
        return record_measurements(connection, measurements)

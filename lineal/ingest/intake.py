"""What one observation has to add to the store, worked out without touching it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from lineal.ingest.ids import run_id_of
from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.reading import Reading
from lineal.ingest.reports import Report, reports_of
from lineal.ingest.schema_book import SchemaBook
from lineal.ingest.schema_versions import Measurement
from lineal.ingest.scopes import StoredScope
from lineal.ingest.timeline import Sighting
from lineal.model.observation import DatasetReport, Observation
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


class Intake:
    def __init__(self, observation: Observation, scope: StoredScope, book: SchemaBook, mask_key: bytes):
        self.observation = observation
        self.scope = scope
        self.book = book
        kinds = Counter(job.kind for job in observation.jobs)
        self.summary = IngestSummary(scope.environment, kinds, sum(bool(job.run) for job in observation.jobs))
        self._measured = [(report, self._measurement(report)) for report in observation.datasets]
        self.schemas = [measurement for _, measurement in self._measured if measurement.columns]
        self.reports = reports_of(observation, mask_key)
        self._touched: set[int] = set()
        self._rows_written: Counter[tuple[int, int]] = Counter()

    def note(self, report: Report, reading: Reading) -> Sighting:
        job, lineage = self.reports[report], report.lineage
        self._touched |= reading.touched
        self.summary.resolved += bool(reading.rows and lineage.statements)
        if reading.gaps:
            self.summary.gaps[job.name] = reading.gaps[0]
        for statement, dataset_id in zip(lineage.statements, reading.counted, strict=True):
            if job.run and dataset_id and statement.rows is not None and statement.rows >= 0:
                self._rows_written[dataset_id, run_id_of(self.scope.id, job.run.key)] += statement.rows
        return Sighting(
            report.at, reading.id, lineage.evidence, bool(job.run), reading.code_id, reading.slots
        )

    def datasets(self) -> set[Dataset]:
        """This and the methods below need every report to have been noted."""
        subjects = {dataset_of(job.subject) for job in self.observation.jobs if job.subject}
        return subjects | {measurement.dataset for _, measurement in self._real()}

    @cached_property
    def descriptions(self) -> list[tuple[int, int, float, str]]:
        return [
            (measurement.dataset.id, self.scope.id, self.observation.at, to_json(report.description))
            for report, measurement in self._real()
            if report.description
        ]

    def measurements(self) -> list[Measurement]:
        measurements, counted = [measurement for _, measurement in self._real()], dict(self._rows_written)
        for each in measurements:
            rows = counted.pop((each.dataset.id, each.run_id), None)
            each.rows_written = rows if each.rows_written is None else each.rows_written
        return measurements + [
            Measurement(Dataset(dataset_id, "", ()), self.observation.at, run_id, rows_written=rows)
            for (dataset_id, run_id), rows in counted.items()
        ]

    def _real(self) -> list[tuple[DatasetReport, Measurement]]:
        return [
            pair for pair in self._measured if not pair[0].candidate or pair[1].dataset.id in self._touched
        ]

    def _measurement(self, report: DatasetReport) -> Measurement:
        dataset, source = dataset_of(report.ref), self.observation.source
        named = dataset.by_name(report.columns or ())
        return Measurement(
            dataset,
            report.at or self.observation.at,
            run_id_of(self.scope.id, report.run) if report.run else NOTHING,
            [SeenColumn(name, column.type, column.ordinal, source) for name, column in named.items()],
            report.rows_written,
            report.loaded_at,
            report.row_count,
            to_json(report.profiles) if report.profiles else None,
        )

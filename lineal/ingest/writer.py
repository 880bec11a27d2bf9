"""Stores observations, whole or not at all. Each step serves all of them with the same few statements."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from sqlalchemy import Connection, select

from lineal.ingest import linking
from lineal.ingest.declared_files import DeclarationWriter
from lineal.ingest.ids import job_id_of
from lineal.ingest.intake import IngestSummary, Intake
from lineal.ingest.jobs import record_jobs
from lineal.ingest.late_schemas import outputs_of, reread_borrowers
from lineal.ingest.loaders import with_loaders
from lineal.ingest.reading_rows import ReadingWriter
from lineal.ingest.resolving import ReportReader
from lineal.ingest.schema_book import SchemaBook, StoredSchemas
from lineal.ingest.schema_versions import record_measurements
from lineal.ingest.scopes import record_scopes
from lineal.ingest.spans import SpanKeeper
from lineal.ingest.workers import Workers
from lineal.model.observation import Observation
from lineal.store import bulk, tables
from lineal.store.database import Store
from lineal.store.schema_history import Version, load_versions


def ingest(
    store: Store,
    observation: Observation,
    *,
    workers: Workers | None = None,
    on_job: Callable[[], None] = lambda: None,
) -> IngestSummary:
    """`on_job` is called as each job with lineage is done."""
    return _transaction(store, [observation], workers, on_job)[0]


def ingest_all(store: Store, observations: Sequence[Observation]) -> None:
    """Much faster than one by one. If it fails, some may be stored; giving them again does no harm."""
    if shared := [each for each in observations if _can_share(each)]:
        _transaction(store, shared, None, lambda: None)
    for observation in observations:
        if not _can_share(observation):
            ingest(store, observation)


def _can_share(observation: Observation) -> bool:
    """A project's target can move others to a new environment, and the rest replace what came before."""
    replaces = observation.declarations or any(report.description for report in observation.datasets)
    return not (observation.scope.family or replaces)


def _transaction(
    store: Store, observations: Sequence[Observation], workers: Workers | None, on_job: Callable[[], None]
) -> list[IngestSummary]:
    observations, mask_key = [with_loaders(each) for each in observations], store.mask_key
    with store.write() as connection:
        stored_schemas = cache(partial(StoredSchemas, connection))
        scopes, moved_claims = record_scopes(connection, observations)
        intakes = [
            Intake(observation, scope, SchemaBook(stored_schemas(scope.environment)), mask_key)
            for observation, scope in zip(observations, scopes, strict=True)
        ]
        record_jobs(connection, [(each.observation, each.scope.id) for each in intakes], mask_key)
        _record_graph(connection, intakes, workers, on_job)
        reread_borrowers(connection, outputs_of(connection, moved_claims))
    return [intake.summary for intake in intakes]


def _record_graph(
    connection: Connection, intakes: list[Intake], workers: Workers | None, on_job: Callable[[], None]
) -> None:
    versions = load_versions(connection, {each.dataset.id for intake in intakes for each in intake.schemas})
    for intake in intakes:
        intake.book.supply(intake.schemas, intake.observation.at, versions)
    keeper = _record_lineage(connection, intakes, workers, on_job)
    to_link: set[int] = set()
    redescribed: set[int] = set()
    moved_claims: set[int] = set()
    for intake in intakes:
        if declarations := intake.observation.declarations:
            declared = DeclarationWriter(connection, intake.observation, intake.scope)
            declared.write(declarations)
            to_link |= declared.to_link
            redescribed |= declared.changed
            moved_claims |= declared.moved_claims
    if has_flows := linking.has_flows(connection):
        redescribed.update(*(_redescribed(connection, intake) for intake in intakes))
    changed = _record_datasets(connection, intakes, versions)
    moved_claims |= keeper.save()
    reread_borrowers(connection, changed | outputs_of(connection, moved_claims))
    if has_flows:
        linking.link(connection, to_link, changed | redescribed, moved_claims)


def _record_lineage(
    connection: Connection, intakes: list[Intake], workers: Workers | None, on_job: Callable[[], None]
) -> SpanKeeper:
    keeper = SpanKeeper(connection)
    reader = ReportReader(connection, {report: each.book for each in intakes for report in each.reports})
    writer = ReadingWriter(connection, reader.stored_ids)
    for intake in intakes:
        observation, scope = intake.observation, intake.scope
        for report, reading in reader.read(list(intake.reports), intake.book, workers):
            keeper.add_sighting(scope, report.job_id, intake.note(report, reading))
            writer.add(reading, intake.book.borrowed(reading.lookups))
            on_job()
        if (members := observation.scope.members) is not None:
            keeper.add_listing(scope, observation.at, (job_id_of(scope.id, key) for key in members))
            is_fresh = any(each.at >= observation.at for each in intake.schemas)
            keeper.allow_retelling((each.job_id for each in intake.reports), has_fresh_columns=is_fresh)
    writer.flush()
    reader.remember()
    return keeper


def _record_datasets(
    connection: Connection, intakes: list[Intake], versions: dict[int, list[Version]]
) -> set[int]:
    """Return those whose schema history changed."""
    named = {dataset for intake in intakes for dataset in intake.datasets() if not versions.get(dataset.id)}
    bulk.insert_new(connection, tables.datasets, [dataset.row() for dataset in named])
    described = [row for intake in intakes for row in intake.descriptions]
    bulk.upsert(connection, tables.descriptions, described, newer="at")
    return record_measurements(
        connection, [each for intake in intakes for each in intake.measurements()], versions
    )


def _redescribed(connection: Connection, intake: Intake) -> set[int]:
    """The datasets that the scope describes now and did not in its last report, or the reverse."""
    now = {row[0] for row in intake.descriptions}
    if not now:
        return set()
    described = tables.descriptions.c
    query = select(described.dataset_id, described.at).where(described.scope_id == intake.scope.id)
    times = dict(connection.execute(query).all())
    latest = max(times.values(), default=0)
    before = {dataset_id for dataset_id, at in times.items() if at == latest}
    return now - before if intake.observation.scope.members is None else now ^ before

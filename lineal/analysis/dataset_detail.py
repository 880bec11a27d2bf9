"""Everything about one dataset: its columns, their history, and the jobs that write and test it."""

from collections import defaultdict

from sqlalchemy import bindparam, func, select

from lineal.analysis.closures import originals
from lineal.analysis.column_lineage import ColumnLineage, column_lineage
from lineal.analysis.dictionary.meanings import Meanings
from lineal.analysis.drift import drift_events, pinned_runs
from lineal.analysis.facts import RESTRICTED, DatasetFacts, describe
from lineal.analysis.job_detail import may_read_code, writers_of
from lineal.analysis.lens import ENVIRONMENT, Lens, moment
from lineal.analysis.notes import KnownColumn
from lineal.analysis.owners import directory, owners_of
from lineal.analysis.privacy.tracking import tags_reaching
from lineal.analysis.runs import last_runs, summarise
from lineal.model import results
from lineal.store.ids import public_id
from lineal.store.schema_history import load_versions
from lineal.store.tables import jobs, measurements, scopes, timelines

_VERSIONS_SHOWN = 50
_WRITERS_SHOWN = 20

_LOADED_AT = select(func.max(measurements.c.loaded_at)).where(
    measurements.c.dataset_id == bindparam("dataset"), measurements.c.loaded_at.is_not(None)
)
_CHECKS = (
    jobs.select()
    .join(scopes, scopes.c.id == jobs.c.scope_id)
    .outerjoin(timelines, timelines.c.id == jobs.c.id)
    .where(jobs.c.subject_id == bindparam("dataset"), scopes.c.environment == ENVIRONMENT)
    .where(timelines.c.retired.is_not(True))
    .order_by(jobs.c.name)
)


def dataset_detail(lens: Lens, dataset_id: int) -> results.DatasetDetail:
    fact = describe(lens, [dataset_id])[dataset_id]
    described, meanings = fact.description, Meanings(lens)
    note = meanings.of_dataset(fact)
    shown = sorted(fact.writers - lens.rights.hidden_jobs)[:_WRITERS_SHOWN]
    writers = writers_of(lens, dataset_id, shown)
    owners, teams = owners_of(lens, [fact])[dataset_id], directory(lens)
    return results.DatasetDetail(
        id=public_id(dataset_id),
        name=fact.name,
        label=fact.label,
        type=fact.type,
        platform=fact.platform,
        instance=fact.instance,
        description=note.description,
        owners=owners,
        contacts=[each for owner in owners for each in teams.addresses_of(owner) if each not in owners],
        tags=note.tags,
        url=described.get("url"),
        properties=described.get("properties", {}),
        loaded_at=moment(lens.run(_LOADED_AT, dataset=dataset_id).scalar()),
        gap=fact.gap,
        columns=_columns(
            lens,
            fact,
            meanings,
            {job for job, each in writers.items() if not may_read_code(lens, each.dag_id)},
        ),
        schema_history=_schema_history(lens, dataset_id),
        writers=sorted(writers.values(), key=lambda writer: writer.name),
        restricted_writers=bool(fact.writers & lens.rights.hidden_jobs),
        checks=_checks(lens, dataset_id),
    )


def _columns(
    lens: Lens, fact: DatasetFacts, meanings: Meanings, without_code: set[int]
) -> list[results.ColumnDetail]:
    listed = column_lineage(lens, [fact])[fact.id]
    own = [KnownColumn(column.id, fact.id, column.name) for column in listed]
    source_ids = {source.dataset_id for column in listed for source in column.direct}
    noted = {note["name"].lower() for note in fact.description.get("columns", ()) if note["description"]}
    # Descriptions are followed a level at a time. Given all that they can reach, one round does.
    copied = originals(lens, [column for column in own if column.name.lower() not in noted]).union(own)
    meanings.load(source_ids.union(column.dataset_id for column in copied))
    notes, visible = meanings.of_columns(copied), meanings.facts
    reaching = tags_reaching(lens, [fact.id])
    inherited = {key: sorted(reaching[key].difference(map(str.lower, notes[key].tags))) for key, _, _ in own}

    def sources(column: ColumnLineage) -> list[results.ColumnSource]:
        found = [
            results.ColumnSource(
                dataset_id=public_id(key), dataset=visible[key].name, column=name, subtype=subtype or None
            )
            if key in visible
            else results.ColumnSource(dataset_id=None, dataset=RESTRICTED, column=RESTRICTED, subtype=None)
            for key, name, subtype in {source[:2]: source for source in sorted(column.direct)}.values()
        ]
        return sorted(found, key=lambda source: (source.dataset, source.column))

    return [
        results.ColumnDetail(
            id=public_id(column.id),
            name=column.name,
            type=column.type,
            description=notes[column.id].description,
            inherited_from=notes[column.id].inherited_from,
            tags=notes[column.id].tags + inherited[column.id],
            inherited_tags=inherited[column.id],
            terms=meanings.terms_of(f"{fact.name}.{column.name}"),
            direct=sources(column),
            expression=None if column.expression_job in without_code else column.expression,
            reason=column.reason,
        )
        for column in listed
    ]


def _schema_history(lens: Lens, dataset_id: int) -> list[results.SchemaVersion]:
    versions = load_versions(lens.connection, [dataset_id])[dataset_id]
    changes = defaultdict(list)
    for event in drift_events(lens, [dataset_id], downstream=False):
        changes[event.at].append(event)
    # A version that only reorders columns is no news.
    shown = [each for each in versions if each is versions[0] or changes[moment(each.since)]][
        -_VERSIONS_SHOWN:
    ]
    pins = pinned_runs(lens, {version.run_id for version in shown})
    return [
        results.SchemaVersion(
            since=moment(version.since),
            columns=[results.SchemaColumn(name=column.name, type=column.type) for column in version.columns],
            changes=changes[moment(version.since)],
            **{name: pins[version.run_id][name] for name in ("job", "run", "commit")},
        )
        for version in reversed(shown)
    ]


def _checks(lens: Lens, dataset_id: int) -> list[results.Check]:
    checks = [job for job in lens.run(_CHECKS, dataset=dataset_id) if job.id not in lens.rights.hidden_jobs]
    latest = last_runs(lens, [job.id for job in checks])
    return [
        results.Check(
            name=job.name,
            kind=job.kind,
            column=job.subject_column,
            last_run=summarise(latest[job.id]) if job.id in latest else None,
        )
        for job in checks
    ]

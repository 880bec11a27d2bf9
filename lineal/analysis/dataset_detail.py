"""Everything about one dataset: its columns, their history, and the jobs that write and test it."""

import json
from collections import defaultdict
from typing import Any

from sqlalchemy import func, select

from lineal.analysis.column_lineage import ColumnLineage, column_lineage
from lineal.analysis.dictionary.meanings import Meanings
from lineal.analysis.drift import drift_events, pinned_runs
from lineal.analysis.facts import RESTRICTED, DatasetFacts, describe
from lineal.analysis.lens import Lens, moment
from lineal.analysis.notes import KnownColumn
from lineal.analysis.owners import directory, owners_of
from lineal.analysis.privacy.tracking import tags_reaching
from lineal.analysis.runs import last_runs, recent_runs, summarise
from lineal.model import results
from lineal.store import bulk
from lineal.store.ids import public_id
from lineal.store.schema_history import load_versions
from lineal.store.tables import (
    claims,
    codes,
    datasets,
    jobs,
    measurements,
    readings,
    scopes,
    spans,
    timelines,
)

_RUNS_SHOWN = 10
_VERSIONS_SHOWN = 50
_STATEMENTS_SHOWN = 10
_WRITERS_SHOWN = 20


def dataset_detail(lens: Lens, dataset_id: int) -> results.DatasetDetail:
    fact = describe(lens, [dataset_id])[dataset_id]
    described, meanings = fact.description, Meanings(lens)
    note = meanings.of_dataset(fact)
    shown = sorted(fact.writers - lens.rights.hidden_jobs)[:_WRITERS_SHOWN]
    writers = {job_id: _writer(lens, job_id, dataset_id) for job_id in shown}
    loaded_at = select(func.max(measurements.c.loaded_at)).where(measurements.c.dataset_id == dataset_id)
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
        loaded_at=moment(lens.connection.scalar(loaded_at)),
        gap=fact.gap,
        columns=_columns(
            lens,
            fact,
            meanings,
            {job for job, each in writers.items() if not _may_read_code(lens, each.dag_id)},
        ),
        schema_history=_schema_history(lens, dataset_id),
        writers=sorted(writers.values(), key=lambda writer: writer.name),
        restricted_writers=bool(fact.writers & lens.rights.hidden_jobs),
        checks=_checks(lens, dataset_id),
    )


def _may_read_code(lens: Lens, dag_id: str | None) -> bool:
    return dag_id is None or lens.rights.may_read_code(dag_id)


def _columns(
    lens: Lens, fact: DatasetFacts, meanings: Meanings, without_code: set[int]
) -> list[results.ColumnDetail]:
    listed = column_lineage(lens, [fact])[fact.id]
    source_ids = {source.dataset_id for column in listed for source in column.direct}
    visible = bulk.fetch_by_id(lens.connection, datasets, source_ids - lens.hidden(source_ids))
    notes = meanings.of_columns([KnownColumn(column.id, fact.id, column.name) for column in listed])
    reaching = tags_reaching(lens, [fact.id])
    inherited = {
        key: sorted(reaching[key].difference(map(str.lower, note.tags))) for key, note in notes.items()
    }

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


def _writer(lens: Lens, job_id: int, dataset_id: int) -> results.JobDetail:
    connection = lens.connection
    job = bulk.fetch_by_id(connection, jobs, [job_id])[job_id]
    scope = bulk.fetch_by_id(connection, scopes, [job.scope_id])[job.scope_id]
    query = select(claims.c.code_id, spans.c.basis, spans.c.reading_id).where(
        claims.c.output_id == dataset_id
    )
    query = lens.held(query, claims.c.id).where(spans.c.job_id == job_id).order_by(spans.c.valid_from.desc())
    held = connection.execute(query).all()
    its_runs = recent_runs(lens, job_id, _RUNS_SHOWN)
    launch = next((run for run in its_runs if run.dag_id), None)
    dag_id, task_id = (
        (launch.dag_id, launch.task_id) if launch else (scope.dag_id, job.key if scope.dag_id else None)
    )
    may_read = _may_read_code(lens, dag_id)
    code = bulk.fetch_by_id(connection, codes, [held[0].code_id]).get(held[0].code_id) if may_read else None
    rows_written = _rows_written(lens, dataset_id, its_runs)
    return results.JobDetail(
        name=job.name,
        kind=job.kind,
        operator=job.operator,
        scope=scope.name,
        dag_id=dag_id,
        task_id=task_id,
        schedule=job.schedule or _schedule_of(lens, dag_id, task_id),
        owners=json.loads(job.owners or "[]"),
        code=results.CodeView.model_validate(code._asdict()) if code else None,
        statements=_statements(lens, [span.reading_id for span in held]) if may_read else [],
        from_run=any(span.basis == "run" for span in held),
        runs=[summarise(run, rows_written.get(run.id)) for run in its_runs],
    )


def _schedule_of(lens: Lens, dag_id: str | None, task_id: str | None) -> str | None:
    query = select(jobs.c.schedule).join(scopes, scopes.c.id == jobs.c.scope_id)
    return (
        lens.connection.scalar(query.where(scopes.c.dag_id == dag_id, jobs.c.key == task_id))
        if dag_id
        else None
    )


def _rows_written(lens: Lens, dataset_id: int, its_runs: list[Any]) -> dict[int, int]:
    if not its_runs:
        return {}
    query = (
        select(measurements.c.run_id, func.sum(measurements.c.rows_written))
        .where(measurements.c.dataset_id == dataset_id, measurements.c.at >= its_runs[-1].at)
        .group_by(measurements.c.run_id)
    )
    return dict(lens.fetch(query, measurements.c.run_id, [run.id for run in its_runs]))


def _statements(lens: Lens, reading_ids: list[int]) -> list[str]:
    stored = bulk.fetch_by_id(lens.connection, readings, reading_ids[:_STATEMENTS_SHOWN])
    texts = (
        statement["sql"].strip()
        for reading_id in reading_ids[:_STATEMENTS_SHOWN]
        for statement in json.loads(stored[reading_id].lineage)["statements"]
    )
    return list(dict.fromkeys(texts))[:_STATEMENTS_SHOWN]


def _checks(lens: Lens, dataset_id: int) -> list[results.Check]:
    query = (
        jobs.select()
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .outerjoin(timelines, timelines.c.id == jobs.c.id)
        .where(jobs.c.subject_id == dataset_id, scopes.c.environment == lens.environment)
        .where(timelines.c.retired.is_not(True))
        .order_by(jobs.c.name)
    )
    checks = [job for job in lens.connection.execute(query) if job.id not in lens.rights.hidden_jobs]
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

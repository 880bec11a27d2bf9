"""Makes one of a run that Lineal saw for itself and that OpenLineage told of too, whichever came first."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, union

from lineal.ingest.ids import job_id_of, run_id_of, scope_id_of
from lineal.ingest.scopes import StoredScope
from lineal.ingest.spans import SpanKeeper
from lineal.model.observation import PASSING_STATES, Observation, TaskTry, is_second_hand
from lineal.sources.openlineage import DBT_SCOPE
from lineal.store import bulk
from lineal.store.tables import (
    claims,
    dataset_edges,
    jobs,
    launches,
    measurements,
    readings,
    runs,
    schema_versions,
    scopes,
    sightings,
    spans,
    timelines,
)

_LONGEST_TRY = 7 * 86400


def settle_own(connection: Connection, scoped: Sequence[tuple[Observation, int]]) -> None:
    """After the runs of any observations are stored. Each comes with its scope's id."""
    own = [each for each in scoped if not is_second_hand(each[0].source)]
    tries = {
        run_id_of(scope_id, job.run.task.relayed_key()): run_id_of(scope_id, job.run.key)
        for observation, scope_id in own
        for job in observation.jobs
        if job.kind == "task" and job.run and job.run.task
    }
    for told in bulk.fetch_by_id(connection, runs, tries).values():
        _absorb(connection, told, tries[told.id])
    for observation, _ in own:
        if observation.scope.family:
            _give_way(connection, observation.scope.family, observation.environment)


def settle_relayed(connection: Connection, observation: Observation) -> None:
    """After an observation that was made from OpenLineage events is stored."""
    scope = observation.scope
    scope_id = scope_id_of(scope.key, observation.environment)
    if scope.key.startswith(DBT_SCOPE):
        _give_way(connection, scope.name, observation.environment)
    if not (scope.dag_id and observation.jobs):
        return
    of_tasks = {job_id_of(scope_id, job.key) for job in observation.jobs}
    told = bulk.fetch_by_id(
        connection, runs, {run_id_of(scope_id, job.run.key) for job in observation.jobs if job.run}
    )
    times = [run.at for run in told.values()] or [observation.at]
    query = runs.select().where(runs.c.at.between(min(times) - _LONGEST_TRY, max(times) + _LONGEST_TRY))
    query = query.where(runs.c.job_id.in_(of_tasks))
    for run in bulk.fetch(connection, query, runs.c.dag_run_id, {run.dag_run_id for run in told.values()}):
        task = TaskTry(run.dag_id, run.task_id, run.dag_run_id, run.try_number, run.map_index)
        twin_id = run_id_of(scope_id, task.relayed_key())
        if twin_id != run.id and (twin := told.pop(twin_id, None)):
            _absorb(connection, twin, run.id)


def own_invocations(connection: Connection, project: str, invocations: Collection[str]) -> set[str]:
    """Those that the dbt hook, or `lineal ingest dbt`, has reported."""
    scope_ids: list[int] = list(connection.scalars(select(scopes.c.id).where(scopes.c.family == project)))
    ids = {run_id_of(scope, f"{each}:invocation.{project}") for scope in scope_ids for each in invocations}
    return {run.name for run in bulk.fetch_by_id(connection, runs, ids).values()}


def tasks_running_dbt(connection: Connection, dag_id: str) -> set[str]:
    """The DAG's tasks whose work the dbt hook reports, model by model."""
    query = (
        select(launches.c.task_id)
        .join(jobs, jobs.c.id == launches.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .where(launches.c.dag_id == dag_id, scopes.c.family.is_not(None))
    )
    return set(connection.scalars(query.distinct()))


def forget_told(connection: Connection, *which: ColumnElement[bool]) -> None:
    """Delete the second-hand ones of these sightings."""
    is_told = select(readings.c.id).where(
        readings.c.id == sightings.c.reading_id, readings.c.slots.like("[[-%")
    )
    connection.execute(sightings.delete().where(*which, is_told.exists()))


def _absorb(connection: Connection, told: Any, own_id: int) -> None:
    own = bulk.fetch_by_id(connection, runs, [own_id])[own_id]
    changes = {"sent_lineage": own.sent_lineage or told.sent_lineage}
    if own.state in PASSING_STATES and told.state not in PASSING_STATES:
        changes |= {"state": told.state, "ended_at": told.ended_at}
    connection.execute(runs.update().where(runs.c.id == own_id).values(changes))
    connection.execute(runs.delete().where(runs.c.id == told.id))
    its_claims = select(spans.c.claim_id).where(spans.c.job_id == told.job_id)
    touched = union(
        select(claims.c.output_id).where(claims.c.id.in_(its_claims)),
        select(dataset_edges.c.source_id).where(dataset_edges.c.claim_id.in_(its_claims)),
    )
    its_measurements = measurements.c.dataset_id.in_(touched), measurements.c.run_id == told.id
    if own.sent_lineage:
        # The rows that it wrote are counted already.
        connection.execute(measurements.update().where(*its_measurements).values(rows_written=None))
    moved = connection.execute(measurements.select().where(*its_measurements)).all()
    bulk.insert_new(connection, measurements, [(*row[:2], own_id, *row[3:]) for row in moved])
    connection.execute(measurements.delete().where(*its_measurements))
    pinned = schema_versions.c.dataset_id.in_(touched), schema_versions.c.run_id == told.id
    connection.execute(schema_versions.update().where(*pinned).values(run_id=own_id))


def _give_way(connection: Connection, project: str, environment: str | None) -> None:
    """Retire the jobs that dbt-ol told of, as of the last command that Lineal saw for itself."""
    scope_id = scope_id_of(DBT_SCOPE + project, environment)
    told = bulk.fetch_by_id(connection, scopes, [scope_id]).get(scope_id)
    if (
        told is None
        or connection.scalar(select(scopes.c.id).where(scopes.c.family == project).limit(1)) is None
    ):
        return
    keeper, scope = SpanKeeper(connection), StoredScope(scope_id, told.environment)
    its_runs = select(runs).join(jobs, jobs.c.id == runs.c.job_id).where(jobs.c.scope_id == scope_id)
    names: list[str] = list(connection.scalars(its_runs.with_only_columns(runs.c.name).distinct()))
    doubles = bulk.fetch(connection, its_runs, runs.c.name, own_invocations(connection, project, names))
    for run in doubles:
        forget_told(
            connection,
            sightings.c.job_id == run.job_id,
            sightings.c.at.between(run.at, run.ended_at or run.at),
        )
        keeper.replay(scope, run.job_id)
    for key in (measurements.c.run_id, runs.c.id):
        bulk.delete(connection, key, [run.id for run in doubles])
    own_commands = (
        select(func.max(runs.c.ended_at))
        .join(jobs, jobs.c.id == runs.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .where(
            scopes.c.family == project, scopes.c.environment == told.environment, jobs.c.kind == "invocation"
        )
    )
    if ends := [end for end in (connection.scalar(own_commands), *(run.ended_at for run in doubles)) if end]:
        keeper.add_listing(scope, max(ends), [])
        connection.execute(
            scopes.update()
            .where(scopes.c.id == scope_id)
            .values(described_at=max(told.described_at, max(ends) + 1))
        )
    keeper.save()
    job_ids = {run.job_id for run in doubles}
    never_alone = job_ids - {
        row.job_id for row in bulk.fetch(connection, select(runs.c.job_id).distinct(), runs.c.job_id, job_ids)
    }
    for key in (jobs.c.id, timelines.c.id, launches.c.job_id):
        bulk.delete(connection, key, never_alone)

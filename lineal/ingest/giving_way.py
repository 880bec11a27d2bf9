"""Keeps a scan's, a query history's or a task's rough word out of the graph where a job tells it itself."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select

from lineal.ingest.repeated_writes import made_by_jobs
from lineal.ingest.scopes import REPLACED
from lineal.model.onlookers import QUERY_HISTORY, WAREHOUSE
from lineal.model.reasons import NO_COLUMN_LINEAGE
from lineal.store import bulk
from lineal.store.ids import NOTHING
from lineal.store.tables import claims, dataset_edges, jobs, launches, scopes, spans

_ONLOOKERS = (WAREHOUSE, QUERY_HISTORY)
_YIELDING = (*_ONLOOKERS, "airflow")


def give_way(connection: Connection, moved_claims: Collection[int]) -> None:
    """Move the repeated spans on these claims' outputs out of their environment, and the others back."""
    if not (moved_claims and connection.scalar(select(scopes.c.id).where(scopes.c.source.in_(_YIELDING)))):
        return
    moved = bulk.fetch(connection, select(claims.c.output_id), claims.c.id, moved_claims)
    query = (
        select(spans, claims.c.output_id, claims.c.gap, scopes.c.source, scopes.c.environment.label("home"))
        .add_columns(scopes.c.dag_id, jobs.c.key)
        .join(claims, claims.c.id == spans.c.claim_id)
        .join(jobs, jobs.c.id == spans.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
    )
    rows = bulk.fetch(connection, query, claims.c.output_id, {row.output_id for row in moved} - {NOTHING})
    repeated = made_by_jobs(connection, {row.claim_id for row in rows if row.source == QUERY_HISTORY})
    repeated |= _repeated_views(rows) | _repeated_outlets(connection, rows)
    for row in rows:
        environment = REPLACED if row.claim_id in repeated else row.home
        if row.source in _YIELDING and row.environment != environment:
            its_spans = spans.update().where(spans.c.claim_id == row.claim_id)
            connection.execute(its_spans.values(environment=environment))


def _repeated_views(rows: list[Any]) -> set[int]:
    """A view is its job's for as long as that job gives its column lineage."""
    built = {
        (row.output_id, row.home)
        for row in rows
        if row.source not in _ONLOOKERS and row.valid_to is None and not row.gap
    }
    return {row.claim_id for row in rows if row.source == WAREHOUSE and (row.output_id, row.home) in built}


def _repeated_outlets(connection: Connection, rows: list[Any]) -> set[int]:
    """A task's inlets do not feed an outlet whose columns a job that it launches, such as dbt's, explains."""
    declared = [row for row in rows if row.source == "airflow" and row.gap == NO_COLUMN_LINEAGE]
    outputs = {row.output_id for row in declared}
    builders = {
        row.job_id: (row.output_id, row.home)
        for row in rows
        if row.output_id in outputs and row.source != "airflow" and row.valid_to is None and not row.gap
    }
    launched = bulk.fetch(connection, launches.select(), launches.c.job_id, builders)
    built = {(*builders[job_id], dag_id, task_id) for job_id, dag_id, task_id in launched}
    repeated = {row.claim_id for row in declared if (row.output_id, row.home, row.dag_id, row.key) in built}
    fed = bulk.fetch(connection, select(dataset_edges.c.claim_id), dataset_edges.c.claim_id, repeated)
    return {row.claim_id for row in fed}

"""Keeps what a scan or a query history saw out of the graph where a pipeline tells the same itself."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select

from lineal.ingest.repeated_writes import made_by_jobs
from lineal.ingest.scopes import REPLACED
from lineal.model.onlookers import QUERY_HISTORY, WAREHOUSE
from lineal.store import bulk
from lineal.store.ids import NOTHING
from lineal.store.tables import claims, jobs, scopes, spans

_ONLOOKERS = (WAREHOUSE, QUERY_HISTORY)


def give_way(connection: Connection, moved_claims: Collection[int]) -> None:
    """Move the repeated spans on these claims' outputs out of their environment, and the others back."""
    if not (moved_claims and connection.scalar(select(scopes.c.id).where(scopes.c.source.in_(_ONLOOKERS)))):
        return
    moved = bulk.fetch(connection, select(claims.c.output_id), claims.c.id, moved_claims)
    query = (
        select(spans, claims.c.output_id, claims.c.gap, scopes.c.source, scopes.c.environment.label("home"))
        .join(claims, claims.c.id == spans.c.claim_id)
        .join(jobs, jobs.c.id == spans.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
    )
    rows = bulk.fetch(connection, query, claims.c.output_id, {row.output_id for row in moved} - {NOTHING})
    repeated = made_by_jobs(connection, {row.claim_id for row in rows if row.source == QUERY_HISTORY})
    repeated |= _repeated_views(rows)
    for row in rows:
        environment = REPLACED if row.claim_id in repeated else row.home
        if row.source in _ONLOOKERS and row.environment != environment:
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

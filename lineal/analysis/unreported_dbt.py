"""Finds the tries that launched dbt, and of whose dbt run nothing arrived."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import exists, select

from lineal.analysis.lens import Lens
from lineal.ingest.ids import job_id_of
from lineal.store.keys import among
from lineal.store.tables import launches, runs, scopes

_CLOCK_SECONDS = 30


def without_dbts_report(lens: Lens, tries: Collection[Any]) -> set[int]:
    """The tries' tasks. dbt in a container may not know its task, so an invocation of that time counts."""
    if not tries:
        return set()
    projects = lens.connection.execute(select(scopes.c.id, scopes.c.family).where(scopes.c.family != ""))
    invocations = [job_id_of(scope_id, f"invocation.{family}") for scope_id, family in projects]
    own, other = runs.c, runs.alias().c
    meanwhile = other.at.between(own.at - _CLOCK_SECONDS, own.ended_at + _CLOCK_SECONDS)
    invoked = exists().where(
        among(other.job_id, invocations),
        other.dag_id.is_(None) | (other.dag_id == own.dag_id),
        meanwhile,
    )
    # `dbt-ol` reports the models, but no invocation.
    relayed = exists().where(
        launches.c.dag_id == own.dag_id,
        launches.c.task_id == own.task_id,
        launches.c.job_id != own.job_id,
        other.job_id == launches.c.job_id,
        other.dag_id == own.dag_id,
        meanwhile,
    )
    query = select(own.job_id).where(~invoked, ~relayed)
    return {row.job_id for row in lens.fetch(query, own.id, [each.id for each in tries])}

"""What a user may not see. A job belongs to the DAGs that ran it, else to its scope's, else to everyone."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from sqlalchemy import Connection, select

from lineal.store.tables import jobs, launches, scopes

Role = Literal["user", "ci", "ingest"]


@dataclass(frozen=True)
class Caller:
    """A logged-in user, or a program with a token."""

    role: Role
    name: str
    email: str | None = None


class Viewer(Protocol):
    caller: Caller

    def readable_dags(self, dag_ids: set[str]) -> set[str]: ...

    def may_read_code(self, dag_id: str) -> bool: ...


@dataclass(frozen=True)
class Rights:
    """By default, those of someone who can open the store itself."""

    hidden_dags: set[str] = field(default_factory=set)
    hidden_scopes: set[int] = field(default_factory=set)
    hidden_jobs: set[int] = field(default_factory=set)
    may_read_code: Callable[[str], bool] = field(default_factory=lambda: lambda _: True)
    caller: Caller | None = None


def rights_of(viewer: Viewer, connection: Connection) -> Rights:
    named = select(scopes.c.dag_id).where(scopes.c.dag_id.is_not(None)).union(select(launches.c.dag_id))
    known: set[str] = set(connection.scalars(named))
    hidden_dags = known - viewer.readable_dags(known)
    if not hidden_dags:
        return Rights(may_read_code=viewer.may_read_code, caller=viewer.caller)
    rows = connection.execute(
        select(jobs.c.id, jobs.c.scope_id, scopes.c.dag_id, launches.c.dag_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .outerjoin(launches, launches.c.job_id == jobs.c.id)
    ).all()
    job_dags, scope_dags = defaultdict(set), defaultdict(set)
    for job_id, scope_id, own_dag, launcher in rows:
        if dag_id := own_dag or launcher:
            job_dags[job_id].add(dag_id)
            scope_dags[scope_id].add(dag_id)
    hidden_scopes = {scope_id for scope_id, dags in scope_dags.items() if dags <= hidden_dags}
    hidden_jobs = {
        job_id
        for job_id, scope_id, *_ in rows
        if (job_dags[job_id] <= hidden_dags if job_id in job_dags else scope_id in hidden_scopes)
    }
    return Rights(hidden_dags, hidden_scopes, hidden_jobs, viewer.may_read_code, viewer.caller)

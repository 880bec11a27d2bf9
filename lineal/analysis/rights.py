"""What a user may not see."""

from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, field
from typing import Literal, Protocol

from sqlalchemy import Connection, select

from lineal.analysis.hidden_jobs import HiddenJobs
from lineal.model.onlookers import QUERY_HISTORY, WAREHOUSE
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
    hidden_jobs: Set[int] = field(default_factory=set)
    may_read_code: Callable[[str], bool] = field(default_factory=lambda: lambda _: True)
    caller: Caller | None = None
    onlooker_scopes: set[int] = field(default_factory=set)
    """With hidden DAGs: the scopes whose word does not make one of `own_datasets` known."""
    own_datasets: Callable[[Collection[int]], set[int]] = field(default_factory=lambda: lambda _: set())
    """Which of these only hidden pipelines touch."""


def rights_of(viewer: Viewer, connection: Connection) -> Rights:
    launched = select(launches.c.dag_id).join(jobs, jobs.c.id == launches.c.job_id)
    projects = select(scopes.c.id).where(scopes.c.dag_id.is_(None))
    named = select(scopes.c.dag_id, scopes.c.id).where(scopes.c.dag_id.is_not(None))
    query = launched.add_columns(jobs.c.scope_id).where(jobs.c.scope_id.in_(projects)).distinct()
    rows = connection.execute(named.union_all(query)).all()
    known = {dag_id for dag_id, _ in rows}
    hidden_dags = known - viewer.readable_dags(known)
    if not hidden_dags:
        return Rights(may_read_code=viewer.may_read_code, caller=viewer.caller)
    shown = {scope_id for dag_id, scope_id in rows if dag_id not in hidden_dags}
    hidden_scopes = {scope_id for _, scope_id in rows} - shown
    onlookers = set(connection.scalars(projects.where(scopes.c.source.in_((QUERY_HISTORY, WAREHOUSE)))))
    hidden = HiddenJobs(connection, hidden_dags, hidden_scopes, onlookers)
    return Rights(
        hidden_dags,
        hidden_scopes,
        hidden,
        viewer.may_read_code,
        viewer.caller,
        onlookers,
        hidden.own_datasets,
    )

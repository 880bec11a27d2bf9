"""What a user may not see."""

from collections import defaultdict
from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from sqlalchemy import Connection, select

from lineal.analysis.hidden_jobs import HiddenJobs
from lineal.model.onlookers import QUERY_HISTORY, WAREHOUSE
from lineal.store.keys import one_of, rows_of
from lineal.store.stamps import kept_until_changed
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
    shown_scopes: set[int] = field(default_factory=set)
    """With hidden DAGs: all scopes but the hidden ones."""


class _Pipelines(NamedTuple):
    scopes_by_dag: dict[str, list[int]]
    """A DAG's own, and those of the projects that it launches."""
    of_dags: set[int]
    of_no_dag: set[int]
    onlookers: set[int]


def rights_of(viewer: Viewer, connection: Connection) -> Rights:
    scopes_by_dag, of_dags, of_no_dag, onlookers = _pipelines(connection)
    readable = viewer.readable_dags(set(scopes_by_dag))
    hidden_dags = scopes_by_dag.keys() - readable
    if not hidden_dags:
        return Rights(may_read_code=viewer.may_read_code, caller=viewer.caller)
    shown = of_no_dag.union(*(scopes_by_dag.get(dag_id, ()) for dag_id in readable))
    hidden_scopes = of_dags - shown
    hidden = HiddenJobs(connection, hidden_dags, hidden_scopes, onlookers)
    return Rights(
        hidden_dags,
        hidden_scopes,
        hidden,
        viewer.may_read_code,
        viewer.caller,
        onlookers,
        hidden.own_datasets,
        shown,
    )


@kept_until_changed("scopes", "launches")
def _pipelines(connection: Connection) -> _Pipelines:
    every = connection.execute(select(scopes.c.dag_id, scopes.c.id, scopes.c.source)).all()
    projects = {key: source for dag_id, key, source in every if dag_id is None}
    launched = select(launches.c.dag_id, jobs.c.scope_id).join(jobs, jobs.c.id == launches.c.job_id)
    launched = launched.where(one_of(jobs.c.scope_id)).distinct()
    scopes_by_dag = defaultdict(list)
    for dag_id, scope_id, *_ in (*every, *rows_of(connection, launched, projects)):
        if dag_id is not None:
            scopes_by_dag[dag_id].append(scope_id)
    of_dags: set[int] = set().union(*scopes_by_dag.values())
    onlookers = {key for key, source in projects.items() if source in (QUERY_HISTORY, WAREHOUSE)}
    return _Pipelines(dict(scopes_by_dag), of_dags, projects.keys() - of_dags, onlookers)

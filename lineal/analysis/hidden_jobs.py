"""Which jobs a user may not see, looked up as a question meets them.

A job belongs to the DAGs that ran it, else to its scope's, else to everyone. But a warehouse's catalog and
its history of queries name every table, so what they say of a hidden DAG's own datasets is hidden too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from lineal.store import bulk
from lineal.store.ids import NOTHING
from lineal.store.keys import one_of, rows_of
from lineal.store.tables import claims, dataset_edges, jobs, launches, spans

_ONLOOKERS_AT_ONCE = 200
_LAUNCHED = select(jobs.c.id, jobs.c.scope_id, launches.c.dag_id).outerjoin(
    launches, launches.c.job_id == jobs.c.id
)
_THESE = _LAUNCHED.where(one_of(jobs.c.id))
_ASKED = jobs.alias()
_NEIGHBOURS = _LAUNCHED.where(jobs.c.scope_id.in_(select(_ASKED.c.scope_id).where(one_of(_ASKED.c.id))))
TOUCHES: list[tuple[ColumnElement[int], bulk.Query]] = [
    (key, select(key, spans.c.job_id).join(spans, spans.c.claim_id == claim_id))
    for key, claim_id in (
        (claims.c.output_id, claims.c.id),
        (dataset_edges.c.source_id, dataset_edges.c.claim_id),
    )
]
"""The dataset's column in a query for datasets and the jobs that have written them, or read them."""


class HiddenJobs(Set[int]):
    """Iterating reads every job, and `in` the job's scope. `a_set - this` reads no more than it must."""

    def __init__(self, connection: Connection, dags: set[str], scopes: set[int], onlookers: set[int]) -> None:
        self._connection = connection
        self._dags, self._scopes, self._onlooker_scopes = dags, scopes, onlookers
        self._verdicts: dict[int, bool] = {}
        self._onlookers: set[int] = set()

    def __contains__(self, job_id: Any) -> bool:
        if job_id not in self._verdicts:
            self._look_up(_NEIGHBOURS, {job_id})
            if job_id in self._onlookers:
                others = (each for each in self._onlookers if each not in self._verdicts)
                self._judge_onlookers({job_id, *islice(others, _ONLOOKERS_AT_ONCE)})
        return self._verdicts[job_id]

    def __rsub__(self, job_ids: Iterable[int]) -> set[int]:
        asked = set(job_ids)
        self._look_up(_THESE, asked)
        if waiting := asked.difference(self._verdicts):
            self._judge_onlookers(waiting)
        return {job_id for job_id in asked if not self._verdicts[job_id]}

    def __iter__(self) -> Iterator[int]:
        return (job_id for job_id in self._connection.scalars(select(jobs.c.id)).all() if job_id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @classmethod
    def _from_iterable(cls, values: Iterable[Any]) -> set[Any]:
        return set(values)

    def own_datasets(self, dataset_ids: Collection[int]) -> set[int]:
        """Those that hidden pipelines have touched, at any time, and no others."""
        touched: set[int] = set()
        shared: set[int] = set()
        for key, query in TOUCHES:
            if asked := set(dataset_ids) - shared:
                rows = rows_of(self._connection, query.where(one_of(key)), asked)
                self._look_up(_THESE, {job_id for _, job_id in rows})
                for dataset_id, job_id in rows:
                    if job_id not in self._onlookers:
                        (touched if self._verdicts[job_id] else shared).add(dataset_id)
        return touched - shared

    def _look_up(self, query: bulk.Query, job_ids: set[int]) -> None:
        """Afterwards each of these has a verdict, or is known to be an onlooker."""
        new = job_ids.difference(self._verdicts) - self._onlookers
        for job_id, scope_id, dag_id in rows_of(self._connection, query, new):
            if scope_id in self._onlooker_scopes:
                self._onlookers.add(job_id)
            else:
                is_hidden = scope_id in self._scopes or dag_id in self._dags
                self._verdicts[job_id] = self._verdicts.get(job_id, True) and is_hidden
        self._verdicts |= dict.fromkeys(new.difference(self._verdicts) - self._onlookers, False)

    def _judge_onlookers(self, job_ids: set[int]) -> None:
        touched = defaultdict(set)
        for _, query in TOUCHES:
            for dataset_id, job_id in rows_of(self._connection, query.where(one_of(spans.c.job_id)), job_ids):
                touched[job_id].add(dataset_id)
        own = self.own_datasets(set().union(*touched.values()) - {NOTHING})
        self._verdicts |= {job_id: not own.isdisjoint(touched[job_id]) for job_id in job_ids}

"""Which jobs a user may not see, looked up a scope at a time as a question meets them.

A job belongs to the DAGs that ran it, else to its scope's, else to everyone. But a warehouse's catalog and
its history of queries name every table, so what they say of a hidden DAG's own datasets is hidden too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, select

from lineal.store import bulk
from lineal.store.ids import NOTHING
from lineal.store.tables import claims, dataset_edges, jobs, launches, spans

_ONLOOKERS_AT_ONCE = 200
_ASKED = jobs.alias()
_NEIGHBOURS = (
    select(jobs.c.id, jobs.c.scope_id, launches.c.dag_id)
    .outerjoin(launches, launches.c.job_id == jobs.c.id)
    .where(jobs.c.scope_id == select(_ASKED.c.scope_id).filter_by(id=bindparam("job")).scalar_subquery())
)
TOUCHES: list[tuple[ColumnElement[int], bulk.Query]] = [
    (key, select(key, spans.c.job_id).join(spans, spans.c.claim_id == claim_id))
    for key, claim_id in (
        (claims.c.output_id, claims.c.id),
        (dataset_edges.c.source_id, dataset_edges.c.claim_id),
    )
]
"""The dataset's column in a query for datasets and the jobs that have written them, or read them."""


class HiddenJobs(Set[int]):
    """Iterating reads every job, so test membership, or have it on the right of `-` or `&`."""

    def __init__(self, connection: Connection, dags: set[str], scopes: set[int], onlookers: set[int]) -> None:
        self._connection = connection
        self._dags, self._scopes, self._onlooker_scopes = dags, scopes, onlookers
        self._verdicts: dict[int, bool] = {}
        self._onlookers: set[int] = set()

    def __contains__(self, job_id: Any) -> bool:
        if self._is_onlooker(job_id) and job_id not in self._verdicts:
            others = (each for each in self._onlookers if each not in self._verdicts)
            self._judge_onlookers({job_id, *islice(others, _ONLOOKERS_AT_ONCE)})
        return self._verdicts.setdefault(job_id, False)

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
            for dataset_id, job_id in bulk.fetch(self._connection, query, key, set(dataset_ids) - shared):
                if dataset_id not in shared and not self._is_onlooker(job_id):
                    (touched if job_id in self else shared).add(dataset_id)
        return touched - shared

    def _is_onlooker(self, job_id: int) -> bool:
        if job_id not in self._verdicts and job_id not in self._onlookers:
            for each, scope_id, dag_id in self._connection.execute(_NEIGHBOURS, {"job": job_id}):
                if scope_id in self._onlooker_scopes:
                    self._onlookers.add(each)
                else:
                    is_hidden = scope_id in self._scopes or dag_id in self._dags
                    self._verdicts[each] = self._verdicts.get(each, True) and is_hidden
        return job_id in self._onlookers

    def _judge_onlookers(self, job_ids: set[int]) -> None:
        touched = defaultdict(set)
        for _, query in TOUCHES:
            for dataset_id, job_id in bulk.fetch(self._connection, query, spans.c.job_id, job_ids):
                touched[job_id].add(dataset_id)
        own = self.own_datasets(set().union(*touched.values()) - {NOTHING})
        self._verdicts |= {job_id: not own.isdisjoint(touched[job_id]) for job_id in job_ids}

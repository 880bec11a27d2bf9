"""The latest runs of jobs."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, or_, select

from lineal.analysis.lens import MOMENT, Lens, moment
from lineal.model.results import RunSummary
from lineal.store.bulk import Query
from lineal.store.keys import one_of
from lineal.store.tables import jobs, runs

_IS_READABLE = or_(runs.c.dag_id.is_(None), ~one_of(runs.c.dag_id, "hidden_dags"))
_NEWEST_FIRST = runs.select().where(runs.c.at <= MOMENT, _IS_READABLE).order_by(runs.c.at.desc())
_RECENT = _NEWEST_FIRST.where(runs.c.job_id == bindparam("job")).limit(bindparam("count"))


def last_runs(lens: Lens, job_ids: Collection[int], *conditions: Any) -> dict[int, Any]:
    """Each job's latest run, as a row of `runs`, among those that the viewer may see."""
    query, hidden = _latest(*conditions), lens.rights.hidden_dags
    # Few runs are hidden, so the long list of DAGs is sent only for them.
    rows = lens.rows(query, set(job_ids) - lens.rights.hidden_jobs, hidden_dags=())
    rows += lens.rows(query, [run.job_id for run in rows if run.dag_id in hidden], hidden_dags=hidden)
    return {run.job_id: run for run in rows if run.dag_id not in hidden}


def recent_runs(lens: Lens, job_id: int, count: int) -> list[Any]:
    return list(lens.run(_RECENT, job=job_id, count=count, hidden_dags=lens.rights.hidden_dags))


def summarise(run: Any, rows_written: int | None = None) -> RunSummary:
    times = {"started_at": moment(run.started_at), "ended_at": moment(run.ended_at)}
    return RunSummary.model_validate(run._asdict() | times | {"rows_written": rows_written})


@lru_cache(maxsize=16)
def _latest(*conditions: Any) -> Query:
    its_latest = _NEWEST_FIRST.with_only_columns(runs.c.id).where(runs.c.job_id == jobs.c.id, *conditions)
    found = runs.alias()
    query = select(found).join_from(jobs, found, found.c.id == its_latest.limit(1).scalar_subquery())
    return query.where(one_of(jobs.c.id))

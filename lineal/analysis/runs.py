"""The latest runs of jobs."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select

from lineal.analysis.lens import Lens, moment
from lineal.model.results import RunSummary
from lineal.store import bulk
from lineal.store.tables import jobs, runs


def last_runs(lens: Lens, job_ids: Collection[int], *conditions: Any) -> dict[int, Any]:
    """Each job's latest run, as a row of `runs`, among those that the viewer may see."""
    latest = select(runs.c.id).where(runs.c.job_id == jobs.c.id, *_visible(lens), *conditions)
    query = select(latest.order_by(runs.c.at.desc()).limit(1).scalar_subquery()).select_from(jobs)
    run_ids = [
        row[0] for row in lens.fetch(query, jobs.c.id, set(job_ids) - lens.rights.hidden_jobs) if row[0]
    ]
    return {row.job_id: row for row in lens.fetch(runs.select(), runs.c.id, run_ids)}


def recent_runs(lens: Lens, job_id: int, count: int) -> list[Any]:
    query = runs.select().where(runs.c.job_id == job_id, *_visible(lens)).order_by(runs.c.at.desc())
    return list(lens.connection.execute(query.limit(count)))


def summarise(run: Any, rows_written: int | None = None) -> RunSummary:
    times = {"started_at": moment(run.started_at), "ended_at": moment(run.ended_at)}
    return RunSummary.model_validate(run._asdict() | times | {"rows_written": rows_written})


def _visible(lens: Lens) -> list[Any]:
    hidden = lens.rights.hidden_dags
    readable = (
        [runs.c.dag_id.is_(None) | ~bulk.among(lens.connection, runs.c.dag_id, hidden)] if hidden else []
    )
    return readable if lens.as_of is None else [*readable, runs.c.at <= lens.as_of]

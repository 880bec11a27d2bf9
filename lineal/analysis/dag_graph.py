"""A DAG's datasets, with their ancestry and descendants."""

import difflib
from collections import Counter
from dataclasses import replace
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, case, select

from lineal.analysis.closures import ancestry
from lineal.analysis.lens import ENVIRONMENT, Lens, held
from lineal.analysis.marked_graph import Reach, marked_graph
from lineal.analysis.runs import last_runs
from lineal.analysis.tasks import current_tasks, task_gaps
from lineal.errors import NotFoundError
from lineal.model.results import DagGraph, TaskGap
from lineal.store.ids import NOTHING
from lineal.store.keys import one_of
from lineal.store.tables import claims, dataset_edges, jobs, launches, scopes, spans, timelines

MAX_DAG_DATASETS = 1000
_FIRST_VIEW = 100

_JOBS = jobs.join(scopes, (scopes.c.id == jobs.c.scope_id) & (scopes.c.environment == ENVIRONMENT))
_TASKS = (
    select(jobs.c.id, jobs.c.key, timelines.c.retired)
    .select_from(_JOBS.outerjoin(timelines, timelines.c.id == jobs.c.id))
    .where(scopes.c.dag_id == bindparam("dag"))
)
_LAUNCHES = _JOBS.join(launches, launches.c.job_id == jobs.c.id)
_LAUNCHED = (
    select(launches.c.job_id, launches.c.task_id)
    .select_from(_LAUNCHES)
    .where(launches.c.dag_id == bindparam("dag"))
)
_CLAIMS = (
    held(select(claims.c.output_id, spans.c.basis), claims.c.id)
    .join(jobs, jobs.c.id == spans.c.job_id)
    .add_columns(case((jobs.c.kind == "task", jobs.c.key)))
    .where(one_of(spans.c.job_id))
)
_INPUTS = held(select(dataset_edges.c.source_id), dataset_edges.c.claim_id).where(one_of(spans.c.job_id))


class _Work(NamedTuple):
    written: set[int]
    read: Counter[int]
    bases: set[tuple[str | None, Literal["runs", "code"]]]
    """Where the claims come from, with the task's id where the job is a task."""


def dag_graph(lens: Lens, dag_id: str, task_id: str | None = None, reach: Reach | None = None) -> DagGraph:
    """The graph of a DAG, or of one of its tasks."""
    own_jobs = _jobs_of(lens, dag_id, task_id)
    written, read, bases = _work_of(lens, own_jobs)
    own = sorted(written | read.keys(), key=lambda dataset_id: (-read[dataset_id], dataset_id))
    reach = reach or Reach()
    shown = own[:MAX_DAG_DATASETS]
    # The most read of a huge DAG's datasets, with their sources, fill its first view.
    if len(shown) < len(own) and reach.nearest:
        shown, reach = shown[:_FIRST_VIEW], replace(reach, down=reach.down or 0)
    graph = marked_graph(lens, shown, reach, written)
    kinds = {basis for _, basis in bases}
    return DagGraph(
        dag_id=dag_id,
        environment=lens.environment,
        has_runs=any(last_runs(lens, some) for some in (sorted(own_jobs)[:100], own_jobs)),
        basis=None if not kinds else "both" if len(kinds) > 1 else kinds.pop(),
        tasks_from_code=sorted(task for task, basis in bases if task and basis == "code"),
        nodes=graph.nodes,
        edges=graph.edges,
        truncated=graph.truncated or len(shown) < len(own),
        gaps=[gap for gap in _task_gaps(lens, dag_id) if task_id in (None, gap.task_id)],
    )


def dag_ancestry(lens: Lens, dag_id: str) -> set[int]:
    """The datasets that a DAG touches and all that they come from, as far as the viewer may see."""
    written, read, _ = _work_of(lens, _jobs_of(lens, dag_id))
    reached = ancestry(lens, written | read.keys())
    return reached - lens.hidden(reached)


def require_known_dag(lens: Lens, dag_id: str) -> None:
    ran = select(launches.c.dag_id).select_from(_LAUNCHES)
    scanned = select(scopes.c.dag_id).where(scopes.c.environment == lens.environment, scopes.c.dag_id != "")
    known = set(lens.run(ran.union(scanned)).scalars()) - lens.rights.hidden_dags
    if dag_id not in known:
        near = difflib.get_close_matches(dag_id, known)
        advice = f"Did you mean: {', '.join(near)}?" if near else "Run it, then ask again."
        raise NotFoundError(f"Lineal knows no DAG named {dag_id!r}. {advice}")


def _jobs_of(lens: Lens, dag_id: str, task_id: str | None = None) -> set[int]:
    """The DAG's tasks, or one of them, and the jobs that the current ones launch."""
    tasks = lens.run(_TASKS, dag=dag_id).all()
    retired = {task.key for task in tasks if task.retired}
    rows = lens.run(_LAUNCHED, dag=dag_id)
    by_task = [*((task.id, task.key) for task in tasks), *(row for row in rows if row.task_id not in retired)]
    return {job_id for job_id, its_task in by_task if task_id in (None, its_task)}


def _work_of(lens: Lens, job_ids: set[int]) -> _Work:
    claimed = lens.rows(_CLAIMS, job_ids)
    return _Work(
        {output_id for output_id, _, _ in claimed} - {NOTHING},
        Counter(key for (key,) in lens.rows(_INPUTS, job_ids)),
        {(task_id, "runs" if basis == "run" else "code") for _, basis, task_id in claimed},
    )


def _task_gaps(lens: Lens, dag_id: str) -> list[TaskGap]:
    names = {task.id: task.task_id for task in current_tasks(lens, [dag_id])}
    gaps = sorted((names[job_id], reason) for job_id, reason in task_gaps(lens, names).items())
    return [TaskGap(task_id=task_id, reason=reason) for task_id, reason in gaps]

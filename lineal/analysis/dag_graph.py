"""A DAG's datasets, with their ancestry and descendants."""

import difflib
from collections import defaultdict
from typing import Any, Literal

from sqlalchemy import select

from lineal.analysis.drift import find_drift
from lineal.analysis.facts import RESTRICTED, describe
from lineal.analysis.lens import Lens
from lineal.analysis.runs import last_runs
from lineal.analysis.tasks import current_tasks, task_gaps
from lineal.analysis.trace import Surroundings, name_places
from lineal.analysis.walk import Place, walk
from lineal.errors import NotFoundError
from lineal.model.results import DagGraph, GraphNode, TaskGap
from lineal.store.ids import NOTHING
from lineal.store.tables import claims, dataset_edges, jobs, launches, scopes, spans, timelines

MAX_DAG_DATASETS = 1000
MAX_PER_SIDE = 500
RECENT_DRIFT_SECONDS = 30 * 86400
_STATES_WORST_FIRST = ("failed", "upstream_failed", "running", "deferred", "warning", "success", "skipped")


def dag_graph(lens: Lens, dag_id: str, *, up: int | None = None, down: int | None = None) -> DagGraph:
    own_jobs = _jobs_of(lens, dag_id)
    written, read = _datasets_of(lens, own_jobs)
    own = [*sorted(written), *sorted(read - written)]
    around = Surroundings([Place.of_dataset(dataset_id) for dataset_id in own[:MAX_DAG_DATASETS]])
    limit = len(around.positions) + MAX_PER_SIDE
    around.extend(lens, "upstream", depth=up, limit=limit)
    around.extend(lens, "downstream", depth=down, limit=limit)
    facts = describe(lens, [place.id for place in around.positions])
    plain = name_places(lens, around.positions, facts)

    writers = {job_id for fact in facts.values() for job_id in fact.writers} - lens.rights.hidden_jobs
    states = {job_id: run.state for job_id, run in last_runs(lens, writers).items()}
    dags = _dags_of(lens, writers)
    seen_made = _made_in_runs(lens, writers)
    recent = defaultdict(list)
    for drift in find_drift(lens, facts):
        if not (drift.reverts or drift.reverted_at) and drift.version.since > lens.now - RECENT_DRIFT_SECONDS:
            recent[drift.dataset_id].append(drift.change.change)
    nodes = []
    for place, node in plain.items():
        marks: dict[str, Any] = {}
        if node.type != RESTRICTED:
            its_writers = facts[place.id].writers
            its_states = {states.get(job_id) for job_id in its_writers}
            marks = {
                "written_by_dag": place.id in written,
                "from_code": bool(its_writers & writers) and place.id not in seen_made,
                "dag_ids": sorted({dag for job_id in its_writers for dag in dags[job_id]}),
                "last_state": next((state for state in _STATES_WORST_FIRST if state in its_states), None),
                "drift": len(recent[place.id]),
                "breaking_drift": any(change != "added" for change in recent[place.id]),
            }
        nodes.append(GraphNode(**vars(node), **marks))
    bases = _bases(lens, own_jobs)
    kinds = {basis for _, basis in bases}
    return DagGraph(
        dag_id=dag_id,
        environment=lens.environment,
        has_runs=bool(last_runs(lens, own_jobs)),
        basis=None if not kinds else "both" if len(kinds) > 1 else kinds.pop(),
        tasks_from_code=sorted(task_id for task_id, basis in bases if task_id and basis == "code"),
        nodes=sorted(nodes, key=lambda node: (node.hops, node.name, node.id)),
        edges=around.edges(lens, plain),
        truncated=around.truncated or len(own) > MAX_DAG_DATASETS,
        gaps=_task_gaps(lens, dag_id),
    )


def dag_ancestry(lens: Lens, dag_id: str) -> set[int]:
    """The datasets that a DAG touches and all that they come from, as far as the viewer may see."""
    written, read = _datasets_of(lens, _jobs_of(lens, dag_id))
    reached = {place.id for place in walk(lens, map(Place.of_dataset, written | read), "upstream").hops}
    return reached - lens.hidden(reached)


def require_known_dag(lens: Lens, dag_id: str) -> None:
    ran = _in_environment(lens, select(launches.c.dag_id).join(jobs, jobs.c.id == launches.c.job_id))
    scanned = select(scopes.c.dag_id).where(scopes.c.environment == lens.environment, scopes.c.dag_id != "")
    known = set(lens.connection.scalars(ran.union(scanned))) - lens.rights.hidden_dags
    if dag_id not in known:
        near = difflib.get_close_matches(dag_id, known)
        advice = f"Did you mean: {', '.join(near)}?" if near else "Run it, then ask again."
        raise NotFoundError(f"Lineal knows no DAG named {dag_id!r}. {advice}")


def _in_environment(lens: Lens, query: Any) -> Any:
    return query.join(scopes, scopes.c.id == jobs.c.scope_id).where(scopes.c.environment == lens.environment)


def _jobs_of(lens: Lens, dag_id: str) -> set[int]:
    """The DAG's tasks, and the jobs that its current tasks launch."""
    query = select(jobs.c.id, jobs.c.key, timelines.c.retired).outerjoin(
        timelines, timelines.c.id == jobs.c.id
    )
    tasks = lens.connection.execute(_in_environment(lens, query).where(scopes.c.dag_id == dag_id)).all()
    retired = {task.key for task in tasks if task.retired}
    launched = select(launches.c.job_id, launches.c.task_id).join(jobs, jobs.c.id == launches.c.job_id)
    rows = lens.connection.execute(_in_environment(lens, launched).where(launches.c.dag_id == dag_id))
    return {task.id for task in tasks} | {job_id for job_id, task_id in rows if task_id not in retired}


def _datasets_of(lens: Lens, job_ids: set[int]) -> tuple[set[int], set[int]]:
    outputs = lens.held(select(claims.c.output_id), claims.c.id)
    inputs = lens.held(select(dataset_edges.c.source_id), dataset_edges.c.claim_id)
    written, read = (
        {row[0] for row in lens.fetch(query, spans.c.job_id, job_ids)} for query in (outputs, inputs)
    )
    return written - {NOTHING}, read


def _bases(lens: Lens, job_ids: set[int]) -> set[tuple[str | None, Literal["runs", "code"]]]:
    """Where the jobs' claims come from, with the task's id where the job is a task."""
    query = select(jobs.c.key, jobs.c.kind, spans.c.basis).join(spans, spans.c.job_id == jobs.c.id)
    rows = lens.fetch(query.where(lens.holds).distinct(), spans.c.job_id, job_ids)
    return {
        (key if kind == "task" else None, "runs" if basis == "run" else "code") for key, kind, basis in rows
    }


def _made_in_runs(lens: Lens, job_ids: set[int]) -> set[int]:
    query = lens.held(select(claims.c.output_id), claims.c.id).where(spans.c.basis == "run")
    return {row.output_id for row in lens.fetch(query, spans.c.job_id, job_ids)}


def _dags_of(lens: Lens, job_ids: set[int]) -> dict[int, set[str]]:
    own = select(jobs.c.id, scopes.c.dag_id).join(scopes, scopes.c.id == jobs.c.scope_id)
    launched = lens.fetch(select(launches.c.job_id, launches.c.dag_id), launches.c.job_id, job_ids)
    dags = defaultdict(set)
    for job_id, dag_id in (*launched, *lens.fetch(own, jobs.c.id, job_ids)):
        if dag_id and dag_id not in lens.rights.hidden_dags:
            dags[job_id].add(dag_id)
    return dags


def _task_gaps(lens: Lens, dag_id: str) -> list[TaskGap]:
    names = {task.id: task.task_id for task in current_tasks(lens, [dag_id])}
    gaps = sorted((names[job_id], reason) for job_id, reason in task_gaps(lens, names).items())
    return [TaskGap(task_id=task_id, reason=reason) for task_id, reason in gaps]

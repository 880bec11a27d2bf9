"""The datasets around some others, with the marks that a drawing of them shows."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from lineal.analysis.drift import find_drift
from lineal.analysis.facts import RESTRICTED, describe
from lineal.analysis.lens import Lens
from lineal.analysis.runs import last_runs
from lineal.analysis.trace import Surroundings, in_reading_order, name_places
from lineal.analysis.walk import Place, Side, walk
from lineal.model.results import Graph, GraphNode
from lineal.store.ids import NOTHING
from lineal.store.tables import claims, dataset_edges, jobs, launches, scopes, spans

MAX_PER_SIDE = 2000
RECENT_DRIFT_SECONDS = 30 * 86400
_STATES_WORST_FIRST = ("failed", "upstream_failed", "running", "deferred", "warning", "success", "skipped")


@dataclass(frozen=True)
class Reach:
    """Hops on each side. A side without goes as far as whole hops add `nearest` datasets, or to its end."""

    up: int | None = None
    down: int | None = None
    nearest: int | None = None


def marked_graph(lens: Lens, own: Sequence[int], reach: Reach, written: Collection[int] = ()) -> Graph:
    starts = [Place.of_dataset(dataset_id) for dataset_id in own]
    around = Surroundings(starts)
    sides: dict[Side, int | None] = {"upstream": reach.up, "downstream": reach.down}
    truncated = False
    for side, depth in sides.items():
        if depth is None and reach.nearest is not None:
            depth = _hops_within(lens, starts, side, reach.nearest)
        limit = len(starts) + MAX_PER_SIDE
        truncated |= len(around.extend(lens, side, depth=depth, limit=limit).hops) >= limit
    nodes = _marked(lens, around, written)
    return Graph(nodes=in_reading_order(nodes.values()), edges=around.edges(lens, nodes), truncated=truncated)


def _hops_within(lens: Lens, starts: list[Place], side: Side, count: int) -> int | None:
    """The most hops, and at least one, that add no more than `count` datasets. None if all of them do."""
    hops = walk(lens, starts, side, limit=len(starts) + count + 1).hops
    return max(1, max(hops.values()) - 1) if len(hops) > len(starts) + count else None


def _marked(lens: Lens, around: Surroundings, written: Collection[int]) -> dict[Place, GraphNode]:
    facts = describe(lens, [place.id for place in around.positions])
    writers = {job_id for fact in facts.values() for job_id in fact.writers} - lens.rights.hidden_jobs
    states = {job_id: run.state for job_id, run in last_runs(lens, writers).items()}
    dags = _dags_of(lens, writers)
    seen_made = _made_in_runs(lens, writers)
    recent = _recent_changes(lens, facts)
    inputs, outputs = (_neighbour_counts(lens, facts, side) for side in ("upstream", "downstream"))
    nodes = {}
    for place, node in name_places(lens, around.positions, facts).items():
        if node.type == RESTRICTED:
            nodes[place] = GraphNode(**vars(node))
            continue
        its_writers = facts[place.id].writers
        its_states = {states.get(job_id) for job_id in its_writers}
        nodes[place] = GraphNode(
            **vars(node),
            written_by_dag=place.id in written,
            from_code=bool(its_writers & writers) and place.id not in seen_made,
            dag_ids=sorted({dag for job_id in its_writers for dag in dags[job_id]}),
            last_state=next((state for state in _STATES_WORST_FIRST if state in its_states), None),
            drift=len(recent[place.id]),
            breaking_drift=any(change != "added" for change in recent[place.id]),
            inputs=inputs.get(place.id, 0),
            outputs=outputs.get(place.id, 0),
        )
    return nodes


def _recent_changes(lens: Lens, dataset_ids: Collection[int]) -> dict[int, list[str]]:
    recent = defaultdict(list)
    for drift in find_drift(lens, dataset_ids):
        if not (drift.reverts or drift.reverted_at) and drift.version.since > lens.now - RECENT_DRIFT_SECONDS:
            recent[drift.dataset_id].append(str(drift.change.change))
    return recent


def _neighbour_counts(lens: Lens, dataset_ids: Collection[int], side: Side) -> dict[int, int]:
    edges = dataset_edges.c
    near, far = (
        (edges.target_id, edges.source_id) if side == "upstream" else (edges.source_id, edges.target_id)
    )
    query = lens.held(select(near, func.count(far.distinct())), edges.claim_id)
    return dict(lens.fetch(query.where(far != near, far != NOTHING).group_by(near), near, dataset_ids))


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

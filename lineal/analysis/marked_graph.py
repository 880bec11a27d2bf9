"""The datasets around some others, with the marks that a drawing of them shows."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, func, select

from lineal.analysis.drift import find_drift
from lineal.analysis.facts import RESTRICTED, describe
from lineal.analysis.lens import Lens, held
from lineal.analysis.runs import last_runs
from lineal.analysis.trace import Position, in_reading_order, name_links, name_places, positions_of
from lineal.analysis.walk import Link, Place, Side, step
from lineal.model.results import Graph, GraphNode
from lineal.store.ids import NOTHING
from lineal.store.keys import one_of
from lineal.store.tables import dataset_edges, jobs, launches, scopes

MAX_PER_SIDE = 2000
_LINKS_EACH = 10
"""To a dataset of a hop, at most, on average. Past that, a first view leaves the hop unread."""
RECENT_DRIFT_SECONDS = 30 * 86400
_STATES_WORST_FIRST = ("failed", "upstream_failed", "running", "deferred", "warning", "success", "skipped")

_edges = dataset_edges.c
_ENDS = {"upstream": (_edges.target_id, _edges.source_id), "downstream": (_edges.source_id, _edges.target_id)}
_NEIGHBOURS = {
    side: held(select(far), _edges.claim_id).where(one_of(near), far != near, far != NOTHING)
    for side, (near, far) in _ENDS.items()
}
_NEW_NEIGHBOURS = {
    side: _NEIGHBOURS[side].where(~one_of(far, "known")).limit(bindparam("most"))
    for side, (_, far) in _ENDS.items()
}
_READER_COUNTS = (
    _NEIGHBOURS["downstream"]
    .with_only_columns(_edges.source_id, func.count(_edges.target_id.distinct()))
    .group_by(_edges.source_id)
)
_DAGS = (
    select(jobs.c.id, scopes.c.dag_id, launches.c.dag_id)
    .join_from(jobs, scopes, scopes.c.id == jobs.c.scope_id)
    .outerjoin(launches, launches.c.job_id == jobs.c.id)
    .where(one_of(jobs.c.id))
)


@dataclass(frozen=True)
class Reach:
    """Hops on each side. A side without goes as far as whole hops add `nearest` datasets, or to its end."""

    up: int | None = None
    down: int | None = None
    nearest: int | None = None


def marked_graph(
    lens: Lens, own: Sequence[int], reach: Reach, written: Collection[int] | None = None
) -> Graph:
    """`written` are those of a DAG's `own` datasets that it does not just read."""
    reached: dict[Side, dict[Place, int]] = {
        "upstream": _hops(lens, own, own, "upstream", reach.up, reach.nearest),
        "downstream": _hops(
            lens, own, own if written is None else written, "downstream", reach.down, reach.nearest
        ),
    }
    positions = positions_of(reached)
    incoming = list(step(lens, [*positions], "upstream", ()))
    nodes = _marked(lens, positions, incoming, written or ())
    return Graph(
        nodes=in_reading_order(nodes.values()),
        edges=name_links(lens, [link for link in incoming if link.source in nodes], nodes),
        truncated=any(len(hops) >= len(own) + MAX_PER_SIDE for hops in reached.values()),
    )


def _hops(
    lens: Lens, own: Sequence[int], main: Collection[int], side: Side, depth: int | None, nearest: int | None
) -> dict[Place, int]:
    """A first hop that is more than `nearest` is still taken, but only from the `main` datasets.

    So a DAG that reads a hub does not open on all of the hub's other readers.
    """
    hops = dict.fromkeys(own, 0)
    frontier: Collection[int] = own
    for level in itertools.count(1) if depth is None else range(1, depth + 1):
        if depth is not None or nearest is None:
            frontier = _whole_hop(lens, frontier, side, hops)
        elif (fitting := _small_hop(lens, frontier, side, hops, len(own) + nearest - len(hops))) is not None:
            frontier = fitting
        else:
            frontier = _whole_hop(lens, set(own).intersection(main), side, hops) if level == 1 else []
        frontier = sorted(frontier)[: len(own) + MAX_PER_SIDE - len(hops)]
        if not frontier:
            break
        hops |= dict.fromkeys(frontier, level)
    return {Place.of_dataset(key): level for key, level in hops.items()}


def _whole_hop(lens: Lens, frontier: Collection[int], side: Side, known: Collection[int]) -> set[int]:
    return {key for (key,) in lens.rows(_NEIGHBOURS[side], frontier)}.difference(known)


def _small_hop(
    lens: Lens, frontier: Collection[int], side: Side, known: Collection[int], room: int
) -> set[int] | None:
    """None if it has more datasets than there is room for, or too many links."""
    if room < 0:
        return None
    most = min(room + 1, MAX_PER_SIDE) * _LINKS_EACH
    found = [key for (key,) in lens.rows(_NEW_NEIGHBOURS[side], frontier, known=known, most=most)]
    return set(found) if len(found) < most and len(set(found)) <= room else None


def _marked(
    lens: Lens, positions: dict[Place, Position], incoming: list[Link], written: Collection[int]
) -> dict[Place, GraphNode]:
    facts = describe(lens, [place.id for place in positions])
    writers = {job_id for fact in facts.values() for job_id in fact.writers} - lens.rights.hidden_jobs
    states = {job_id: run.state for job_id, run in last_runs(lens, writers).items()}
    dags = _dags_of(lens, writers)
    recent = _recent_changes(lens, facts)
    inputs = Counter(target for source, target in {link[:2] for link in incoming} if source != target)
    outputs = dict(lens.rows(_READER_COUNTS, facts))
    nodes = {}
    for place, node in name_places(lens, positions, facts).items():
        if node.type == RESTRICTED:
            nodes[place] = GraphNode(**vars(node))
            continue
        its_writers = facts[place.id].writers
        its_states = {states.get(job_id) for job_id in its_writers}
        nodes[place] = GraphNode(
            **vars(node),
            written_by_dag=place.id in written,
            from_code=bool(its_writers & writers) and not facts[place.id].is_seen_made,
            dag_ids=sorted({dag for job_id in its_writers for dag in dags[job_id]}),
            last_state=next((state for state in _STATES_WORST_FIRST if state in its_states), None),
            drift=len(recent[place.id]),
            breaking_drift=any(change != "added" for change in recent[place.id]),
            inputs=inputs[place],
            outputs=outputs.get(place.id, 0),
        )
    return nodes


def _recent_changes(lens: Lens, dataset_ids: Collection[int]) -> dict[int, list[str]]:
    recent = defaultdict(list)
    for drift in find_drift(lens, dataset_ids):
        if not (drift.reverts or drift.reverted_at) and drift.version.since > lens.now - RECENT_DRIFT_SECONDS:
            recent[drift.dataset_id].append(str(drift.change.change))
    return recent


def _dags_of(lens: Lens, job_ids: set[int]) -> dict[int, set[str]]:
    dags: dict[int, set[str]] = defaultdict(set)
    for job_id, *dag_ids in lens.rows(_DAGS, job_ids):
        dags[job_id] |= set(filter(None, dag_ids)) - lens.rights.hidden_dags
    return dags

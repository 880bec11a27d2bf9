"""Where something comes from, and where it goes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeVar

from sqlalchemy import select

from lineal.analysis.facts import RESTRICTED, DatasetFacts, describe, named
from lineal.analysis.lens import Lens, held
from lineal.analysis.walk import MAX_NODES, Link, Place, Side, walk
from lineal.model.reasons import SETTLED_REASONS
from lineal.model.results import Edge, EdgeKind, Node, Trace
from lineal.store.ids import public_id
from lineal.store.keys import one_of
from lineal.store.tables import claim_columns, columns, jobs

Direction = Literal["up", "down", "both"]
Position = tuple[int, Literal["start", "upstream", "downstream"]]
"""Hops, and on which side."""
AnyNode = TypeVar("AnyNode", bound=Node)
_SIDES: dict[Direction, list[Side]] = {
    "up": ["upstream"],
    "down": ["downstream"],
    "both": ["upstream", "downstream"],
}
COLUMN_NAMES = select(columns.c.id, columns.c.name).where(one_of(columns.c.id))
_JOB_NAMES = select(jobs.c.id, jobs.c.name).where(one_of(jobs.c.id))
_REASONS = held(select(claim_columns.c.column_id, claim_columns.c.reason), claim_columns.c.claim_id).where(
    one_of(claim_columns.c.column_id), claim_columns.c.reason.is_not(None)
)


def trace(
    lens: Lens,
    start: Place,
    direction: Direction = "both",
    *,
    depth: int | None = None,
    indirect: bool = False,
    limit: int = MAX_NODES,
) -> Trace:
    relations = ("direct", "indirect") if indirect else ("direct",)
    walks = {
        side: walk(lens, [start], side, depth=depth, relations=relations, limit=limit)
        for side in _SIDES[direction]
    }
    nodes = name_places(lens, positions_of({side: each.hops for side, each in walks.items()}))
    return Trace(
        nodes=in_reading_order(nodes.values()),
        edges=name_links(lens, {link for each in walks.values() for link in each.links}, nodes),
        truncated=any(each.truncated for each in walks.values()),
    )


def positions_of(reached: Mapping[Side, Mapping[Place, int]]) -> dict[Place, Position]:
    """A place that lies on both sides goes to the nearer one."""
    positions: dict[Place, Position] = {}
    for side, its_hops in reached.items():
        for place, hops in its_hops.items():
            if place not in positions or hops < positions[place][0]:
                positions[place] = hops, side if hops else "start"
    return positions


def name_links(lens: Lens, links: Collection[Link], nodes: Mapping[Place, Node]) -> list[Edge]:
    job_names = dict(lens.rows(_JOB_NAMES, {link.job_id for link in links} - lens.rights.hidden_jobs))
    grouped: dict[tuple[Place, Place, EdgeKind], set[str]] = defaultdict(set)
    for source, target, kind, job_id in links:
        grouped[source, target, kind].update([job_names[job_id]] if job_id in job_names else [])
    edges = [
        Edge.model_validate(
            {
                "from": nodes[source].name,
                "to": nodes[target].name,
                "source_id": nodes[source].id,
                "target_id": nodes[target].id,
                "kind": kind,
                "jobs": sorted(names),
            }
        )
        for (source, target, kind), names in grouped.items()
    ]
    return sorted(edges, key=lambda edge: (edge.source, edge.target, edge.kind, edge.source_id))


def name_places(
    lens: Lens, positions: dict[Place, Position], facts: dict[int, DatasetFacts] | None = None
) -> dict[Place, Node]:
    """A node for each place. One that the viewer may not see keeps only its position."""
    dataset_ids = {place.dataset_id for place in positions}
    hidden = lens.hidden(dataset_ids)
    column_ids = [place.id for place in positions if place.is_column]
    column_names = dict(lens.rows(COLUMN_NAMES, column_ids))
    gaps = {key: reason for key, reason in lens.rows(_REASONS, column_ids) if reason not in SETTLED_REASONS}
    # A column needs only its dataset's name, unless it has a gap that a hidden job may have left.
    told_of = {place.dataset_id for place in positions if not place.is_column or place.id in gaps}
    facts = facts or describe(lens, told_of) | named(lens, dataset_ids - told_of)
    nodes = {}
    for number, (place, (hops, side)) in enumerate(positions.items()):
        fact = facts[place.dataset_id]
        if place.dataset_id in hidden:
            # Even its id would let a guessed name be confirmed.
            node = Node(
                id=f"{RESTRICTED}-{number}",
                name=RESTRICTED,
                label="Restricted",
                type=RESTRICTED,
                hops=hops,
                side=side,
            )
        elif place.is_column:
            column = column_names[place.id]
            node = Node(
                id=public_id(place.id),
                name=f"{fact.name}.{column}",
                label=column,
                type="column",
                hops=hops,
                side=side,
                dataset_id=public_id(fact.id),
                platform=fact.platform,
                gap=None if fact.writers & lens.rights.hidden_jobs else gaps.get(place.id),
            )
        else:
            node = Node(
                id=public_id(place.id),
                name=fact.name,
                label=fact.label,
                type=fact.type,
                hops=hops,
                side=side,
                platform=fact.platform,
                gap=fact.gap,
            )
        nodes[place] = node
    return nodes


def in_reading_order(nodes: Iterable[AnyNode]) -> list[AnyNode]:
    return sorted(nodes, key=lambda node: (node.hops, node.name, node.id))

"""Where something comes from, and where it goes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeVar

from sqlalchemy import select

from lineal.analysis.facts import RESTRICTED, DatasetFacts, describe
from lineal.analysis.lens import Lens
from lineal.analysis.walk import MAX_NODES, Link, Place, Side, Walk, walk
from lineal.model.reasons import SETTLED_REASONS
from lineal.model.results import Edge, EdgeKind, Node, Trace
from lineal.store import bulk
from lineal.store.ids import public_id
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
    around = Surroundings([start])
    for side in _SIDES[direction]:
        around.extend(lens, side, depth=depth, relations=relations, limit=limit)
    nodes = name_places(lens, around.positions)
    return Trace(
        nodes=in_reading_order(nodes.values()), edges=around.edges(lens, nodes), truncated=around.truncated
    )


class Surroundings:
    """What walks from the same places reach."""

    def __init__(self, starts: Collection[Place]) -> None:
        self._starts = starts
        self._links: set[Link] = set()
        self.positions: dict[Place, Position] = dict.fromkeys(starts, (0, "start"))
        self.truncated = False

    def extend(
        self,
        lens: Lens,
        side: Side,
        *,
        depth: int | None,
        limit: int,
        relations: Collection[str] = ("direct",),
    ) -> Walk:
        walked = walk(lens, self._starts, side, depth=depth, relations=relations, limit=limit)
        self._links |= walked.links
        self.truncated |= walked.truncated
        for place, hops in walked.hops.items():
            if place not in self.positions or hops < self.positions[place][0]:
                self.positions[place] = hops, side
        return walked

    def edges(self, lens: Lens, nodes: Mapping[Place, Node]) -> list[Edge]:
        shown = {link.job_id for link in self._links} - lens.rights.hidden_jobs
        job_names = dict(lens.fetch(select(jobs.c.id, jobs.c.name), jobs.c.id, shown))
        grouped: dict[tuple[Place, Place, EdgeKind], set[str]] = defaultdict(set)
        for source, target, kind, job_id in self._links:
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
    facts = facts or describe(lens, dataset_ids)
    hidden = lens.hidden(dataset_ids)
    column_ids = [place.id for place in positions if place.is_column]
    column_rows = bulk.fetch_by_id(lens.connection, columns, column_ids)
    query = lens.held(select(claim_columns.c.column_id, claim_columns.c.reason), claim_columns.c.claim_id)
    rows = lens.fetch(query.where(claim_columns.c.reason.is_not(None)), claim_columns.c.column_id, column_ids)
    gaps = {column_id: reason for column_id, reason in rows if reason not in SETTLED_REASONS}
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
            column = column_rows[place.id].name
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

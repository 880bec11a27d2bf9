"""Walks the graph level by level over indexed keys, never loading more than it reaches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.model.reasons import SETTLED_REASONS
from lineal.model.results import EdgeKind
from lineal.store.ids import NOTHING
from lineal.store.tables import claim_columns, claims, column_edges, columns, dataset_edges, spans

Side = Literal["upstream", "downstream"]
MAX_NODES = 50_000


class Place(NamedTuple):
    """A dataset, or a column of one."""

    id: int
    dataset_id: int

    @classmethod
    def of_dataset(cls, dataset_id: int) -> "Place":
        return cls(dataset_id, dataset_id)

    @property
    def is_column(self) -> bool:
        return self.id != self.dataset_id


class Link(NamedTuple):
    source: Place
    target: Place
    kind: EdgeKind
    job_id: int


@dataclass
class Walk:
    hops: dict[Place, int]
    links: set[Link] = field(default_factory=set)
    truncated: bool = False


def walk(
    lens: Lens,
    starts: Iterable[Place],
    side: Side,
    *,
    depth: int | None = None,
    relations: Collection[str] = ("direct",),
    limit: int = MAX_NODES,
) -> Walk:
    """From a column, follow `relations`; where column lineage has a gap, go on by whole datasets."""
    result = Walk(dict.fromkeys(starts, 0))
    frontier = list(result.hops)
    level = 0
    while frontier:
        level += 1
        links = sorted(step(lens, frontier, side, relations))
        frontier = []
        for link in links:
            reached = link.target if side == "downstream" else link.source
            if reached not in result.hops:
                if len(result.hops) >= limit or (depth is not None and level > depth):
                    result.truncated = True
                    continue
                result.hops[reached] = level
                frontier.append(reached)
            result.links.add(link)
    return result


def step(lens: Lens, places: list[Place], side: Side, relations: Collection[str]) -> Iterator[Link]:
    """The links that leave these places on one side."""
    own_columns = {place.id: place for place in places if place.is_column}
    yield from _dataset_links(lens, [place.id for place in places if not place.is_column], side)
    if own_columns:
        column_links = _column_links_down if side == "downstream" else _column_links_up
        yield from column_links(lens, own_columns, relations)


def _dataset_links(lens: Lens, dataset_ids: list[int], side: Side) -> Iterator[Link]:
    edges = dataset_edges.c
    query = lens.held(select(edges.source_id, edges.target_id, spans.c.job_id), edges.claim_id)
    key = edges.source_id if side == "downstream" else edges.target_id
    for source, target, job_id in lens.fetch(query, key, dataset_ids):
        if target != NOTHING:
            yield Link(Place(source, source), Place(target, target), "table", job_id)


def _column_links_down(lens: Lens, places: dict[int, Place], relations: Collection[str]) -> Iterator[Link]:
    edges = column_edges.c
    query = select(edges.source_id, edges.target_id, claims.c.output_id, edges.relation, spans.c.job_id)
    query = lens.held(query.join(claims, claims.c.id == edges.claim_id), edges.claim_id)
    for source, target, output, relation, job_id in lens.fetch(query, edges.source_id, places):
        if target != NOTHING and relation in relations:
            yield Link(places[source], Place(target, output), relation, job_id)
    by_dataset = _by_dataset(places)
    tables = dataset_edges.c
    opaque = lens.held(select(tables.source_id, tables.target_id, spans.c.job_id), tables.claim_id)
    for source, target, job_id in lens.fetch(opaque.where(tables.opaque), tables.source_id, by_dataset):
        if target not in (NOTHING, source):
            yield from (Link(place, Place(target, target), "table", job_id) for place in by_dataset[source])


def _column_links_up(lens: Lens, places: dict[int, Place], relations: Collection[str]) -> Iterator[Link]:
    edges = column_edges.c
    by_dataset = _by_dataset(places)
    query = select(edges.source_id, columns.c.dataset_id, edges.target_id, edges.relation, spans.c.job_id)
    query = lens.held(query.join(columns, columns.c.id == edges.source_id), edges.claim_id)
    # What picks a dataset's rows bears on each of its columns.
    keys = [*places, *by_dataset] if "indirect" in relations else list(places)
    for source, dataset_id, target, relation, job_id in lens.fetch(query, edges.target_id, keys):
        if relation in relations:
            for place in by_dataset.get(target) or [places[target]]:
                yield Link(Place(source, dataset_id), place, relation, job_id)
    yield from _opaque_links_up(lens, by_dataset)


def _opaque_links_up(lens: Lens, by_dataset: dict[int, list[Place]]) -> Iterator[Link]:
    tables = dataset_edges.c
    query = select(tables.source_id, tables.target_id, tables.claim_id, spans.c.job_id).where(tables.opaque)
    opaque = lens.fetch(lens.held(query, tables.claim_id), tables.target_id, by_dataset)
    explained = {
        (row.claim_id, row.column_id)
        for row in lens.fetch(
            claim_columns.select(), claim_columns.c.claim_id, {row.claim_id for row in opaque}
        )
        if row.reason in SETTLED_REASONS
    }
    for source, target, claim_id, job_id in opaque:
        for place in by_dataset[target]:
            if (claim_id, place.id) not in explained and source != target:
                yield Link(Place(source, source), place, "table", job_id)


def _by_dataset(places: dict[int, Place]) -> dict[int, list[Place]]:
    grouped = defaultdict(list)
    for place in places.values():
        grouped[place.dataset_id].append(place)
    return grouped

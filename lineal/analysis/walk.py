"""Walks the graph level by level over indexed keys, never loading more than it reaches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sqlalchemy import select

from lineal.analysis.lens import Lens, held
from lineal.model.reasons import SETTLED_REASONS
from lineal.model.results import EdgeKind
from lineal.store.bulk import Query
from lineal.store.ids import NOTHING
from lineal.store.keys import one_of
from lineal.store.tables import claim_columns, claims, column_edges, columns, dataset_edges, spans

Side = Literal["upstream", "downstream"]
MAX_NODES = 50_000

_tables, _edges = dataset_edges.c, column_edges.c
_TABLE_LINKS = held(select(_tables.source_id, _tables.target_id, spans.c.job_id), _tables.claim_id)
_TABLES: dict[Side, Query] = {
    "downstream": _TABLE_LINKS.where(one_of(_tables.source_id)),
    "upstream": _TABLE_LINKS.where(one_of(_tables.target_id)),
}
_OPAQUE_DOWN = _TABLES["downstream"].where(_tables.opaque)
_OPAQUE_UP = _TABLES["upstream"].where(_tables.opaque).add_columns(_tables.claim_id)
_COLUMN_LINKS = held(
    select(_edges.source_id, _edges.target_id, _edges.relation, spans.c.job_id), _edges.claim_id
)
_COLUMNS_DOWN = (
    _COLUMN_LINKS.add_columns(claims.c.output_id)
    .join(claims, claims.c.id == _edges.claim_id)
    .where(one_of(_edges.source_id))
)
_COLUMNS_UP = (
    _COLUMN_LINKS.add_columns(columns.c.dataset_id)
    .join(columns, columns.c.id == _edges.source_id)
    .where(one_of(_edges.target_id))
)
_REASONS = select(claim_columns.c.claim_id, claim_columns.c.column_id, claim_columns.c.reason).where(
    one_of(claim_columns.c.claim_id)
)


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
    for source, target, job_id in lens.rows(_TABLES[side], dataset_ids):
        if target != NOTHING:
            yield Link(Place(source, source), Place(target, target), "table", job_id)


def _column_links_down(lens: Lens, places: dict[int, Place], relations: Collection[str]) -> Iterator[Link]:
    for source, target, relation, job_id, output in lens.rows(_COLUMNS_DOWN, places):
        if target != NOTHING and relation in relations:
            yield Link(places[source], Place(target, output), relation, job_id)
    by_dataset = _by_dataset(places)
    for source, target, job_id in lens.rows(_OPAQUE_DOWN, by_dataset):
        if target not in (NOTHING, source):
            yield from (Link(place, Place(target, target), "table", job_id) for place in by_dataset[source])


def _column_links_up(lens: Lens, places: dict[int, Place], relations: Collection[str]) -> Iterator[Link]:
    by_dataset = _by_dataset(places)
    # What picks a dataset's rows bears on each of its columns.
    keys = [*places, *by_dataset] if "indirect" in relations else list(places)
    for source, target, relation, job_id, dataset_id in lens.rows(_COLUMNS_UP, keys):
        if relation in relations:
            for place in by_dataset.get(target) or [places[target]]:
                yield Link(Place(source, dataset_id), place, relation, job_id)
    yield from _opaque_links_up(lens, by_dataset)


def _opaque_links_up(lens: Lens, by_dataset: dict[int, list[Place]]) -> Iterator[Link]:
    opaque = lens.rows(_OPAQUE_UP, by_dataset)
    reasons = lens.rows(_REASONS, {row.claim_id for row in opaque})
    explained = {(claim_id, key) for claim_id, key, reason in reasons if reason in SETTLED_REASONS}
    for source, target, job_id, claim_id in opaque:
        for place in by_dataset[target]:
            if (claim_id, place.id) not in explained and source != target:
                yield Link(Place(source, source), place, "table", job_id)


def _by_dataset(places: dict[int, Place]) -> dict[int, list[Place]]:
    grouped = defaultdict(list)
    for place in places.values():
        grouped[place.dataset_id].append(place)
    return grouped

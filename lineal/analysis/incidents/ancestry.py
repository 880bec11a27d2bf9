"""What fed a dataset or column at any time of a period."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import ColumnElement, and_, or_, select

from lineal.analysis.lens import Lens
from lineal.analysis.walk import Place, step, walk
from lineal.store.tables import claim_columns, claims, column_edges, columns, dataset_edges, spans

MAX_DATASETS = 5000


@dataclass
class _Period(Lens):
    """Holds the lineage from before a change too, since the change may have cut it."""

    since: float = 0

    @cached_property
    def holds(self) -> ColumnElement[bool]:
        not_ended = or_(spans.c.valid_to.is_(None), spans.c.valid_to > self.since)
        return and_(spans.c.environment == self.environment, spans.c.valid_from <= self.now, not_ended)


class Ancestry:
    def __init__(self, lens: Lens, start: Place, since: float) -> None:
        self._lens = _Period(lens.connection, lens.environment, lens.rights, lens.as_of, since)
        self.start = start.dataset_id
        walked = walk(self._lens, [Place.of_dataset(self.start)], "upstream", limit=MAX_DATASETS)
        self.truncated = walked.truncated
        self.hops = {place.id: hops for place, hops in walked.hops.items()}
        self.readers: dict[int, list[int]] = defaultdict(list)
        for source, target in sorted({(link.source.id, link.target.id) for link in walked.links}):
            if source != target:
                self.readers[source].append(target)
        self.derived = {target for targets in self.readers.values() for target in targets}
        """The datasets that known SQL makes from others."""
        self.derived -= {target for _, target in self._opaque_inputs(list(self.hops))}
        self._feeds: dict[Place, set[tuple[Place, bool]]] = defaultdict(set)
        self._places = self._follow(start)
        self.carrying = {place.dataset_id for place in self._carrying(start)}
        """The datasets whose values flow into the start, where the others only pick its rows."""

    @cached_property
    def columns(self) -> dict[int, dict[str, str] | None]:
        """By dataset, the names of the columns on the path by their lower case. None if all may be."""
        found: dict[int, dict[str, str]] = {dataset_id: {} for dataset_id in self.hops}
        query = select(columns.c.dataset_id, columns.c.folded, columns.c.name)
        for dataset_id, folded, name in self._lens.fetch(
            query, columns.c.id, [each.id for each in self._places]
        ):
            found.setdefault(dataset_id, {})[folded] = name
        return {key: None if Place.of_dataset(key) in self._places else each for key, each in found.items()}

    def path_from(self, dataset_id: int) -> list[int]:
        path = [dataset_id]
        while path[-1] != self.start:
            path.append(min(self.readers[path[-1]], key=self.hops.__getitem__))
        return path

    def _follow(self, start: Place) -> set[Place]:
        seen, frontier = set(), {start}
        while frontier:
            seen |= frontier
            self._open([place.id for place in frontier if not place.is_column])
            self._step([place for place in frontier if place.is_column])
            fed = {source for place in frontier for source, _ in self._feeds[place]}
            frontier = {place for place in fed - seen if place.dataset_id in self.hops}
        return seen

    def _step(self, places: list[Place]) -> None:
        for link in step(self._lens, places, "upstream", ("direct", "indirect")):
            self._feeds[link.target].add((link.source, link.kind != "indirect"))

    def _open(self, dataset_ids: list[int]) -> None:
        """A whole dataset needs its columns, what bears on it as a whole, and the inputs behind a gap."""
        lens, edges = self._lens, column_edges.c
        made = select(claims.c.output_id, claim_columns.c.column_id, claims.c.output_id)
        made = lens.held(made.join(claim_columns, claim_columns.c.claim_id == claims.c.id), claims.c.id)
        rows = lens.fetch(made, claims.c.output_id, dataset_ids)
        named = select(edges.target_id, edges.source_id, columns.c.dataset_id)
        named = lens.held(named.join(columns, columns.c.id == edges.source_id), edges.claim_id)
        rows += lens.fetch(named, edges.target_id, set(dataset_ids) - {row[0] for row in rows})
        rows += [(target, source, source) for source, target in self._opaque_inputs(dataset_ids)]
        for dataset_id, *source in rows:
            self._feeds[Place.of_dataset(dataset_id)].add((Place(*source), True))

    def _opaque_inputs(self, dataset_ids: list[int]) -> list[tuple[int, int]]:
        edges = dataset_edges.c
        query = self._lens.held(select(edges.source_id, edges.target_id).where(edges.opaque), edges.claim_id)
        return self._lens.fetch(query, edges.target_id, dataset_ids)

    def _carrying(self, start: Place) -> set[Place]:
        seen, waiting = {start}, [start]
        while waiting:
            new = {source for source, flows in self._feeds[waiting.pop()] if flows} - seen
            seen |= new
            waiting += new
        return seen

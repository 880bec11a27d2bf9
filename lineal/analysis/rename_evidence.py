"""What lineage says about a rename."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.store.ids import NOTHING, column_id
from lineal.store.schema_history import Version, load_versions
from lineal.store.tables import column_edges, columns, spans


@dataclass
class RenameEvidence:
    """A lost column and a new one are the same if they are made from the same sources."""

    lens: Lens
    dataset_id: int
    previous: Version
    version: Version

    def __call__(self, old_name: str, new_name: str) -> bool | None:
        old, new = self._sources.get(old_name), self._sources.get(new_name)
        if not old or not new:
            return None
        if old == new:
            return True
        # Different sources say nothing if the old ones are gone too: they may have been renamed themselves.
        return False if old <= self._surviving_sources else None

    @cached_property
    def _sources(self) -> dict[str, set[tuple[int, str, str]]]:
        old, new = ({column.name for column in each.columns} for each in (self.previous, self.version))
        edges = column_edges.c
        query = select(
            edges.target_id, columns.c.dataset_id, columns.c.name, edges.subtype, spans.c.valid_from
        )
        query = (
            query.join(columns, columns.c.id == edges.source_id)
            .join(spans, spans.c.claim_id == edges.claim_id)
            .where(edges.relation == "direct", spans.c.valid_from <= self.version.last_seen)
            .order_by(spans.c.valid_from)
        )
        names = {column_id(self.dataset_id, name): name for name in old ^ new}
        latest: dict[str, tuple[float, set[tuple[int, str, str]]]] = {}
        for target, dataset_id, name, subtype, since in self.lens.fetch(query, edges.target_id, names):
            if names[target] not in latest or latest[names[target]][0] < since:
                latest[names[target]] = since, set()
            latest[names[target]][1].add((dataset_id, name, subtype))
        return {name: sources for name, (_, sources) in latest.items()}

    @cached_property
    def _surviving_sources(self) -> set[tuple[int, str, str]]:
        sources = set().union(*self._sources.values())
        versions = load_versions(self.lens.connection, {source[0] for source in sources})
        then = {
            dataset_id: {column.name for column in version.columns}
            for dataset_id, history in versions.items()
            for version in history
            if version.since <= self.version.since or version.run_id == self.version.run_id != NOTHING
        }
        return {source for source in sources if source[1] in then.get(source[0], ())}

"""All that lies upstream, however far, in one query. For hops and links, see `walk`."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import CTE, ColumnElement, Table, select

from lineal.analysis.lens import Lens, held
from lineal.analysis.notes import KnownColumn
from lineal.store.keys import one_of
from lineal.store.tables import column_edges, columns, dataset_edges


def _upstream(edges: Table, *conditions: ColumnElement[Any]) -> CTE:
    sources = held(select(edges.c.source_id), edges.c.claim_id).where(*conditions)
    found: CTE = sources.where(one_of(edges.c.target_id)).cte(recursive=True)
    return found.union(sources.join(found, found.c.source_id == edges.c.target_id))


_ANCESTORS = select(_upstream(dataset_edges))
_copied = _upstream(column_edges, column_edges.c.relation == "direct", column_edges.c.subtype == "identity")
_ORIGINALS = select(columns.c.id, columns.c.dataset_id, columns.c.name).where(
    columns.c.id.in_(select(_copied))
)


def ancestry(lens: Lens, dataset_ids: Collection[int]) -> set[int]:
    """These datasets, and all that they come from."""
    return {key for (key,) in lens.rows(_ANCESTORS, dataset_ids)}.union(dataset_ids)


def originals(lens: Lens, copies: Collection[KnownColumn]) -> set[KnownColumn]:
    """The columns whose values reach these unchanged."""
    return set(map(KnownColumn._make, lens.rows(_ORIGINALS, [column.id for column in copies])))

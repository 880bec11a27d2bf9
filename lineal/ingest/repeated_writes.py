"""Tells which of a query history's writes a known job made.

A history names no task, so a write is taken for a job's if it does nothing to its table that the table's
jobs do not do, or once did. So a correction by hand to a pipeline's table is not the pipeline's.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select

from lineal.model.onlookers import QUERY_HISTORY
from lineal.model.reasons import FROM_CLIENT, SEED
from lineal.store import bulk
from lineal.store.tables import claim_columns, claims, column_edges, dataset_edges, jobs, scopes, spans


@dataclass
class _Doings:
    """What some claims do to one table."""

    gaps: set[str | None] = field(default_factory=set)
    inputs: set[int] = field(default_factory=set)
    edges: set[tuple[int, int, str]] = field(default_factory=set)
    takes_values: bool = False

    def covers(self, write: "_Doings") -> bool:
        uses_columns = any(relation != "reference" for _, _, relation in write.edges)
        if self.gaps == {SEED}:
            return not (write.inputs or uses_columns)
        if None not in self.gaps:
            # Nobody saw how the table's jobs write it, so this may well be how.
            return bool(self.gaps)
        if write.takes_values and not (uses_columns or self.takes_values):
            return False
        return write.inputs <= self.inputs and (write.gaps != {None} or write.edges <= self.edges)


def made_by_jobs(connection: Connection, claim_ids: Collection[int]) -> set[int]:
    query = select(claims.c.id, claims.c.output_id, claims.c.gap)
    writes = bulk.fetch(connection, query, claims.c.id, claim_ids)
    by_jobs = (
        query.join(spans, spans.c.claim_id == claims.c.id)
        .join(jobs, jobs.c.id == spans.c.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .where(scopes.c.source != QUERY_HISTORY)
    )
    known = bulk.fetch(connection, by_jobs.distinct(), claims.c.output_id, {row.output_id for row in writes})
    of_table = _doings(connection, known, "output_id")
    suspects = [row for row in writes if row.output_id in of_table]
    of_claim = _doings(connection, suspects, "id")
    return {row.id for row in suspects if of_table[row.output_id].covers(of_claim[row.id])}


def _doings(connection: Connection, claim_rows: list[Any], grouped_by: str) -> dict[int, _Doings]:
    groups: dict[int, _Doings] = defaultdict(_Doings)
    of_claim = {row.id: groups[getattr(row, grouped_by)] for row in claim_rows}
    for row in claim_rows:
        of_claim[row.id].gaps.add(row.gap)
    for edge in bulk.fetch(connection, dataset_edges.select(), dataset_edges.c.claim_id, of_claim):
        if edge.source_id != edge.target_id:
            of_claim[edge.claim_id].inputs.add(edge.source_id)
    filled = bulk.fetch(connection, claim_columns.select(), claim_columns.c.claim_id, of_claim)
    for column in filled:
        of_claim[column.claim_id].takes_values |= column.reason == FROM_CLIENT
    # Column edges are indexed by their target: a column, or the table as a whole.
    targets = {column.column_id for column in filled} | {row.output_id for row in claim_rows}
    for edge in bulk.fetch(connection, column_edges.select(), column_edges.c.target_id, targets):
        if doings := of_claim.get(edge.claim_id):
            doings.edges.add((edge.target_id, edge.source_id, edge.relation))
    return dict(groups)

"""The part of production that a change reaches, to be copied into a throwaway store."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Column, Connection, select

from lineal.analysis.lens import Lens
from lineal.ingest.names import Dataset
from lineal.model import identity
from lineal.store import bulk, tables
from lineal.store.tables import claims, column_edges, columns, dataset_edges, datasets, jobs, spans


def stored_dataset(row: Any) -> Dataset:
    parts = row.name.split(".") if identity.dialect_of(row.instance) else [row.name]
    if len(parts) == 1 and "://" in row.instance:
        parts = [row.name.removeprefix(row.instance).removeprefix("/")]
    return Dataset(row.id, row.instance, tuple(parts))


class Excerpt:
    def __init__(self, lens: Lens, superseded: set[int]) -> None:
        """`superseded` are the jobs that the change removes, or whose newer code is at hand."""
        self._lens = lens
        self._superseded = superseded
        self._outputs: dict[int, int] = {}
        """Of the claims that were reached."""
        self._edges: list[Any] = []

    def outputs_of_readers(self, dataset_ids: Collection[int]) -> set[Dataset]:
        lens, edges = self._lens, dataset_edges.c
        query = lens.held(select(edges.claim_id, edges.target_id, spans.c.job_id), edges.claim_id)
        rows = [
            r for r in lens.fetch(query, edges.source_id, dataset_ids) if r.job_id not in self._superseded
        ]
        self._outputs |= {row.claim_id: row.target_id for row in rows}
        found = bulk.fetch_by_id(lens.connection, datasets, {row.target_id for row in rows})
        return set(map(stored_dataset, found.values()))

    def column_uses(self) -> dict[int, list[Any]]:
        """By source column: the claim, its target, its output and the relation."""
        uses: dict[int, list[Any]] = defaultdict(list)
        lens, edges = self._lens, column_edges.c
        inputs = lens.fetch(select(dataset_edges.c.source_id), dataset_edges.c.claim_id, self._outputs)
        query = column_edges.select().join(columns, columns.c.id == edges.source_id)
        rows = lens.fetch(query, columns.c.dataset_id, {row.source_id for row in inputs})
        self._edges = [row for row in rows if row.claim_id in self._outputs]
        for row in self._edges:
            uses[row.source_id].append(
                (row.claim_id, row.target_id, self._outputs[row.claim_id], row.relation)
            )
        return uses

    def copy_to(self, scratch: Connection, dataset_ids: Collection[int], job_ids: set[int]) -> None:
        """Also copies what names and owns these datasets and jobs."""
        lens = self._lens

        def copy(key: Column[Any], values: Collection[Any]) -> list[Any]:
            rows = lens.fetch(key.table.select(), key, values)
            bulk.insert_new(scratch, key.table, map(tuple, rows))
            return rows

        written = lens.held(select(claims.c.id, spans.c.job_id), claims.c.id)
        writers = lens.fetch(written, claims.c.output_id, dataset_ids)
        claim_ids = {*self._outputs, *(row.id for row in writers if row.job_id not in self._superseded)}
        held = lens.fetch(spans.select().where(lens.holds), spans.c.claim_id, claim_ids)
        bulk.insert_new(
            scratch, spans, bulk.in_column_order(spans, ({**r._asdict(), "valid_to": None} for r in held))
        )
        copy(claims.c.id, claim_ids)
        bulk.insert_new(scratch, column_edges, map(tuple, self._edges))
        touched = {*dataset_ids, *(row.source_id for row in copy(dataset_edges.c.claim_id, claim_ids))}
        job_ids = job_ids | {row.job_id for row in held}
        dag_ids = {row.dag_id for row in copy(tables.launches.c.job_id, job_ids)}
        scope_rows = lens.connection.execute(tables.scopes.select()).all()
        bulk.insert_new(scratch, tables.scopes, map(tuple, scope_rows))
        tasks = copy(jobs.c.scope_id, [row.id for row in scope_rows if row.dag_id in dag_ids])
        copy(tables.timelines.c.id, [row.id for row in tasks])
        touched |= {row.subject_id for row in copy(jobs.c.id, job_ids) if row.subject_id}
        copy(tables.declarations.c.scope_id, [row.id for row in scope_rows])
        for key in (datasets.c.id, tables.descriptions.c.dataset_id):
            copy(key, touched)
        copy(columns.c.dataset_id, touched if self._edges else ())

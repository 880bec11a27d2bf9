"""The current columns of datasets, each with its direct sources or the reason that it has none."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from lineal.analysis.facts import DatasetFacts
from lineal.analysis.lens import Lens
from lineal.model.reasons import NOT_SHOWN, NOT_WRITTEN, SOURCE, doubt
from lineal.store.ids import column_id
from lineal.store.schema_history import load_histories
from lineal.store.tables import claim_columns, claims, column_edges, columns, spans


class Source(NamedTuple):
    dataset_id: int
    column: str
    subtype: str


@dataclass
class ColumnLineage:
    id: int
    name: str
    type: str | None
    direct: set[Source] = field(default_factory=set)
    expression: str | None = None
    expression_job: int | None = None
    reason: str | None = None
    is_written: bool = False


def column_lineage(lens: Lens, facts: Collection[DatasetFacts]) -> dict[int, list[ColumnLineage]]:
    histories = load_histories(lens.connection, [fact.id for fact in facts], lens.environment)
    schemas = {dataset_id: history.columns_at(lens.as_of) for dataset_id, history in histories.items()}
    mentioned = _mentioned_columns(lens, [dataset_id for dataset_id, schema in schemas.items() if not schema])
    listed = {
        fact.id: [
            ColumnLineage(column_id(fact.id, name), name, type_)
            for name, type_ in (schemas[fact.id] or dict.fromkeys(mentioned[fact.id])).items()
        ]
        for fact in facts
    }
    by_id = {column.id: column for each in listed.values() for column in each}
    _add_expressions(lens, by_id)
    _add_sources(lens, by_id)
    for fact in facts:
        for column in listed[fact.id]:
            if not column.is_written:
                hidden = NOT_SHOWN if fact.writers & lens.rights.hidden_jobs else None
                column.reason = (fact.reason or hidden or NOT_WRITTEN) if fact.writers else SOURCE
    return listed


def _add_expressions(lens: Lens, by_id: dict[int, ColumnLineage]) -> None:
    query = select(
        claim_columns.c.column_id, claim_columns.c.expression, claim_columns.c.reason, spans.c.job_id
    )
    query = lens.held(query, claim_columns.c.claim_id).order_by(spans.c.valid_from, spans.c.claim_id)
    for key, expression, reason, job_id in lens.fetch(query, claim_columns.c.column_id, by_id):
        column = by_id[key]
        if job_id not in lens.rights.hidden_jobs and (
            not column.is_written or doubt(reason) >= doubt(column.reason)
        ):
            column.expression, column.expression_job, column.reason = expression, job_id, reason
            column.is_written = True


def _add_sources(lens: Lens, by_id: dict[int, ColumnLineage]) -> None:
    edges = column_edges.c
    query = select(edges.target_id, columns.c.dataset_id, columns.c.name, edges.subtype)
    query = lens.held(query.join(columns, columns.c.id == edges.source_id), edges.claim_id)
    for target, *source in lens.fetch(query.where(edges.relation == "direct"), edges.target_id, by_id):
        by_id[target].direct.add(Source(*source))


def _mentioned_columns(lens: Lens, dataset_ids: list[int]) -> dict[int, list[str]]:
    """For datasets with no known schema: the columns that jobs write, then those that they read."""
    written = (
        select(claims.c.output_id, columns.c.name)
        .join(claim_columns, claim_columns.c.claim_id == claims.c.id)
        .join(columns, columns.c.id == claim_columns.c.column_id)
        .order_by(claim_columns.c.position, columns.c.name)
    )
    in_use = lens.held(select(column_edges.c.source_id), column_edges.c.claim_id)
    read = select(columns.c.dataset_id, columns.c.name).order_by(columns.c.name)
    read = read.where(in_use.where(column_edges.c.source_id == columns.c.id).exists())
    mentioned = defaultdict(list)
    for query, key in ((lens.held(written, claims.c.id), claims.c.output_id), (read, columns.c.dataset_id)):
        for dataset_id, name in lens.fetch(query, key, dataset_ids):
            mentioned[dataset_id].append(name)
    return mentioned

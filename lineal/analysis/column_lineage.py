"""The current columns of datasets, each with its direct sources or the reason that it has none."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from lineal.analysis.facts import DatasetFacts
from lineal.analysis.lens import Lens, held
from lineal.model.reasons import NOT_SHOWN, NOT_WRITTEN, SOURCE, doubt
from lineal.store.ids import column_id
from lineal.store.keys import one_of
from lineal.store.schema_history import load_histories
from lineal.store.tables import claim_columns, claims, column_edges, columns, spans

_own, _edges = claim_columns.c, column_edges.c
_EXPRESSIONS = (
    held(select(_own.column_id, _own.expression, _own.reason, spans.c.job_id), _own.claim_id)
    .where(one_of(_own.column_id))
    .order_by(spans.c.valid_from, spans.c.claim_id)
)
_SOURCES = (
    held(select(_edges.target_id, columns.c.dataset_id, columns.c.name, _edges.subtype), _edges.claim_id)
    .join(columns, columns.c.id == _edges.source_id)
    .where(one_of(_edges.target_id), _edges.relation == "direct")
)
_WRITTEN = (
    held(select(claims.c.output_id, columns.c.name), claims.c.id)
    .join(claim_columns, _own.claim_id == claims.c.id)
    .join(columns, columns.c.id == _own.column_id)
    .where(one_of(claims.c.output_id))
    .order_by(_own.position, columns.c.name)
)
_IS_READ = held(select(_edges.source_id), _edges.claim_id).where(_edges.source_id == columns.c.id).exists()
_READ = (
    select(columns.c.dataset_id, columns.c.name)
    .where(one_of(columns.c.dataset_id), _IS_READ)
    .order_by(columns.c.name)
)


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
    listed = {
        key: [ColumnLineage(column_id(key, name), name, type_) for name, type_ in its_columns.items()]
        for key, its_columns in current_columns(lens, [fact.id for fact in facts]).items()
    }
    by_id = {column.id: column for each in listed.values() for column in each}
    _add_expressions(lens, by_id)
    for target, *source in lens.rows(_SOURCES, by_id):
        by_id[target].direct.add(Source(*source))
    for fact in facts:
        for column in listed[fact.id]:
            if not column.is_written:
                hidden = NOT_SHOWN if fact.writers & lens.rights.hidden_jobs else None
                column.reason = (fact.reason or hidden or NOT_WRITTEN) if fact.writers else SOURCE
    return listed


def current_columns(lens: Lens, dataset_ids: Collection[int]) -> dict[int, dict[str, str | None]]:
    """Names and types. With no known schema: the columns that jobs write, then those that they read."""
    histories = load_histories(lens.connection, dataset_ids, lens.environment)
    found = {key: history.columns_at(lens.as_of) or {} for key, history in histories.items()}
    unknown = [key for key, schema in found.items() if not schema]
    for key, name in (*lens.rows(_WRITTEN, unknown), *lens.rows(_READ, unknown)):
        found[key][name] = None
    return found


def _add_expressions(lens: Lens, by_id: dict[int, ColumnLineage]) -> None:
    for key, expression, reason, job_id in lens.rows(_EXPRESSIONS, by_id):
        column = by_id[key]
        if job_id not in lens.rights.hidden_jobs and (
            not column.is_written or doubt(reason) >= doubt(column.reason)
        ):
            column.expression, column.expression_job, column.reason = expression, job_id, reason
            column.is_written = True

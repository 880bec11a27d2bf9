"""Lists the writes that a query history shows, and that no known pipeline made."""

import json
from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import func, select

from lineal.analysis.lens import Lens, moment
from lineal.model.onlookers import QUERY_HISTORY
from lineal.model.untracked import UntrackedStep
from lineal.store import bulk
from lineal.store.ids import NOTHING, public_id
from lineal.store.tables import claims, dataset_edges, datasets, jobs, readings, scopes, sightings, spans

_JOBS = jobs.join(scopes, scopes.c.id == jobs.c.scope_id)


def untracked_steps(lens: Lens, since: float | None = None) -> list[UntrackedStep]:
    """The latest first."""
    last_seen = select(func.max(sightings.c.at)).where(
        sightings.c.job_id == jobs.c.id, sightings.c.at <= lens.now
    )
    query = (
        select(claims.c.id, claims.c.output_id, spans.c.job_id, jobs.c.key, jobs.c.name, readings.c.lineage)
        .add_columns(func.coalesce(last_seen.scalar_subquery(), spans.c.valid_from).label("at"))
        .select_from(_JOBS.join(spans, spans.c.job_id == jobs.c.id))
        .join(claims, claims.c.id == spans.c.claim_id)
        .join(readings, readings.c.id == spans.c.reading_id)
        .where(lens.holds, scopes.c.source == QUERY_HISTORY, claims.c.output_id != NOTHING)
    )
    writes = [row for row in lens.connection.execute(query) if since is None or row.at >= since]
    writes = [row for row in writes if row.job_id not in lens.rights.hidden_jobs]
    outputs = {row.output_id for row in writes}
    names = bulk.fetch_by_id(lens.connection, datasets, outputs)
    inputs, writers = _inputs(lens, [row.id for row in writes]), _pipeline_writers(lens, outputs)
    return [
        UntrackedStep(
            dataset=names[row.output_id].name,
            dataset_id=public_id(row.output_id),
            user=row.key.partition(":")[2] or None,
            job=row.name,
            inputs=sorted(inputs[row.id]),
            statement=json.loads(row.lineage)["statements"][0]["sql"].strip(),
            last_seen=moment(row.at),
            also_written_by=sorted(writers[row.output_id]),
        )
        for row in sorted(writes, key=lambda row: (-row.at, row.name, row.key))
    ]


def _inputs(lens: Lens, claim_ids: Collection[int]) -> dict[int, set[str]]:
    edges = dataset_edges.c
    query = select(edges.claim_id, datasets.c.name).join(datasets, datasets.c.id == edges.source_id)
    inputs = defaultdict(set)
    for claim_id, name in lens.fetch(
        query.where(edges.source_id != edges.target_id), edges.claim_id, claim_ids
    ):
        inputs[claim_id].add(name)
    return inputs


def _pipeline_writers(lens: Lens, dataset_ids: Collection[int]) -> dict[int, set[str]]:
    query = lens.held(select(claims.c.output_id, jobs.c.id, jobs.c.name).select_from(claims), claims.c.id)
    query = query.join(_JOBS, jobs.c.id == spans.c.job_id).where(scopes.c.source != QUERY_HISTORY)
    writers = defaultdict(set)
    for dataset_id, job_id, name in lens.fetch(query, claims.c.output_id, dataset_ids):
        if job_id not in lens.rights.hidden_jobs:
            writers[dataset_id].add(name)
    return writers

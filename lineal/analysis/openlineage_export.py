"""The graph as OpenLineage events: one for each job, and one for each dataset that no job touches."""

import json
from collections import defaultdict
from typing import Any
from uuid import UUID

from sqlalchemy import func, select

from lineal.analysis.column_lineage import column_lineage
from lineal.analysis.facts import describe
from lineal.analysis.lens import Lens, moment
from lineal.analysis.openlineage_facets import (
    PRODUCER,
    SPEC,
    Json,
    Making,
    described,
    facet,
    identifier,
    lineage_facets,
)
from lineal.analysis.runs import last_runs
from lineal.model.openlineage import ExportedEvents
from lineal.store import bulk
from lineal.store.tables import (
    claim_columns,
    claims,
    column_edges,
    columns,
    dataset_edges,
    datasets,
    descriptions,
    jobs,
    runs,
    scopes,
    spans,
)


def export_events(lens: Lens) -> ExportedEvents:
    facts = describe(lens, lens.present(lens.connection.scalars(select(datasets.c.id)).all()))
    names = {dataset_id: identifier(fact) for dataset_id, fact in facts.items()}
    facets = {key: described(facts[key], each) for key, each in column_lineage(lens, facts.values()).items()}
    makings, changed_at = _makings(lens)
    successes = last_runs(lens, makings, runs.c.state == "success")
    named = select(jobs, scopes.c.name.label("scope")).join(scopes, scopes.c.id == jobs.c.scope_id)
    events, taken = [], set()
    for job in sorted(lens.fetch(named, jobs.c.id, makings), key=lambda job: (job.scope, job.name, job.id)):
        made = makings[job.id]
        read = {each for making in made.values() for each in making.inputs if each in names}
        # A model and its test may share a name, and a catalog would take them for one job.
        name = f"{job.name}.{job.id:x}" if (job.scope, job.name) in taken else job.name
        taken.add((job.scope, name))
        event = _job_event(job, name, successes.get(job.id), changed_at[job.id])
        event["inputs"] = [names[key] | {"facets": facets[key]} for key in sorted(read)]
        event["outputs"] = [
            names[key] | {"facets": facets[key] | lineage_facets(made[key], names)}
            for key in sorted(made.keys() & names.keys())
        ]
        events.append(event)
    touched = {
        key for made in makings.values() for output, each in made.items() for key in (output, *each.inputs)
    }
    described_at = lens.described(select(descriptions.c.dataset_id, func.max(descriptions.c.at)))
    times = dict(lens.connection.execute(described_at.group_by(descriptions.c.dataset_id)).all())
    for key in sorted(names.keys() - touched):
        dataset = names[key] | {"facets": facets[key]}
        events.append(_event("DatasetEvent", times.get(key, lens.now)) | {"dataset": dataset})
    return ExportedEvents(events=events)


def _event(kind: str, at: float) -> Json:
    return {"eventTime": moment(at).isoformat(), "producer": PRODUCER, "schemaURL": SPEC + kind}


def _job_event(job: Any, name: str, success: Any, changed_at: float) -> Json:
    """The job's latest success, as more catalogs take runs than jobs; but no run is made up."""
    facets = {
        "jobType": facet(
            "JobTypeJobFacet", processingType="BATCH", integration="LINEAL", jobType=job.kind.upper()
        )
    }
    if owners := json.loads(job.owners or "[]"):
        facets["ownership"] = facet("OwnershipJobFacet", owners=[{"name": owner} for owner in owners])
    described_job = {"job": {"namespace": job.scope, "name": name, "facets": facets}}
    if success is None:
        return _event("JobEvent", changed_at) | described_job
    run = {"runId": str(UUID(int=success.id << 64 | job.id, version=4))}
    at = max(success.ended_at or success.at, changed_at)
    return _event("RunEvent", at) | {"eventType": "COMPLETE", "run": run} | described_job


def _makings(lens: Lens) -> tuple[dict[int, dict[int, Making]], dict[int, float]]:
    """By job and output; and when each job's lineage last changed."""
    makings: dict[int, dict[int, Making]] = defaultdict(lambda: defaultdict(Making))
    changed_at: dict[int, float] = {}
    by_claim: dict[int, Making] = {}
    query = select(claims.c.id, claims.c.output_id, claims.c.gap, spans.c.job_id, spans.c.valid_from)
    query = lens.held(query, claims.c.id).order_by(spans.c.valid_from, claims.c.id)
    for claim_id, output_id, gap, job_id, since in lens.connection.execute(query):
        if job_id not in lens.rights.hidden_jobs:
            making = by_claim[claim_id] = makings[job_id][output_id]
            making.gap = gap or making.gap
            changed_at[job_id] = since
    for row in lens.fetch(dataset_edges.select(), dataset_edges.c.claim_id, by_claim):
        by_claim[row.claim_id].inputs.add(row.source_id)
    _add_columns(lens, by_claim)
    return makings, changed_at


def _add_columns(lens: Lens, by_claim: dict[int, Making]) -> None:
    written = select(claim_columns.c.claim_id, columns.c.id, columns.c.name, claim_columns.c.reason)
    written = written.join(columns, columns.c.id == claim_columns.c.column_id)
    targets = {}
    for claim_id, column_id, name, reason in bulk.fetch(
        lens.connection, written, claim_columns.c.claim_id, by_claim
    ):
        targets[column_id] = name
        if reason:
            by_claim[claim_id].reasons[name] = reason
    edges = column_edges.c
    query = select(
        edges.claim_id, edges.target_id, columns.c.dataset_id, columns.c.name, edges.relation, edges.subtype
    )
    query = lens.held(query.join(columns, columns.c.id == edges.source_id), edges.claim_id)
    for claim_id, target_id, dataset_id, name, relation, subtype in lens.connection.execute(query):
        if making := by_claim.get(claim_id):
            making.edges[targets.get(target_id)].add(((dataset_id, name), relation, subtype))

"""Compares the graph at two times. What changed and changed back between them does not show."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import and_, func, select, union

from lineal.analysis import finding
from lineal.analysis.facts import DatasetFacts, describe
from lineal.analysis.lens import Lens, moment
from lineal.analysis.walk import Side, walk
from lineal.errors import NotFoundError
from lineal.ingest.schema_versions import same_type
from lineal.model import identity
from lineal.model.graph_changes import ChangedDataset, Flow, GraphChanges, Retyped
from lineal.model.results import SchemaColumn
from lineal.store import bulk
from lineal.store.ids import NOTHING, public_id
from lineal.store.schema_history import SeenColumn, load_histories
from lineal.store.tables import (
    claims,
    column_edges,
    columns,
    dataset_edges,
    datasets,
    jobs,
    schema_versions,
    spans,
)

_SIDES: tuple[Side, ...] = ("upstream", "downstream")


def graph_changes(lens: Lens, since: float, name: str | None = None) -> GraphChanges:
    views = lens.at(since), lens.at(lens.now)
    touched = _touched(lens, since)
    if name:
        touched &= _lineage_of(views, name)
    before, after = (_State(view, touched) for view in views)
    rewritten = {key for key in before.present & after.present if before.claims[key] != after.claims[key]}
    for state in (before, after):
        state.load_flows(rewritten)
    changed = (_compare(key, before, after) for key in before.present | after.present)
    found = sorted(filter(None, changed), key=lambda each: (each.name, each.id))
    return GraphChanges(since=moment(since), until=moment(lens.now), datasets=found)


def _touched(lens: Lens, since: float) -> set[int]:
    """The datasets on which a claim or a schema began or ended in between."""

    def between(column: Any) -> Any:
        return and_(column > since, column <= lens.now)

    moved = select(spans.c.claim_id).where(
        spans.c.environment == lens.environment, between(spans.c.valid_from) | between(spans.c.valid_to)
    )
    query = union(
        select(claims.c.output_id).where(claims.c.id.in_(moved)),
        select(dataset_edges.c.source_id).where(dataset_edges.c.claim_id.in_(moved)),
        select(schema_versions.c.dataset_id).where(between(schema_versions.c.since)),
    )
    return set(lens.connection.scalars(query)) - {NOTHING}


def _lineage_of(views: tuple[Lens, Lens], name: str) -> set[int]:
    try:
        start = finding.find(views[1], name, datasets_only=True)
    except NotFoundError:
        start = finding.find(views[0], name, datasets_only=True)
    return {place.id for view in views for side in _SIDES for place in walk(view, [start], side).hops}


class _State:
    """Some datasets at one moment, as the jobs that the viewer may see tell of them."""

    def __init__(self, lens: Lens, dataset_ids: set[int]) -> None:
        self._lens = lens
        self.present = self._existing(dataset_ids)
        self.facts = describe(lens, self.present)
        histories = load_histories(lens.connection, self.present, lens.environment)
        self.columns = {key: history.columns_at(lens.as_of) for key, history in histories.items()}
        self.jobs: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        """By dataset and by job's name, the versions of its code."""
        self.claims: dict[int, set[int]] = defaultdict(set)
        query = lens.held(select(claims.c.output_id, claims.c.id, claims.c.code_id), claims.c.id)
        query = query.join(jobs, jobs.c.id == spans.c.job_id).add_columns(jobs.c.id, jobs.c.name)
        for output, claim_id, code_id, job_id, job in lens.fetch(query, claims.c.output_id, self.present):
            if job_id not in lens.rights.hidden_jobs:
                self.jobs[output][job].add(code_id)
                self.claims[output].add(claim_id)
        self.inputs = self._inputs()
        self.flows: dict[int, set[tuple[str, str | None, str]]] = defaultdict(set)

    def load_flows(self, dataset_ids: set[int]) -> None:
        edges, lens = column_edges.c, self._lens
        made = select(columns.c.id, columns.c.dataset_id, columns.c.name)
        targets = {key: rest for key, *rest in lens.fetch(made, columns.c.dataset_id, dataset_ids)}
        targets |= {key: [key, None] for key in dataset_ids}
        query = select(edges.target_id, edges.claim_id, columns.c.dataset_id, columns.c.name, edges.relation)
        query = query.join(columns, columns.c.id == edges.source_id).where(edges.relation != "reference")
        for target, claim_id, source, name, relation in lens.fetch(query, edges.target_id, targets):
            key, column = targets[target]
            if claim_id in self.claims[key]:
                self.flows[key].add(
                    (f"{self.inputs[key].get(source, self.facts[key].name)}.{name}", column, relation)
                )

    def _existing(self, dataset_ids: set[int]) -> set[int]:
        """Descriptions have no history, so a dataset counts while a job uses it, or else once measured."""
        lens, hidden = self._lens, self._lens.rights.hidden_jobs
        used: set[int] = set()
        ever: set[int] = set()
        for key, claim_id in (
            (claims.c.output_id, claims.c.id),
            (dataset_edges.c.source_id, dataset_edges.c.claim_id),
        ):
            query = select(key, spans.c.job_id, lens.holds).join(spans, spans.c.claim_id == claim_id)
            for dataset_id, job_id, holds in lens.fetch(
                query.where(spans.c.environment == lens.environment), key, dataset_ids
            ):
                ever.add(dataset_id)
                if holds and job_id not in hidden:
                    used.add(dataset_id)
        versions = schema_versions.c
        measured = select(versions.dataset_id).group_by(versions.dataset_id)
        measured = measured.having(func.min(versions.since) <= lens.now)
        unused = lens.present(dataset_ids - ever)
        return used | {row[0] for row in lens.fetch(measured, versions.dataset_id, unused)}

    def _inputs(self) -> dict[int, dict[int, str]]:
        edges = dataset_edges.c
        query = select(edges.target_id, edges.source_id, datasets.c.name).join(
            datasets, datasets.c.id == edges.source_id
        )
        shown = [claim_id for each in self.claims.values() for claim_id in each]
        found: dict[int, dict[int, str]] = defaultdict(dict)
        for target, source, name in bulk.fetch(self._lens.connection, query, edges.claim_id, shown):
            found[target][source] = name
        return found


def _compare(key: int, before: _State, after: _State) -> ChangedDataset | None:
    fact = after.facts.get(key) or before.facts[key]
    details: dict[str, Any] = _added_and_removed(
        "inputs", before.inputs[key].values(), after.inputs[key].values()
    )
    change: Literal["added", "removed", "changed"] = "added" if key in after.present else "removed"
    if key in before.present and key in after.present:
        change = "changed"
        old, new = before.jobs[key], after.jobs[key]
        details |= _added_and_removed("jobs", old, new) | _schema(
            fact, before.columns[key], after.columns[key]
        )
        details["jobs_edited"] = sorted(job for job in old.keys() & new.keys() if new[job] - old[job])
        for field, flows in _added_and_removed("flows", before.flows[key], after.flows[key]).items():
            details[field] = [
                Flow(source=source, column=column, relation=kind) for source, column, kind in flows
            ]
        if not any(details.values()):
            return None
    return ChangedDataset(id=public_id(key), name=fact.name, type=fact.type, change=change, **details)


def _added_and_removed(noun: str, old: Collection[Any], new: Collection[Any]) -> dict[str, list[Any]]:
    return {
        f"{noun}_added": sorted(set(new).difference(old), key=str),
        f"{noun}_removed": sorted(set(old).difference(new), key=str),
    }


def _schema(
    fact: DatasetFacts, old: dict[str, str | None] | None, new: dict[str, str | None] | None
) -> dict[str, Any]:
    if not (old and new):
        return {}

    def is_retyped(name: str) -> bool:
        before, after = (SeenColumn(name, each[name], None, "") for each in (old, new))
        return not same_type(before, after, identity.dialect_of(fact.instance) or "")

    return {
        "columns_added": [SchemaColumn(name=name, type=new[name]) for name in new if name not in old],
        "columns_removed": [SchemaColumn(name=name, type=old[name]) for name in old if name not in new],
        "columns_retyped": [
            Retyped(name=name, before=old[name], after=new[name])
            for name in new
            if name in old and is_retyped(name)
        ],
    }

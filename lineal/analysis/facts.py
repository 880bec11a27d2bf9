"""Names and describes datasets, many at a time."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sqlalchemy import select

from lineal.analysis.lens import Lens, described, held
from lineal.model import identity
from lineal.model.flows import UNLINKED
from lineal.model.reasons import NO_COLUMN_LINEAGE, SEED, SOURCE
from lineal.store.keys import one_of
from lineal.store.tables import claims, datasets, descriptions, spans

RESTRICTED = "restricted"
_NAMES = select(datasets.c.id, datasets.c.name, datasets.c.label, datasets.c.instance).where(
    one_of(datasets.c.id)
)
_WRITTEN = (
    held(select(claims.c.output_id, claims.c.output_type, claims.c.gap), claims.c.id)
    .add_columns(spans.c.basis, spans.c.job_id)
    .where(one_of(claims.c.output_id))
    .order_by(spans.c.valid_from, claims.c.id)
)
_DESCRIPTIONS = (
    described(select(descriptions.c.dataset_id, descriptions.c.scope_id, descriptions.c.content))
    .where(one_of(descriptions.c.dataset_id))
    .order_by(descriptions.c.scope_id)
)


@dataclass
class DatasetFacts:
    id: int
    name: str
    label: str
    instance: str
    type: str
    reason: str | None = None
    """Why its writers give no column lineage, or not all of it."""
    writers: set[int] = field(default_factory=set)
    description: dict[str, Any] = field(default_factory=dict)
    """The fields of `observation.Description`, merged over the scopes that gave one."""
    is_seen_made: bool = False
    """A writer that the viewer may see has run, and was not just read."""

    @property
    def gap(self) -> str | None:
        # An asset that reads whole tables lacks nothing, unless one of them was not found.
        is_whole_asset = self.instance == identity.ASSETS and not (self.reason or "").startswith(UNLINKED)
        return None if self.reason in (SEED, SOURCE) or is_whole_asset else self.reason

    @property
    def platform(self) -> str:
        return identity.platform_of(self.instance)


def named(lens: Lens, dataset_ids: Collection[int]) -> dict[int, DatasetFacts]:
    """Only their names and instances."""
    return {
        key: DatasetFacts(key, name, label, instance, _plain_type(instance))
        for key, name, label, instance in lens.rows(_NAMES, dataset_ids)
    }


def describe(lens: Lens, dataset_ids: Collection[int]) -> dict[int, DatasetFacts]:
    """Facts about each dataset, whether or not the viewer may see it."""
    facts = named(lens, dataset_ids)
    written = lens.rows(_WRITTEN, facts)
    explained = {dataset_id for dataset_id, _, gap, *_ in written if gap is None}
    shown = {job_id for *_, job_id in written} - lens.rights.hidden_jobs
    for dataset_id, output_type, gap, basis, job_id in written:
        fact = facts[dataset_id]
        fact.writers.add(job_id)
        fact.is_seen_made |= basis == "run" and job_id in shown
        if output_type == "view" or (output_type and fact.type == "view"):
            fact.type = output_type
        # A task's outlet often stands for what the dbt that it launches, or its own SQL, writes.
        is_echo = gap == NO_COLUMN_LINEAGE and dataset_id in explained
        if job_id in shown and not is_echo:
            fact.reason = max(gap, fact.reason, key=_urgency)
    for dataset_id, scope_id, content in lens.rows(_DESCRIPTIONS, facts):
        if scope_id not in lens.rights.hidden_scopes:
            _add_description(facts[dataset_id], json.loads(content))
    return facts


def _urgency(reason: str | None) -> int:
    """One writer's word that a table is a source must not hide another's gap."""
    if not reason:
        return 0
    return 1 if reason == SOURCE else 3 if reason.startswith(UNLINKED) else 2


def _add_description(fact: DatasetFacts, content: dict[str, Any]) -> None:
    for name, value in content.items():
        known = fact.description.get(name)
        if isinstance(known, list):
            known += [item for item in value if item not in known]
        elif isinstance(known, dict):
            fact.description[name] = value | known
        elif not known:
            fact.description[name] = value
    # A source is described as a table even where Lineal saw it made as a view.
    stated = fact.description.get("type")
    if stated and not (stated == "table" and fact.type == "view"):
        fact.type = stated


@lru_cache
def _plain_type(instance: str) -> str:
    if identity.dialect_of(instance):
        return "table"
    if instance == identity.ASSETS:
        return "asset"
    platform = identity.platform_of(instance)
    if platform == "kafka":
        return "topic"
    return (
        "file"
        if platform in (identity.FILES, "s3", "gs", "abfs", "wasb", "hdfs", "sftp", "ftp")
        else "dataset"
    )

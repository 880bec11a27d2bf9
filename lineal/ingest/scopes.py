"""Stores scopes, and sorts the targets of a project into environments."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from lineal.ingest.ids import scope_id_of
from lineal.model.observation import Observation, is_second_hand
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store import bulk
from lineal.store.ids import public_id
from lineal.store.tables import jobs, listings, scopes, spans

REPLACED = "replaced"
"""The environment of a scope that was stored under a provisional instance, and since under a named one."""
_PRODUCTION = re.compile(r"(?<![a-z])(?<!non.)(?<!pre.)(prod|production|prd)(?![a-z])", re.IGNORECASE)
_DEVELOPMENT = re.compile(r"(?<![a-z])(dev|ci(?![a-z])|test|local|stag|qa|uat|sandbox)", re.IGNORECASE)


class StoredScope(NamedTuple):
    id: int
    environment: str


def record_scopes(
    connection: Connection, observations: Sequence[Observation]
) -> tuple[list[StoredScope], set[int]]:
    """Also returns the claims that moved to another environment."""
    ids = [scope_id_of(each.scope.key, each.environment) for each in observations]
    stored = {key: row._asdict() for key, row in bulk.fetch_by_id(connection, scopes, set(ids)).items()}
    records, families = dict(stored), {}
    for scope_id, observation in zip(ids, observations, strict=True):
        records[scope_id] = _merged(records.get(scope_id, {}), scope_id, observation)
        if observation.scope.family and records[scope_id] != stored.get(scope_id):
            families[observation.scope.family] = observation.at
    changed = [record for key, record in records.items() if record != stored.get(key)]
    bulk.upsert(connection, scopes, bulk.in_column_order(scopes, changed))
    environments = {key: record["environment"] for key, record in records.items()}
    moved_claims: set[int] = set()
    for family, at in families.items():
        for scope in _displaced(connection, family, at):
            environments[scope.id] = scope.environment
            moved_claims |= _move(connection, scope)
    return [StoredScope(key, environments[key]) for key in ids], moved_claims


def _merged(before: dict[str, Any], scope_id: int, observation: Observation) -> dict[str, Any]:
    scope, declared = observation.scope, observation.environment
    describes_all = scope.members is not None and any(each.description for each in observation.datasets)
    names = {name for name in (scope.target, before.get("target")) if name}
    return {
        "id": scope_id,
        "name": scope.name,
        "source": before["source"] if before and is_second_hand(observation.source) else observation.source,
        "environment": before.get("environment", declared or DEFAULT_ENVIRONMENT),
        "orchestrated": before.get("orchestrated")
        or any(job.run and job.run.task for job in observation.jobs),
        "declared_environment": declared or before.get("declared_environment"),
        "dag_id": scope.dag_id,
        "family": scope.family,
        "replaces_id": scope_id_of(scope.replaces, declared) if scope.replaces else None,
        "target": DEFAULT_ENVIRONMENT if DEFAULT_ENVIRONMENT in names else min(names, default=None),
        "described_at": max(before.get("described_at", 0), observation.at if describes_all else 0),
    }


def _displaced(connection: Connection, family: str, now: float) -> list[StoredScope]:
    """The project's targets that belong in another environment than they are in."""
    targets = connection.execute(scopes.select().where(scopes.c.family == family)).all()
    ids = [target.id for target in targets]
    query = select(listings.c.scope_id, func.min(listings.c.at)).group_by(listings.c.scope_id)
    first_seen = dict(connection.execute(query.where(listings.c.scope_id.in_(ids))).all())

    def age(target: Any) -> tuple[float, int]:
        return min(first_seen.get(each, now) for each in (target.id, target.replaces_id)), target.id

    environments = _environments(sorted(targets, key=age))
    return [
        StoredScope(each.id, environments[each.id])
        for each in targets
        if environments[each.id] != each.environment
    ]


def _move(connection: Connection, scope: StoredScope) -> set[int]:
    connection.execute(scopes.update().where(scopes.c.id == scope.id).values(environment=scope.environment))
    its_own = spans.c.job_id.in_(select(jobs.c.id).where(jobs.c.scope_id == scope.id))
    connection.execute(spans.update().where(its_own).values(environment=scope.environment))
    return set(connection.scalars(select(spans.c.claim_id).where(its_own)))


def _environments(targets: list[Any]) -> dict[int, str]:
    """`targets` are the oldest first."""
    replaced = {target.replaces_id for target in targets}
    current = [target for target in targets if target.id not in replaced]
    candidates = [each for each in current if each.declared_environment in (None, DEFAULT_ENVIRONMENT)]
    production = _production(candidates)
    namesakes = Counter(target.target for target in candidates)

    def environment(target: Any) -> str:
        if target.id in replaced:
            return REPLACED
        if target.declared_environment:
            return str(target.declared_environment)
        if target.id in production:
            return DEFAULT_ENVIRONMENT
        if target.target and namesakes[target.target] == 1:
            return str(target.target)
        return f"{target.target or 'target'}-{public_id(target.id)[-6:]}"

    return {target.id: environment(target) for target in targets}


def _production(candidates: list[Any]) -> set[int]:
    """Never empty, so that a second target does not take the first one's lineage out of sight."""
    certain = [
        each
        for each in candidates
        if each.orchestrated or each.declared_environment or each.target == DEFAULT_ENVIRONMENT
    ]

    def doubt(each: Any) -> tuple[bool, bool]:
        return bool(_DEVELOPMENT.search(each.target or "")), not _PRODUCTION.search(each.target or "")

    return {each.id for each in certain or sorted(candidates, key=doubt)[:1]}

"""Stores scopes, and sorts the targets of a project into environments."""

import re
from collections import Counter
from typing import Any

from sqlalchemy import Connection, func, select

from lineal.model.observation import Observation, is_second_hand
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store import bulk
from lineal.store.ids import id_of, public_id
from lineal.store.tables import jobs, listings, scopes, spans

REPLACED = "replaced"
"""The environment of a scope that was stored under a provisional instance, and since under a named one."""
_PRODUCTION = re.compile(r"(?<![a-z])(?<!non.)(?<!pre.)(prod|production|prd)(?![a-z])", re.IGNORECASE)
_DEVELOPMENT = re.compile(r"(?<![a-z])(dev|ci(?![a-z])|test|local|stag|qa|uat|sandbox)", re.IGNORECASE)


def scope_id_of(key: str | None, declared_environment: str | None) -> int:
    # Saying `prod` aloud must not make a second copy of the jobs that were in it by default.
    return id_of("scope", key, declared_environment or DEFAULT_ENVIRONMENT)


def record_scope(connection: Connection, observation: Observation) -> tuple[int, str]:
    """Return the scope's id and environment."""
    scope, declared = observation.scope, observation.environment
    scope_id, replaces_id = (scope_id_of(key, declared) for key in (scope.key, scope.replaces))
    stored = bulk.fetch_by_id(connection, scopes, [scope_id]).get(scope_id)
    before = stored._asdict() if stored else {}
    describes_all = scope.members is not None and any(each.description for each in observation.datasets)
    names = {name for name in (scope.target, before.get("target")) if name}
    record = {
        "id": scope_id,
        "name": scope.name,
        "source": before["source"] if before and is_second_hand(observation.source) else observation.source,
        "environment": before.get("environment", declared or DEFAULT_ENVIRONMENT),
        "orchestrated": before.get("orchestrated")
        or any(job.run and job.run.task for job in observation.jobs),
        "declared_environment": declared or before.get("declared_environment"),
        "dag_id": scope.dag_id,
        "family": scope.family,
        "replaces_id": replaces_id if scope.replaces else None,
        "target": DEFAULT_ENVIRONMENT if DEFAULT_ENVIRONMENT in names else min(names, default=None),
        "described_at": max(before.get("described_at", 0), observation.at if describes_all else 0),
    }
    if record != before:
        bulk.upsert(connection, scopes, bulk.in_column_order(scopes, [record]))
        if scope.family:
            return scope_id, _sort_family(connection, scope.family, observation.at)[scope_id]
    return scope_id, record["environment"]


def _sort_family(connection: Connection, family: str, now: float) -> dict[int, str]:
    targets = connection.execute(scopes.select().where(scopes.c.family == family)).all()
    ids = [target.id for target in targets]
    query = select(listings.c.scope_id, func.min(listings.c.at)).group_by(listings.c.scope_id)
    first_seen = dict(connection.execute(query.where(listings.c.scope_id.in_(ids))).all())

    def age(target: Any) -> tuple[float, int]:
        return min(first_seen.get(each, now) for each in (target.id, target.replaces_id)), target.id

    environments = _environments(sorted(targets, key=age))
    for target in targets:
        if (environment := environments[target.id]) != target.environment:
            connection.execute(
                scopes.update().where(scopes.c.id == target.id).values(environment=environment)
            )
            its_jobs = select(jobs.c.id).where(jobs.c.scope_id == target.id)
            connection.execute(
                spans.update().where(spans.c.job_id.in_(its_jobs)).values(environment=environment)
            )
    return environments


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

"""Stores scopes, and sorts the targets of a project into environments."""

from collections import Counter
from typing import Any

from sqlalchemy import Connection, select

from lineal.model.observation import Observation, is_second_hand
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store import bulk
from lineal.store.ids import id_of, public_id
from lineal.store.tables import jobs, scopes, spans

REPLACED = "replaced"
"""The environment of a scope that was stored under a provisional instance, and since under a named one."""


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
            return scope_id, _sort_family(connection, scope.family)[scope_id]
    return scope_id, record["environment"]


def _sort_family(connection: Connection, family: str) -> dict[int, str]:
    targets = connection.execute(scopes.select().where(scopes.c.family == family)).all()
    environments = _environments(list(targets))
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
    replaced = {target.replaces_id for target in targets}
    current = [target for target in targets if target.id not in replaced]
    candidates = [each for each in current if each.declared_environment in (None, DEFAULT_ENVIRONMENT)]
    namesakes = Counter(target.target for target in candidates)

    def environment(target: Any) -> str:
        if target.id in replaced:
            return REPLACED
        if target.declared_environment:
            return str(target.declared_environment)
        if len(candidates) == 1 or target.orchestrated or target.target == DEFAULT_ENVIRONMENT:
            return DEFAULT_ENVIRONMENT
        if target.target and namesakes[target.target] == 1:
            return str(target.target)
        return f"{target.target or 'target'}-{public_id(target.id)[-6:]}"

    return {target.id: environment(target) for target in targets}

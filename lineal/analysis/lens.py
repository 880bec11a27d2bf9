"""The part of the store that one question is asked of: an environment, a moment and a user's rights."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, overload

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from lineal.analysis.rights import Rights
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store import bulk
from lineal.store.tables import claims, dataset_edges, descriptions, scopes, spans


@dataclass
class Lens:
    connection: Connection
    environment: str = DEFAULT_ENVIRONMENT
    rights: Rights = field(default_factory=Rights)
    as_of: float | None = None

    def at(self, moment: float) -> "Lens":
        return replace(self, as_of=moment)

    @property
    def now(self) -> float:
        return time.time() if self.as_of is None else self.as_of

    @cached_property
    def holds(self) -> ColumnElement[bool]:
        """Picks the spans that hold in this environment at this moment."""
        here = spans.c.environment == self.environment
        if self.as_of is None:
            return and_(here, spans.c.valid_to.is_(None))
        not_ended = or_(spans.c.valid_to.is_(None), spans.c.valid_to > self.as_of)
        return and_(here, spans.c.valid_from <= self.as_of, not_ended)

    def held(self, query: bulk.Query, claim_id: ColumnElement[Any]) -> bulk.Query:
        """The query, kept to rows of claims that hold."""
        return query.join(spans, spans.c.claim_id == claim_id).where(self.holds)

    def fetch(self, query: bulk.Query, key: ColumnElement[Any], values: Collection[Any]) -> list[Any]:
        return bulk.fetch(self.connection, query, key, values)

    def present(self, dataset_ids: Collection[int]) -> set[int]:
        """The datasets that are part of the graph here, and that the viewer may see."""
        written = self.held(select(claims.c.output_id, spans.c.job_id), claims.c.id)
        read = self.held(select(dataset_edges.c.source_id, spans.c.job_id), dataset_edges.c.claim_id)
        described = self.described(select(descriptions.c.dataset_id, descriptions.c.scope_id))
        wanted = set(dataset_ids)
        found: set[int] = set()
        for query, key in ((written, claims.c.output_id), (read, dataset_edges.c.source_id)):
            rows = self.fetch(query, key, wanted - found)
            found |= {dataset_id for dataset_id, job_id in rows if job_id not in self.rights.hidden_jobs}
        rows = self.fetch(described, descriptions.c.dataset_id, wanted - found)
        return found | {
            dataset_id for dataset_id, scope_id in rows if scope_id not in self.rights.hidden_scopes
        }

    def hidden(self, dataset_ids: Collection[int]) -> set[int]:
        """The datasets that only jobs hidden from the viewer touch."""
        return set(dataset_ids) - self.present(dataset_ids) if self.rights.hidden_dags else set()

    def described(self, query: bulk.Query) -> bulk.Query:
        """The query, kept to this environment's current descriptions."""
        return query.join(scopes, scopes.c.id == descriptions.c.scope_id).where(
            scopes.c.environment == self.environment, descriptions.c.at >= scopes.c.described_at
        )


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: None) -> None: ...
def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)

"""The part of the store that one question is asked of: an environment, a moment and a user's rights."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, overload

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from lineal.analysis.hidden_jobs import TOUCHES
from lineal.analysis.rights import Rights
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store import bulk
from lineal.store.tables import datasets, descriptions, jobs, scopes, spans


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
        rights = self.rights
        if not rights.hidden_dags:
            return {key for (key,) in self.fetch(self._present, datasets.c.id, dataset_ids)}
        wanted = set(dataset_ids)
        found: set[int] = set()
        for key, query in self._touches:
            for dataset_id, job_id in self.fetch(query, key, wanted - found):
                if dataset_id not in found and job_id not in rights.hidden_jobs:
                    found.add(dataset_id)
        described = self.described(select(descriptions.c.dataset_id, descriptions.c.scope_id))
        rows = self.fetch(described, descriptions.c.dataset_id, wanted - found)
        scanned = {key for key, scope_id in rows if scope_id in rights.onlooker_scopes}
        unheard = rights.hidden_scopes | rights.onlooker_scopes
        found |= {key for key, scope_id in rows if scope_id not in unheard}
        return found | scanned - rights.own_datasets(scanned - found)

    @cached_property
    def may_be_present(self) -> ColumnElement[bool]:
        """Picks the rows of `datasets` that are present, and a few more if DAGs are hidden."""
        described = self.described(select(descriptions.c.dataset_id))
        reasons = (*self._touches, (descriptions.c.dataset_id, described))
        return or_(
            *(query.where(key == datasets.c.id).correlate(datasets).exists() for key, query in reasons)
        )

    @cached_property
    def _present(self) -> bulk.Query:
        return select(datasets.c.id).where(self.may_be_present)

    @cached_property
    def _touches(self) -> list[tuple[ColumnElement[int], bulk.Query]]:
        """Queries for a dataset and a job that writes it, or reads it, outside the hidden scopes."""
        touches = [(key, query.where(self.holds)) for key, query in TOUCHES]
        if not self.rights.hidden_scopes:
            return touches
        shown = ~bulk.among(self.connection, jobs.c.scope_id, self.rights.hidden_scopes)
        return [(key, query.join(jobs, jobs.c.id == spans.c.job_id).where(shown)) for key, query in touches]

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

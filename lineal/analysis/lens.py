"""The part of the store that one question is asked of: an environment, a moment and a user's rights.

Building a query costs more than running it. So those that a page waits for are constants, made with `held`,
`described` and `one_of`, and `Lens.rows` fills in their parameters.
"""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, wraps
from typing import Any, TypeVar, overload

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    and_,
    bindparam,
    func,
    or_,
    select,
    union_all,
)

from lineal.analysis.hidden_jobs import TOUCHES
from lineal.analysis.rights import Rights
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.store.bulk import Query
from lineal.store.keys import one_of, rows_of
from lineal.store.tables import datasets, descriptions, jobs, scopes, spans

Answer = TypeVar("Answer")
ENVIRONMENT = bindparam("environment", type_=scopes.c.environment.type)
MOMENT = bindparam("moment", type_=spans.c.valid_from.type)
_FEW_SCOPES = 50
_FEW_TOUCHES = 4000


def _holds(environment: Any, at: Any) -> ColumnElement[bool]:
    not_ended = or_(spans.c.valid_to.is_(None), spans.c.valid_to > at)
    return and_(spans.c.environment == environment, spans.c.valid_from <= at, not_ended)


HOLDS = _holds(ENVIRONMENT, MOMENT)


def held(query: Query, claim_id: ColumnElement[Any], holds: ColumnElement[bool] = HOLDS) -> Query:
    """The query, kept to rows of claims that hold."""
    return query.join(spans, spans.c.claim_id == claim_id).where(holds)


def described(query: Query, environment: Any = ENVIRONMENT) -> Query:
    """The query, kept to the environment's current descriptions."""
    return query.join(scopes, scopes.c.id == descriptions.c.scope_id).where(
        scopes.c.environment == environment, descriptions.c.at >= scopes.c.described_at
    )


_TOUCHES = [(key, query.join(jobs, jobs.c.id == spans.c.job_id).where(HOLDS)) for key, query in TOUCHES]
_IN_SHOWN_SCOPE = one_of(jobs.c.scope_id, "scopes") == bindparam("are_shown", type_=Boolean)
_WITNESS = func.coalesce(
    *(
        query.with_only_columns(spans.c.job_id)
        .where(key == datasets.c.id, _IN_SHOWN_SCOPE)
        .limit(1)
        .scalar_subquery()
        for key, query in _TOUCHES
    )
)
"""Any one job outside the hidden scopes that writes or reads the dataset: a hub has thousands."""
_WITNESSES = select(datasets.c.id, _WITNESS).where(one_of(datasets.c.id))
_ALL_WITNESSES = union_all(*(query.where(one_of(key), _IN_SHOWN_SCOPE) for key, query in _TOUCHES))
_DESCRIBED = described(select(descriptions.c.dataset_id))
_DESCRIBERS = _DESCRIBED.add_columns(descriptions.c.scope_id).where(one_of(descriptions.c.dataset_id))
_OF_SCOPES = union_all(
    *(query.with_only_columns(key).where(one_of(jobs.c.scope_id)) for key, query in _TOUCHES),
    _DESCRIBED.where(one_of(descriptions.c.scope_id)),
).limit(_FEW_TOUCHES)
MAY_BE_PRESENT = or_(
    _WITNESS.is_not(None), _DESCRIBED.where(descriptions.c.dataset_id == datasets.c.id).exists()
)
"""Picks the rows of `datasets` that are present, and a few more if DAGs are hidden."""


@dataclass
class Lens:
    connection: Connection
    environment: str = DEFAULT_ENVIRONMENT
    rights: Rights = field(default_factory=Rights)
    as_of: float | None = None
    answers: dict[Any, Any] = field(default_factory=dict, init=False)
    """Of the functions that are asked `once_per_lens`."""
    _is_present: dict[int, bool] = field(default_factory=dict, init=False)

    def at(self, moment: float) -> "Lens":
        return replace(self, as_of=moment)

    @property
    def now(self) -> float:
        return time.time() if self.as_of is None else self.as_of

    def rows(self, query: Query, keys: Collection[Any], **parameters: Any) -> list[Any]:
        """The rows of a query that picks `one_of` these keys."""
        return rows_of(self.connection, query, keys, **self._parameters, **parameters)

    def run(self, query: Query, **parameters: Any) -> Any:
        return self.connection.execute(query, self._parameters | parameters)

    def fetch(self, query: Query, key: ColumnElement[Any], values: Collection[Any]) -> list[Any]:
        return self.rows(query.where(one_of(key)), values) if values else []

    @cached_property
    def holds(self) -> ColumnElement[bool]:
        """`HOLDS` with this lens's values, as are `held` and `described` below."""
        return _holds(self.environment, self._parameters["moment"])

    def held(self, query: Query, claim_id: ColumnElement[Any]) -> Query:
        return held(query, claim_id, self.holds)

    def described(self, query: Query) -> Query:
        return described(query, self.environment)

    def present(self, dataset_ids: Collection[int]) -> set[int]:
        """The datasets that are part of the graph here, and that the viewer may see."""
        if new := set(dataset_ids).difference(self._is_present):
            found = self._touched(new)
            found |= self._vouched_for(new - found)
            self._is_present |= {key: key in found for key in new}
        return {key for key in dataset_ids if self._is_present[key]}

    def hidden(self, dataset_ids: Collection[int]) -> set[int]:
        """The datasets that only jobs hidden from the viewer touch."""
        return set(dataset_ids) - self.present(dataset_ids) if self.rights.hidden_dags else set()

    @cached_property
    def few_datasets(self) -> set[int] | None:
        """For a viewer who may see little: all that can be present, which is where to start a search."""
        if not self._parameters["are_shown"] or len(self.rights.shown_scopes) > _FEW_SCOPES:
            return None
        rows = self.rows(_OF_SCOPES, self.rights.shown_scopes)
        return {key for (key,) in rows} if len(rows) < _FEW_TOUCHES else None

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        shown, hidden = self.rights.shown_scopes, self.rights.hidden_scopes
        are_shown = len(shown) < len(hidden)
        return {
            "environment": self.environment,
            "moment": math.inf if self.as_of is None else self.as_of,
            # The shorter list says as much.
            "scopes": shown if are_shown else hidden,
            "are_shown": are_shown,
        }

    def _touched(self, dataset_ids: set[int]) -> set[int]:
        found: set[int] = set()
        for query in (_WITNESSES, _ALL_WITNESSES):
            touches = [row for row in self.rows(query, dataset_ids) if row[1]]
            shown = {job_id for _, job_id in touches} - self.rights.hidden_jobs
            found |= {key for key, job_id in touches if job_id in shown}
            dataset_ids = {key for key, _ in touches} - found
        return found

    def _vouched_for(self, dataset_ids: set[int]) -> set[int]:
        """Those that a scope describes whose word the viewer may hear."""
        rights = self.rights
        rows = self.rows(_DESCRIBERS, dataset_ids)
        unheard = rights.hidden_scopes | rights.onlooker_scopes
        found = {key for key, scope_id in rows if scope_id not in unheard}
        scanned = {key for key, scope_id in rows if scope_id in rights.onlooker_scopes} - found
        return found | scanned - rights.own_datasets(scanned)


def once_per_lens(function: Callable[[Lens], Answer]) -> Callable[[Lens], Answer]:
    """Callers share the answer, so none may alter it."""

    @wraps(function)
    def remembered(lens: Lens) -> Answer:
        if function not in lens.answers:
            lens.answers[function] = function(lens)
        answer: Answer = lens.answers[function]
        return answer

    return remembered


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: None) -> None: ...
def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)

"""Whether a table's schema is what others count on."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from lineal.model.impact import Affected
from lineal.model.results import Result, SchemaColumn

Basis = Literal["declaration", "contract", "consumers"]
MAX_COLUMNS = 100_000


class ExpectedColumn(SchemaColumn):
    basis: Basis


class Expectation(Result):
    dataset: str
    id: str
    instance: str
    columns: list[ExpectedColumn]


class LiveSchema(BaseModel):
    columns: Annotated[list[SchemaColumn], Field(max_length=MAX_COLUMNS)]
    instance: str | None = None
    """Where it was read, which tells apart tables of one name on several servers."""


class Difference(Result):
    column: str
    change: Literal["added", "removed", "retyped"]
    expected: str | None
    """With `found`: the types."""
    found: str | None
    basis: Basis | None
    breaking: bool
    consumers: list[Affected] = []


class SchemaCheck(Result):
    dataset: str
    id: str
    passed: bool
    live: bool
    """False when the latest stored schema was checked."""
    expected: list[ExpectedColumn]
    differences: list[Difference]

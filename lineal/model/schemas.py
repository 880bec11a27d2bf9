"""Two sets of table schemas and what differs between them, and the history of one."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from lineal.model.identity import dialect_of
from lineal.model.results import Change, Result

TableKind = Literal["table", "view", "materialized view"]
Difference = Change | Literal["redefined"]
Parts = Annotated[tuple[str, ...], Field(min_length=1)]


class TableSchema(BaseModel):
    instance: str
    parts: Parts
    kind: TableKind = "table"
    columns: dict[str, str | None]
    """Types by name, in order."""
    primary_key: list[str] = []
    refers_to: list[Parts] = []
    """The tables that its foreign keys name."""
    definition: str | None = None
    """A view's query, or the statement that made it, where the database itself was read."""
    model: str | None = None
    """The dbt model that builds it, which is the same in every environment."""

    @property
    def name(self) -> str:
        return ".".join(self.parts)

    @property
    def dialect(self) -> str:
        return dialect_of(self.instance) or ""


class SchemaSide(BaseModel):
    """An environment of the store at a time, unless the caller brings `tables` from a database."""

    environment: str | None = None
    as_of: str | None = None
    tables: list[TableSchema] | None = None
    instance: str | None = None
    """With `database`: where the tables were read."""
    database: str | None = None


class SchemaRequest(BaseModel):
    before: SchemaSide
    after: SchemaSide
    only: list[str] = []
    """Patterns of table names."""
    schemas: dict[str, str] = {}
    """For a schema of `before`, its name in `after`."""


class SchemaDifference(Result):
    dataset: str
    column: str | None
    """None for the table or view as a whole."""
    change: Difference
    before: str | None
    """With `after`: names for a rename, else a column's types, or whether it is a table or a view."""
    after: str | None


class SchemaComparison(Result):
    before: str
    after: str
    compared: int
    """Tables and views, on either side."""
    differences: list[SchemaDifference]
    ddl: str
    """Would turn `before` into `after`. Lineal never runs it."""


class LogEntry(Result):
    at: datetime
    dataset: str
    column: str | None
    change: Change | Literal["first seen", "code"]
    before: str | None = None
    after: str | None = None
    job: str | None
    run: str | None
    commit: str | None

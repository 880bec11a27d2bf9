"""How the graph at one time differs from the graph at another."""

from datetime import datetime
from typing import Literal

from lineal.model.results import Result, SchemaColumn


class Flow(Result):
    source: str
    """The full name of a column."""
    column: str | None
    """The column that it feeds; None if it bears on the dataset's rows."""
    relation: Literal["direct", "indirect"]


class Retyped(Result):
    name: str
    before: str | None
    after: str | None


class ChangedDataset(Result):
    id: str
    name: str
    type: str
    change: Literal["added", "removed", "changed"]
    inputs_added: list[str]
    inputs_removed: list[str]
    columns_added: list[SchemaColumn] = []
    """This and the rest are given only for a dataset that was there both times."""
    columns_removed: list[SchemaColumn] = []
    columns_retyped: list[Retyped] = []
    flows_added: list[Flow] = []
    flows_removed: list[Flow] = []
    jobs_added: list[str] = []
    jobs_removed: list[str] = []
    jobs_edited: list[str] = []


class GraphChanges(Result):
    since: datetime
    until: datetime
    datasets: list[ChangedDataset]

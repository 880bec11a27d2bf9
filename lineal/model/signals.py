"""What a dataset's runs measured, over time."""

from datetime import datetime
from typing import Literal

from lineal.model.results import Result

Metric = Literal[
    "rows_written",
    "row_count",
    "age",
    "duration",
    "tests_failed",
    "null_share",
    "distinct",
    "p10",
    "median",
    "p90",
]
"""`row_count` is the table's size. `age`, of its newest row when checked, and `duration` are seconds."""


class Point(Result):
    at: datetime
    value: float
    run: str | None = None
    usual: float | None = None
    """Set only if the value is out of the ordinary: what the earlier points led one to expect."""


class Series(Result):
    metric: Metric
    column: str | None
    points: list[Point]
    """Oldest first."""


class Mark(Result):
    """Something that happened to the dataset, to draw across its series."""

    at: datetime
    kind: Literal["code", "drift", "failed_run", "failed_test"]
    text: str
    run: str | None
    commit: str | None


class Signals(Result):
    id: str
    name: str
    since: datetime
    until: datetime
    series: list[Series]
    """Those with a point in the period: the dataset's own, then its columns'."""
    marks: list[Mark]

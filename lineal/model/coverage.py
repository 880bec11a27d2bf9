"""How much of an environment has lineage and an owner."""

from datetime import date
from typing import Literal

from pydantic import computed_field

from lineal.model.results import Result

Lack = Literal["lineage", "owner", "review"]
"""`review`: a manual step is past its review date."""


class Share(Result):
    covered: int
    total: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def percent(self) -> float:
        """0 when there is nothing to count, and 100 only when nothing is missing."""
        rounded = round(100 * self.covered / (self.total or 1), 1)
        return rounded if self.covered == self.total else min(rounded, 99.9)


class NamedShare(Share):
    name: str


class DailyShare(Share):
    day: date


class Listed(Result):
    name: str
    type: str
    id: str | None = None
    """Of the dataset; None for a task."""
    owners: list[str] = []
    reason: str | None = None


class Gap(Listed):
    missing: list[Lack]


class ManualStep(Listed):
    review_by: date | None
    overdue: bool


class Coverage(Share):
    environment: str
    gaps: list[Gap]
    """All that counts against the percentage."""
    by_dag: list[NamedShare]
    by_owner: list[NamedShare]
    trend: list[DailyShare]
    orphans: list[Listed]
    silent_tasks: list[Listed]
    unresolved_columns: list[Listed]
    """A dataset stands for all its columns where none could be traced."""
    unconsumed: list[Listed]
    """Final tables with no registered consumer."""
    manual_steps: list[ManualStep]

"""Writes that a query history shows, and that no known pipeline made."""

from datetime import datetime

from lineal.model.results import Result


class UntrackedStep(Result):
    dataset: str
    dataset_id: str
    user: str | None
    """The database's login."""
    job: str
    inputs: list[str]
    statement: str
    """Strings are masked and numbers are 0."""
    last_seen: datetime
    """When it last ran; from pg_stat_statements, which keeps no times, when that was last read."""
    also_written_by: list[str]
    """The pipelines' jobs that write the dataset in some other way."""

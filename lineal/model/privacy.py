"""Where personal data is, and how it got there."""

from datetime import datetime
from typing import Literal

from lineal.model.results import Result

Stage = Literal["enters", "lives", "leaves"]
"""`enters`: tagged here. `leaves`: in a file, a topic, an asset or another server than the step before."""


class Exposure(Result):
    """A column that holds personal data, or a whole dataset or asset where no column can be named."""

    column: str
    """The full name."""
    tags: list[str]
    via: list[str]
    """Full names from the tagged column to the step before this one. Empty where the data enters."""
    masked: bool
    """Every way here leads through a hash."""
    possible: bool
    """Every way here leads through a gap in lineage."""
    reason: str | None
    """The gap."""
    stage: Stage
    id: str
    column_name: str | None
    dataset_id: str
    dataset_name: str
    dataset_type: str
    jobs: list[str]
    """Those that write it here."""
    owners: list[str]


class Declassification(Result):
    column: str
    id: str
    dataset_id: str
    tags: list[str]
    """Those that arrive here and stop."""
    reason: str | None
    by: str | None


class Suggestion(Result):
    """An untagged column whose name looks personal. Nothing is derived from it."""

    column: str
    id: str
    dataset_id: str
    tag: str
    looks_like: str


class Reading(Result):
    """A job that selects personal data and writes nothing that Lineal knows of."""

    job: str
    column: str
    tags: list[str]
    masked: bool
    possible: bool
    owners: list[str]


class PrivacyReport(Result):
    environment: str
    at: datetime
    made_at: datetime
    is_past: bool
    """The lineage is that of `at`. Tags, declassifications and owners have no history, and are today's."""
    exposures: list[Exposure]
    readings: list[Reading]
    declassified: list[Declassification]
    suggestions: list[Suggestion]
    other_tags: list[str]
    """Tags of columns that were not taken to mean personal data."""


class Holding(Result):
    """The personal data of one dataset, in brief."""

    dataset_id: str
    tags: list[str]
    column_ids: list[str]
    masked: bool
    possible: bool
    """With `masked`: true of all that it holds."""


class IdentifierColumn(Result):
    name: str
    match: Literal["exact", "derived", "masked", "possible"]
    """`exact`: search it for the value itself. `derived`: the value was changed on the way."""


class SubjectDataset(Result):
    dataset: str
    dataset_id: str
    type: str
    owners: list[str]
    identifiers: list[IdentifierColumn]
    personal_columns: list[str]
    possible: bool
    """Only a gap in lineage leads here."""


class SubjectSearch(Result):
    """Where to look for one person's data."""

    identifier: str
    datasets: list[SubjectDataset]
    """Those that carry the identifier."""
    others: list[SubjectDataset]
    """Those that hold personal data, but not the identifier."""

"""Why something may be wrong, and whom to tell."""

from datetime import datetime
from typing import Literal

from lineal.model.impact import Affected, Unknown
from lineal.model.results import Result
from lineal.model.signals import Metric

EvidenceKind = Literal[
    "code", "drift", "failed_run", "missing_run", "failed_test", "late", "stale", "volume", "distribution"
]


class Evidence(Result):
    kind: EvidenceKind
    at: datetime
    """When it first showed in the period."""
    text: str
    column: str | None = None
    on_path: bool = True
    """False if it concerns only columns that do not feed what was asked about."""
    metric: Metric | None = None
    """With `column`, the series in the dataset's signals that shows it."""
    diff: str | None = None
    """Of a code change, in unified format, if the text is kept and the viewer may read it."""
    job: str | None = None
    run: str | None = None
    commit: str | None = None
    dag_id: str | None = None
    task_id: str | None = None
    dag_run_id: str | None = None


class Hop(Result):
    """A dataset on the way upstream."""

    id: str
    name: str
    type: str
    hops: int
    columns: list[str]
    """Those that feed what was asked about; empty if all may."""
    evidence: list[Evidence]
    history: Literal["enough", "short", "none"]
    """Whether there are enough earlier measurements to tell a shift from the usual."""


class Cause(Hop):
    summary: str
    likely: bool
    """False for a change that nothing shows to have done harm."""
    explains: list[str]
    """Datasets between it and the start that went wrong with it."""
    path: list[str]
    """Names from it to the start."""
    owners: list[str]


class Fallout(Result):
    """What lies downstream of the first cause."""

    affected: list[Affected]
    unknown: list[Unknown]
    confirmed: list[Hop]
    """Those of them whose own signals went wrong too."""
    owners: list[str]
    message: str
    """Plain text for the owners."""
    truncated: bool


class Incident(Result):
    id: str
    name: str
    since: datetime
    until: datetime
    verdict: Literal["cause_found", "changes_only", "nothing_found", "too_little_history"]
    summary: str
    causes: list[Cause]
    """The likeliest first."""
    upstream: list[Hop]
    """The start and everything that feeds it, nearest first."""
    fallout: Fallout | None
    """None unless the verdict is `cause_found`."""
    notes: list[str]
    """What the report could not see, and how to mend that."""

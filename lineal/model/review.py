"""Change requests: what a change affects, and which owners have agreed to it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from lineal.model.diff import Diff
from lineal.model.results import Result

Via = Literal["airflow", "approval"]
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=r"^[^\x00]*$")
]
Commit = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[0-9a-fA-F]{7,64}$")]


class Approval(BaseModel):
    handle: Line
    commit: Commit | None = None
    """Without it, the approval is of the revision with which it was first reported."""


class Push(BaseModel):
    """The state of a pull request, as its CI job sees it."""

    key: Line
    diff: Diff
    title: Line | None = None
    url: Annotated[str, StringConstraints(max_length=2000, pattern=r"^https?://[^\s\x00]+$")] | None = None
    author: Line | None = None
    """A handle on the code host."""
    head: Commit | None = None
    approvals: list[Approval] = Field(default=[], max_length=1000)
    """All that stand. One that is no longer among them is withdrawn."""


class Consent(BaseModel):
    revision: int
    """The revision that the user was shown."""
    note: Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")] | None = None


class Acknowledgement(Result):
    person: str
    via: Via
    at: datetime
    note: str | None


class Part(Result):
    """What one owner is asked to agree to."""

    owner: str | None
    """None for the affected assets that nobody owns."""
    assets: list[str]
    people: list[str]
    """Who speaks for the owner."""
    acknowledgements: list[Acknowledgement]
    """Those that stand."""
    awaits_me: bool


class ReviewEvent(Result):
    at: datetime
    kind: Literal["pushed", "acknowledged", "approved", "voided", "withdrawn"]
    revision: int
    head: str | None = None
    owner: str | None = None
    person: str | None = None
    note: str | None = None


class ChangeSummary(Result):
    id: str
    key: str
    title: str | None
    url: str | None
    author: str | None
    head: str | None
    revision: int
    updated_at: datetime
    closed: bool
    passed: bool
    missing: list[str | None]
    awaits_me: bool
    restricted: bool
    """Some of it is left out, as it lies in DAGs that the user may not read."""


class ChangeRequest(ChangeSummary):
    diff: Diff
    parts: list[Part]
    history: list[ReviewEvent]
    """Oldest first."""


class Verdict(ChangeRequest):
    ignored_approvals: dict[str, str]
    """Why an approval counted for nothing, by handle."""

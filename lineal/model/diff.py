"""What differs between two states of a repository, and what that does."""

from typing import Literal

from lineal.model.impact import Impact
from lineal.model.results import Result


class Edit(Result):
    dataset: str
    column: str | None
    kind: Literal["added", "removed", "renamed", "retyped", "logic", "rows"]
    before: str | None = None
    """With `after`: names for a rename, types for a retype, else expressions."""
    after: str | None = None
    digest: str = ""
    """The same for the same edit, however it is formatted."""
    cause: str = ""
    """How `Affected.causes` names this edit."""


class Diff(Impact):
    changes: list[Edit]

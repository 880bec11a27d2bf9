"""What differs between two states of a repository, and what that does."""

from typing import Literal

from pydantic import BaseModel

from lineal.model.impact import Impact
from lineal.model.observation import Observation
from lineal.model.privacy import Exposure
from lineal.model.results import Result

EditKind = Literal["added", "removed", "renamed", "retyped", "logic", "rows"]


class Edit(Result):
    dataset: str
    column: str | None
    """None for the dataset as a whole. A renamed column or dataset goes by its new name."""
    kind: EditKind
    before: str | None = None
    """With `after`: names for a rename, types for a retype, else expressions."""
    after: str | None = None
    digest: str = ""
    """The same for the same edit, however it is formatted."""
    cause: str = ""
    """How `Affected.causes` names this edit."""
    path: str | None = None
    """The file of the model or task."""


class Diff(Impact):
    changes: list[Edit]
    notes: list[str] = []
    """What could not be compared in full."""
    privacy: list[Exposure] = []
    """Personal data that reaches a new place, or is no longer masked there."""


class Migration(BaseModel):
    name: str = "The migration"
    sql: str
    dialect: str | None = None
    instance: str | None = None


class Proposal(BaseModel):
    """A change that is not merged yet: new code, a migration, or both."""

    base: list[Observation] | None = None
    """None compares `head` with the store."""
    head: list[Observation] = []
    migration: Migration | None = None

"""What a change does to the things downstream."""

from typing import Literal

from lineal.model.results import Result

ChangeKind = Literal["drop", "rename", "retype", "logic", "rows", "add"]
Effect = Literal["breaks", "blocked", "values", "rows", "schema"]
"""Worst first. `breaks`: its own code would fail. `blocked`: it is fed by something that fails."""


class Affected(Result):
    name: str
    type: str
    hops: int
    effect: Effect
    columns: list[str]
    owners: list[str]
    id: str | None = None
    """Of the dataset; None for a task or a test."""
    path: list[str] = []
    """Names from the changed thing to this one."""
    causes: list[str] = []
    """Full names of the changed datasets and columns that reach it."""


class Unknown(Result):
    """Something behind a gap in lineage, which may or may not be affected."""

    name: str
    type: str
    hops: int
    reason: str
    owners: list[str]
    id: str | None = None
    path: list[str] = []
    causes: list[str] = []


class Impact(Result):
    affected: list[Affected]
    owners: list[str]
    unknown: list[Unknown]
    truncated: bool = False


class AssessedChange(Impact):
    """The impact of one change to one dataset or column."""

    name: str
    change: ChangeKind

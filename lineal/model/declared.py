"""What people declare about things that other sources report. It is applied when the store is read."""

from dataclasses import dataclass, field

from lineal.model.flows import DeclaredFile, DeclaredFolder


@dataclass
class Person:
    email: str | None = None
    handle: str | None = None
    """On the code host."""
    user: str | None = None
    """In Airflow."""
    name: str | None = None


@dataclass
class Team:
    name: str
    members: list[Person] = field(default_factory=list)
    email: str | None = None
    slack: str | None = None
    aliases: list[str] = field(default_factory=list)


@dataclass
class Annotation:
    match: str
    """A NAME, in which `*` stands for any run of characters."""
    column: str | None = None
    """A column's name or pattern, if this is about columns of the matching datasets."""
    owners: list[str] = field(default_factory=list)
    description: str | None = None
    tags: list[str] = field(default_factory=list)
    expected_columns: dict[str, str | None] = field(default_factory=dict)
    """Names, with types where they matter, that `lineal check` requires."""
    declassifies: list[str] = field(default_factory=list)
    """Tags that stop here."""
    reason: str | None = None
    by: str | None = None


@dataclass
class Term:
    name: str
    definition: str
    columns: list[str] = field(default_factory=list)
    """NAMEs, which may be patterns."""


@dataclass
class Declarations:
    teams: list[Team] = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    glossary: list[Term] = field(default_factory=list)
    file: DeclaredFile | None = None
    """This and `folder` are for ingest, and are not read back."""
    folder: DeclaredFolder | None = None

"""Lineage that people declare by NAME. Ingest links it to datasets, and again as those come and go."""

import re
from dataclasses import dataclass, field

UNLINKED = "not linked: "
"""Starts the gap of something that was declared with a NAME that fits nothing, or several things."""
MANUAL = "manual"


@dataclass
class End:
    name: str
    """A NAME of a dataset or a column."""
    column: str | None = None
    instance: str | None = None
    """With `parts`, the dataset's own identity, so that `name` is not looked up."""
    parts: list[str] = field(default_factory=list)


@dataclass
class Link:
    source: End
    target: End
    line: int | None = None
    same_columns: bool = False
    """Each column of the source arrives under its own name."""


@dataclass
class Selection:
    """Regular expressions that match whole names in any letter case, as Kafka Connect's do."""

    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)

    def takes(self, name: str) -> bool:
        return (not self.include or matches_any(self.include, name)) and not matches_any(self.exclude, name)


@dataclass
class Rename:
    """The arguments of `re.sub`."""

    pattern: str
    replacement: str


@dataclass
class Replication:
    """Copies each dataset that it selects, column for column. Names are relative to `source_parts`."""

    source_instance: str
    target_instance: str
    source_parts: list[str] = field(default_factory=list)
    target_parts: list[str] = field(default_factory=list)
    """The database and schema of a target whose name does not give them."""
    named: list[str] = field(default_factory=list)
    """Selected, whether or not any other source has seen them."""
    schemas: Selection = field(default_factory=Selection)
    datasets: Selection = field(default_factory=Selection)
    columns: Selection = field(default_factory=Selection)
    """Of `DATASET.COLUMN`, like the next two."""
    blanked: list[str] = field(default_factory=list)
    hashed: list[str] = field(default_factory=list)
    renames: list[Rename] = field(default_factory=list)
    """Turn a source's name into its target's, one after the other."""
    exact_target: bool = True
    """False if the target's name folds as unquoted SQL does."""
    gap: str | None = None
    """Why the columns may not arrive as they left."""


@dataclass
class Flow:
    """The lineage of one job of the observation."""

    job: str
    line: int | None = None
    asset: str | None = None
    fields: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    replication: Replication | None = None


@dataclass
class DeclaredFile:
    path: str
    """Within its repository, or absolute if it is in none."""
    flows: list[Flow] = field(default_factory=list)
    namesakes: list[str] = field(default_factory=list)
    """Paths of the files of the same name that are loaded with it, and so are no earlier copy of it."""


@dataclass
class DeclaredFolder:
    """Retires the files that were loaded from a folder and have left it."""

    key_start: str
    suffixes: list[str]
    keys: list[str]

    def has_lost(self, key: str) -> bool:
        was_listed = key.startswith(self.key_start) and key.lower().endswith(tuple(self.suffixes))
        return was_listed and key not in self.keys


def matches_any(patterns: list[str], name: str) -> bool:
    return any(re.fullmatch(pattern, name, re.IGNORECASE) for pattern in patterns)

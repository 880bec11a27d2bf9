"""What the resolver is given, and what it answers. All names are normalised by the dialect's rules."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from lineal.model.subtypes import DirectKind

if TYPE_CHECKING:
    from lineal.sql.source import Source

IndirectKind = Literal["join", "filter", "group_by", "sort", "window", "conditional"]
Action = Literal["query", "create", "insert", "update", "delete", "merge", "alter", "drop", "other"]


class TableName(NamedTuple):
    """A table or a file."""

    parts: tuple[str, ...]
    """Database, schema and table, as far as they are known; for a file, its path or URL as written."""
    is_file: bool = False


class ColumnName(NamedTuple):
    table: TableName
    column: str


@dataclass(frozen=True)
class Session:
    """The state in which a script starts."""

    dialect: str
    columns_of: Callable[[TableName], Sequence[str] | None]
    """A table's column names in order, or None if they are unknown."""
    database: str | None = None
    search_path: tuple[str, ...] = ()
    mask: Callable[[str], str] | None = None
    """Gives the text that stands in for a string literal's value in expressions and `Script.masked`."""


@dataclass
class OutputColumn:
    name: str
    direct: dict[ColumnName, DirectKind] = field(default_factory=dict)
    indirect: set[tuple[ColumnName, IndirectKind]] = field(default_factory=set)
    """What steers this column alone: its conditions and windows."""
    expression: str | None = None
    """The nearest expression that computes it, masked; None for a plain copy of a column."""
    reason: str | None = None
    """`constant` or `indirect` when no value flows in; else the cause of a gap, even a partial one."""


@dataclass
class StatementLineage:
    """One statement's lineage into one target."""

    action: Action
    target: TableName | None = None
    target_type: Literal["table", "view", "file"] = "table"
    inputs: set[TableName] = field(default_factory=set)
    columns: list[OutputColumn] = field(default_factory=list)
    indirect: set[tuple[ColumnName, IndirectKind]] = field(default_factory=set)
    """What picks or orders the rows, and so bears on every column."""
    references: set[ColumnName] = field(default_factory=set)
    gap: str | None = None
    """Why `columns` may be incomplete, such as a star without a schema or an unparsed statement."""
    from_client: bool = False
    """The rows come from VALUES, bind parameters or STDIN, so the calling code decides their origin."""
    reference_gap: str | None = None
    """Why `indirect` and `references` may be incomplete, such as a name that two tables could supply."""
    is_temporary: bool = False
    """The target does not outlive the script."""


@dataclass
class Script:
    statements: list[StatementLineage]
    """Each statement in order, once for each of its targets. Sources are traced through temporary tables."""
    effects: list[StatementLineage]
    """What remains afterwards: temporary tables are folded away and renamed ones go by their last name."""
    sources: Sequence["Source"] = field(default=(), repr=False, compare=False)

    @property
    def masked(self) -> str:
        """The text without comments and with string literals masked, except those that name a column, a
        path or a file. It resolves to the same lineage."""
        return "".join([source.masked() for source in self.sources])

    @property
    def shape(self) -> str:
        """A digest of the text that ignores layout, comments and the values of literals."""
        text = "\0".join([source.shape() for source in self.sources]).rstrip(";\0")
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]

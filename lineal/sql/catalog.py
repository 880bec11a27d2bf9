"""The tables that a script sees: the caller's, and those that it has made or changed itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lineal.sql.dialects import Rules
from lineal.sql.result import ColumnName, Session, TableName
from lineal.sql.values import Relation, stored

_TEMPORARY_SCHEMAS = frozenset({"pg_temp", "temp", "tempdb", "_session", "global_temp"})


@dataclass(eq=False)
class Folded:
    """A table or variable that does not outlive the script. Reading it reads what filled it."""

    relation: Relation
    inputs: set[TableName] = field(default_factory=set)
    references: set[ColumnName] = field(default_factory=set)
    from_client: bool = False
    was_read: bool = False


class Catalog:
    def __init__(self, session: Session, rules: Rules, short_lived: frozenset[tuple[int, TableName]]) -> None:
        self._rules = rules
        self._columns_of = session.columns_of
        self._columns: dict[TableName, Sequence[str] | None] = {}
        self._made_at: dict[TableName, int] = {}
        self._temporary: dict[str, TableName] = {}
        self._short_lived = short_lived
        self.database = rules.case.quoted_table(session.database) if session.database else None
        self.prefixes: list[tuple[str, ...]] = []
        """What may stand before a bare table name, in the order of the search."""
        self.set_search_path([(rules.case.quoted_table(schema),) for schema in session.search_path])
        self.attached: set[str] = set()
        self.folded: dict[TableName, Folded] = {}
        self.ever_folded: set[TableName] = set()
        self.variables: dict[str, Folded] = {}
        self.position = 0
        """Which statement is being resolved."""
        self.ended: set[tuple[int, TableName]] = set()
        """The ordinary tables that the script both made and removed, with the position that made them."""

    def set_search_path(self, schemas: list[tuple[str, ...]]) -> None:
        self.prefixes = [self._in_database(schema) if len(schema) == 1 else schema for schema in schemas]

    def complete(self, parts: tuple[str, ...], is_new: bool = False) -> TableName:
        """The full name of a table. A new one goes into the first schema of the search path."""
        if parts[-1] in self._temporary and not is_new and self._may_be_temporary(parts):
            return self._temporary[parts[-1]]
        if parts[-1].startswith(("#", "@")):
            return TableName(parts[-1:])
        if len(parts) > 2:
            return TableName(parts)
        options = [TableName(option) for option in self._completions(parts)]
        if len(options) == 1 or (is_new and len(parts) == 1):
            return options[0]
        return next((name for name in options if self.has(name)), options[0])

    def _may_be_temporary(self, parts: tuple[str, ...]) -> bool:
        return len(parts) == 1 or parts[0].lower() in _TEMPORARY_SCHEMAS

    def _completions(self, parts: tuple[str, ...]) -> list[tuple[str, ...]]:
        if len(parts) == 1:
            return [prefix + parts for prefix in self.prefixes] or [parts]
        if self._rules.family != "duckdb":
            return [self._in_database(parts)]
        options = [self._in_database(parts), (parts[0], "main", parts[1])]
        if parts[0] == self.database:
            return [(*prefix, parts[1]) for prefix in self.prefixes] + options[::-1]
        return options[::-1] if parts[0] in self.attached else options

    def _in_database(self, parts: tuple[str, ...]) -> tuple[str, ...]:
        return (self.database, *parts) if self.database else parts

    def has(self, name: TableName) -> bool:
        return name in self.folded or name in self._made_at or self.columns(name) is not None

    def columns(self, name: TableName) -> Sequence[str] | None:
        if folded := self.folded.get(name):
            return None if folded.relation.gap else folded.relation.names
        if name not in self._columns:
            self._columns[name] = self._columns_of(name) or None
        return self._columns[name]

    def relation(self, name: TableName) -> Relation:
        return stored(name, self.columns(name))

    def create(self, name: TableName, columns: Relation, is_temporary: bool) -> Folded | None:
        """Returns the table's entry if it does not outlive the script."""
        if is_temporary:
            self._temporary[name.parts[-1]] = name
        else:
            self.drop(name)
            self._made_at[name] = self.position
        if is_temporary or (self.position, name) in self._short_lived:
            self.folded[name] = Folded(columns)
            self.ever_folded.add(name)
        else:
            self.set_columns(name, None if columns.gap else columns.names)
        return self.folded.get(name)

    def set_columns(self, name: TableName, columns: Sequence[str] | None) -> None:
        self._columns[name] = columns

    def is_temporary(self, name: TableName) -> bool:
        return self._temporary.get(name.parts[-1]) == name

    def drop(self, name: TableName) -> None:
        """The columns stay known, since a drop may sit in a branch that is not taken."""
        self.folded.pop(name, None)
        if self.is_temporary(name):
            del self._temporary[name.parts[-1]]
        elif name in self._made_at:
            self.ended.add((self._made_at.pop(name), name))

    def was_made(self, name: TableName) -> bool:
        return name in self._made_at

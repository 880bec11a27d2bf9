"""What a name means at one place in a statement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from lineal.sql.quoted_strings import looks_like_string, make_string, may_be_string
from lineal.sql.reading import Reading
from lineal.sql.values import (
    CONSTANT,
    NO_COLUMNS,
    Relation,
    Rest,
    Tier,
    Value,
    claim,
    derive,
    unknown,
)


@dataclass
class Cte:
    relation: Relation
    was_read: bool = False


class Scope:
    __slots__ = ("aliases", "ctes", "parent", "paths", "reading", "row", "tables", "windows")

    def __init__(self, reading: Reading, parent: Scope | None = None) -> None:
        self.reading = reading
        self.parent = parent
        self.ctes: dict[str, Cte] = parent.ctes if parent else {}
        self.row = NO_COLUMNS
        """The columns of the FROM clause, as a star lists them."""
        self.tables: dict[str, Relation] = {}
        self.paths: list[tuple[tuple[str, ...], Relation]] = []
        """The tables without an alias, by their full names."""
        self.aliases: Mapping[str, Value] = {}
        """The select items that the clause being resolved may name."""
        self.windows: dict[str, exp.Expr] = {}

    def child(self, row: Relation = NO_COLUMNS) -> Scope:
        scope = Scope(self.reading, self)
        scope.row, scope.windows = row, self.windows
        return scope

    def _outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def column(self, node: exp.Expr) -> Value:
        reading, args = self.reading, node.args
        if type(args["this"]) is not exp.Identifier:
            return self._unusual_column(node)
        name, table = reading.name(args["this"]), args.get("table")
        if not table:
            value = self.row.index.get(name) or self._string(node, name) or self.bare(name)
        elif not args.get("db") and (relation := self.tables.get(reading.name(table))):
            value = relation.index.get(name) or _column_of(relation, name, reading)
        else:
            return self.path(self.names(node))
        return reading.refer(value)

    def named(self, table: str | None, name: str) -> Value | None:
        """A column of an item that has no tree. None if it takes the tree to tell what the name means."""
        reading = self.reading
        relation = self.row if table is None else self.tables.get(table)
        if relation is None or name in reading.rules.doubtful_names or "." in name:
            return None
        value = relation.index.get(name)
        if value is None:
            value = self.bare(name) if table is None else _column_of(relation, name, reading)
        return reading.refer(value)

    def _string(self, column: exp.Expr, name: str) -> Value | None:
        source = self.reading.source
        if not may_be_string(column, source):
            return None
        if any(name in scope.row.index or name in scope.aliases for scope in self._outwards()):
            return None
        rests = [rest for scope in self._outwards() for rest in scope.row.rests if rest.tier is Tier.OPEN]
        if rests and (any(name in rest.seen for rest in rests) or not looks_like_string(column, source)):
            return None
        make_string(column, source)
        return unknown(f"{rests[0].why}, so a quoted word may be a column or a string") if rests else CONSTANT

    def names(self, column: exp.Expr) -> list[str]:
        """The parts of a dotted name, without a closing star."""
        parts = (column.args.get(key) for key in ("catalog", "db", "table", "this"))
        return [self.reading.name(part) for part in parts if part and not isinstance(part, exp.Star)]

    def _unusual_column(self, node: exp.Expr) -> Value:
        if (
            type(node.this) is exp.Literal
            and self.reading.rules.family == "sqlite"
            and not node.args.get("table")
        ):
            return CONSTANT
        this, names = node.this, self.names(node)
        if isinstance(this, exp.Star):
            return self.starred(names).whole_row()
        if isinstance(this, exp.Parameter) and this.name.isdigit():
            return self.positional(int(this.name), self.starred(names[:-1]))
        return self.path(names)

    def positional(self, number: int, relation: Relation) -> Value:
        """`$1` or `#1`. A staged file's columns have no other names."""
        if not relation.names and any(name.is_file for name in self.reading.inputs):
            return self.reading.refer(relation.find(f"${number}") or CONSTANT)
        return relation.at(number - 1) or unknown(f"no column at position {number}")

    def window(self, name: exp.Expr) -> exp.Expr | None:
        return self.windows.get(self.reading.name(name))

    def known(self, name: str) -> Value | None:
        """The column of that name, if there certainly is one."""
        return next((s.row.index[name] for s in self._outwards() if name in s.row.index), None)

    def bare(self, name: str) -> Value:
        for scope in self._outwards():
            if value := scope._own(name):
                return value
        if value := self._without_table(name):
            return value
        for scope in self._outwards():
            row = scope.row
            if value := row.in_any_case(name) or claim(row.rests, name, Tier.FIELDS):
                return value
        for scope in self._outwards():
            if value := claim(scope.row.rests, name, Tier.CLOSED):
                return value
        return unknown(f"no column {name} in any table")

    def _own(self, name: str) -> Value | None:
        row, alias = self.row, self.aliases.get(name)
        if value := row.index.get(name):
            return value
        if row.placed is not None and any(name in rest.seen for rest in row.rests):
            return claim(row.rests, name, Tier.OPEN)
        if alias:
            return alias
        if name in self.tables and self.reading.rules.has_row_values:
            return self._row_or_column(name)
        if row.placed is None:
            return None
        # A name that an outer query certainly has is less likely to be a field too.
        is_outer = all(rest.is_struct for rest in row.rests if rest.tier is Tier.OPEN) and self.known(name)
        return None if is_outer else self._without_table(name) or claim(row.rests, name, Tier.OPEN)

    def _row_or_column(self, name: str) -> Value:
        """A table of unknown columns that is named in full more likely has a column of its own name."""
        relation = self.tables[name]
        if relation.placed is not None and any(relation is named for _, named in self.paths):
            return claim(self.row.rests, name, Tier.OPEN) or relation.whole_row()
        return relation.whole_row()

    def _without_table(self, name: str) -> Value | None:
        if name.lower() in self.reading.rules.pseudo_columns:
            return CONSTANT
        if name.startswith("$") and self.reading.rules.family == "sqlite":
            self.reading.has_client_values = True
            return CONSTANT
        return self.reading.variable(name)

    def table(self, names: Sequence[str]) -> Relation | None:
        if len(names) == 1:
            return next((s.tables[names[0]] for s in self._outwards() if names[0] in s.tables), None)
        wanted = tuple(name.lower() for name in names)
        for scope in self._outwards():
            for path, relation in scope.paths:
                shared = min(len(path), len(wanted))
                if tuple(part.lower() for part in path[-shared:]) == wanted[-shared:]:
                    return relation
        return None

    def path(self, names: Sequence[str]) -> Value:
        """A dotted name: a table's name or alias if there is one, then a column, then its fields."""
        reading = self.reading
        for length in (1, 2, 3):
            if length < len(names) and (relation := self.table(names[:length])):
                value, fields = _column_of(relation, names[length], reading), names[length + 1 :]
                break
        else:
            value, fields = self._struct(names), names[1:]
        value = reading.refer(value)
        for name in fields:
            value = self.field(value, name)
        return value

    def _struct(self, names: Sequence[str]) -> Value:
        if names[-1].lower() in ("nextval", "currval") and not self.known(names[0]):
            return CONSTANT
        has_structs = self.reading.rules.family not in ("mysql", "postgres", "sqlite")
        return self.bare(names[0]) if has_structs or len(names) == 1 else unknown(f"no table {names[0]}")

    def field(self, value: Value, name: str) -> Value:
        found = value.fields().find(name) if value.fields else None
        return self.reading.refer(found) if found else derive([(value, "transformation")])

    def starred(self, names: Sequence[str]) -> Relation:
        """What `names.*` lists."""
        if not names:
            return self.row
        return self.table(names) or fields_of(self.path(names), names[-1])


def _column_of(relation: Relation, name: str, reading: Reading) -> Value:
    if name not in relation.index and name.lower() in reading.rules.pseudo_columns:
        return CONSTANT
    return relation.find(name) or unknown(f"no column {name} in its subquery")


def fields_of(value: Value, label: str) -> Relation:
    if value.fields:
        return value.fields()
    part = derive([(value, "transformation")])
    rest = Rest(Tier.OPEN, f"the fields of {label} are unknown", lambda _: part, is_struct=True)
    return Relation((), (), (rest,), placed=0)

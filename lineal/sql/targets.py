"""The table that a statement writes, and what each of its columns receives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sqlglot import exp

from lineal.sql.catalog import Folded
from lineal.sql.limits import Unresolvable
from lineal.sql.projections import with_unique_names
from lineal.sql.reading import Reading, Write
from lineal.sql.result import Action, ColumnName, TableName
from lineal.sql.scope import Scope
from lineal.sql.set_operations import union_by_name
from lineal.sql.values import CONSTANT, Relation, Rest, Tier, Use, Value, derive, either, unknown


@dataclass
class Target:
    name: TableName
    alias: str
    relation: Relation
    """The columns as they were before the statement."""
    reading: Reading
    assigned: dict[str, list[Value]] = field(default_factory=dict)
    rows: list[Use] = field(default_factory=list)
    gap: str | None = None
    is_overwritten: bool = False
    """Whether the assigned columns lose their old values in every row."""
    stored: dict[str, ColumnName] = field(default_factory=dict)
    """For a write through a query, the stored column behind each name."""

    def assign(self, name: str, value: Value, is_named: bool = True) -> None:
        known = self.relation
        if name not in known.index:
            name = next((other for other in known.names if other.lower() == name.lower()), name)
        if is_named and self.name not in self.reading.catalog.folded:
            self.reading.refer(known.find(name) or CONSTANT)
        if name in self.stored:
            self.name, name = self.stored[name]
        self.assigned.setdefault(name, []).append(value)

    def assign_by_position(self, rows: Relation, listed: Sequence[str], skipped: Sequence[str] = ()) -> None:
        if not listed and self.relation.gap:
            self.gap = self.relation.gap
            return
        names = listed or [name for name in self.relation.names if name not in skipped]
        if rows.placed is None and len(rows.names) > len(names):
            self.gap = f"more values than {'.'.join(self.name.parts)} has columns"
        for position, name in enumerate(names):
            if value := rows.at(position) or (listed and unknown("more columns than values")):
                self.assign(name, value, is_named=bool(listed))

    def assign_by_name(self, rows: Relation, skipped: Sequence[str] = (), only_shared: bool = False) -> None:
        if rows.gap and self.relation.gap:
            self.gap = rows.gap
        names = dict.fromkeys([*rows.names, *(self.relation.names if rows.gap else ())])
        for name in names:
            if name not in skipped and (not only_shared or self.relation.gap or name in self.relation.index):
                self.assign(name, self.reading.refer(rows.find(name) or CONSTANT))

    def unassigned(self) -> tuple[Rest, ...]:
        value = unknown(self.gap) if self.gap else CONSTANT
        return (Rest(Tier.OPEN, "", lambda _: value),)

    def columns(self) -> Relation:
        values = [either(values) for values in self.assigned.values()]
        return Relation(list(self.assigned), values, rows=derive(self.rows))


def existing_target(table: exp.Expr, reading: Reading, scope: Scope | None = None) -> Target:
    if not isinstance(table, exp.Table):
        raise Unresolvable("the target is a query, not a table")
    if scope and reading.rules.family == "tsql" and not table.db and reading.name(table) in scope.ctes:
        return _behind_cte(reading.name(table), table, scope)
    name = reading.table_name(table)
    return Target(name, reading.alias(table)[0] or reading.name(table), reading.peek(name), reading)


def _behind_cte(name: str, table: exp.Expr, scope: Scope) -> Target:
    reading = scope.reading
    (body,) = [cte.this for cte in table.root().find_all(exp.CTE) if reading.alias(cte)[0] == name]
    return behind_query(body, reading.alias(table)[0] or name, scope.ctes[name].relation, scope)


def behind_query(query: exp.Expr, alias: str, relation: Relation, scope: Scope) -> Target:
    """T-SQL writes through a common table expression or a subquery into the table that it selects from."""
    reading = scope.reading
    first, *joined = (clause.this for clause in (query.args["from_"], *(query.args.get("joins") or ())))
    base = existing_target(first, reading, scope).name
    tables = {base, *(reading.table_name(t) for t in joined if type(t.this) is exp.Identifier)}
    stored = {
        name: source
        for name, value in relation.index.items()
        for source in value.direct
        if source.table in tables
    }
    return Target(base, alias, relation, reading, stored=stored)


def fill(action: Action, target: Target, reading: Reading) -> None:
    """Records a write into an existing table."""
    columns = target.columns()
    write = Write(
        action, target.name, columns, gap=target.gap, folded=reading.catalog.folded.get(target.name)
    )
    if any(source.table == target.name for value in columns.values for source in value.direct):
        write.inputs.add(target.name)
    reading.record(write)
    if write.folded:
        write.folded.relation = _after(write.folded.relation, write, target)
        _carry(write, write.folded)


def _after(old: Relation, write: Write, target: Target) -> Relation:
    """A short-lived table's columns once the write has been added to them."""
    new = write.columns
    if write.gap:
        lost = unknown(write.gap)
        new = Relation(new.names, new.values, (Rest(Tier.OPEN, write.gap, lambda _: lost),), new.rows, 0)
    if write.action == "update":
        # An update's filter picks no rows of the table: it only decides which ones get the new values.
        values = []
        for value in new.values:
            values.append(derive([(value, "identity"), (new.rows, "conditional")]))
            values[-1].definitions = value.definitions
        new = Relation(new.names, values, new.rests, CONSTANT, new.placed)
    merged = union_by_name([old, new])
    values = [
        new.index[name] if target.is_overwritten and name in new.index else value
        for name, value in zip(merged.names, merged.values, strict=True)
    ]
    rows = derive([(old.rows, "identity"), (new.rows, "identity")])
    if old.placed is None:
        return Relation(merged.names, values, old.rests, rows)
    return Relation(merged.names, values, merged.rests, rows, merged.placed)


def _carry(write: Write, folded: Folded) -> None:
    folded.inputs |= write.inputs
    folded.references |= write.references
    folded.from_client |= write.from_client
    folded.was_read = False


def create(
    name: TableName,
    columns: Relation,
    reading: Reading,
    is_temporary: bool = False,
    kind: Literal["table", "view"] = "table",
) -> Write:
    columns = with_unique_names(columns, reading)
    write = reading.record(Write("create", name, columns, kind))
    write.folded = reading.catalog.create(
        name, columns, is_temporary or name.parts[-1].startswith(("#", "@"))
    )
    if write.folded:
        _carry(write, write.folded)
    return write

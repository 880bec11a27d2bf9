"""The tables that SQL scripts declare, as their CREATE, ALTER and DROP statements leave them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from sqlglot import exp

from lineal.model import identity
from lineal.model.observation import Column, DatasetReport, Description, ForeignKey, Statement
from lineal.sql.catalog import Catalog
from lineal.sql.dialects import rules_of
from lineal.sql.fingerprints.formulas import type_name
from lineal.sql.limits import MAX_SCRIPT_CHARACTERS, Unresolvable
from lineal.sql.parsing import parse_text
from lineal.sql.queries import resolve_query
from lineal.sql.reading import Reading
from lineal.sql.result import Session, TableName
from lineal.sql.sqlglot_mode import set_resolving
from lineal.sql.statements import resolve_statement
from lineal.sql.trees import MALFORMED

_MAY_DECLARE = re.compile(r"\btable\b", re.IGNORECASE)


@dataclass
class _Key:
    name: str | None
    columns: list[str]
    target: TableName | None = None
    """None for the primary key."""
    target_columns: list[str] = field(default_factory=list)


@dataclass
class _Table:
    names: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    keys: list[_Key] = field(default_factory=list)


def declared_tables(scripts: Iterable[Statement], instance: str) -> list[DatasetReport]:
    """The scripts are followed in the order given, as migrations are."""
    schema = _Schema()
    set_resolving(True)
    try:
        for script in scripts:
            if len(script.sql) <= MAX_SCRIPT_CHARACTERS and _MAY_DECLARE.search(script.sql):
                schema.follow(script)
    finally:
        set_resolving(False)
    return [_report(instance, name, table) for name, table in schema.tables.items()]


def _report(instance: str, name: TableName, table: _Table) -> DatasetReport:
    description = Description("table")
    for key in table.keys:
        if table.names and not set(key.columns) <= set(table.names):
            continue
        if key.target:
            target = identity.table(instance, *key.target.parts)
            description.foreign_keys.append(ForeignKey(key.columns, target, key.target_columns))
        else:
            description.primary_key = key.columns
    columns = [Column(each, table.types.get(each)) for each in table.names]
    return DatasetReport(identity.table(instance, *name.parts), columns or None, description=description)


class _Schema:
    def __init__(self) -> None:
        self.tables: dict[TableName, _Table] = {}

    def follow(self, script: Statement) -> None:
        dialect = identity.dialect_of(script.instance) or ""
        rules = rules_of(dialect)
        session = Session(dialect, self._columns, script.database, tuple(script.search_path))
        catalog = Catalog(session, rules, frozenset())
        for statement in parse_text(script.sql, rules, None)[1]:
            writes, tree = resolve_statement(statement, catalog), statement.tree
            for write in writes:
                if not (tree and write.target and not write.folded):
                    continue
                if write.action == "drop":
                    self.tables.pop(write.target, None)
                elif tree.text("kind").upper() == "TABLE":
                    with suppress(Unresolvable, *MALFORMED):
                        self._declare(write.target, tree, Reading(statement.source, catalog, resolve_query))

    def _columns(self, name: TableName) -> list[str] | None:
        return self.tables[name].names if name in self.tables else None

    def _declare(self, name: TableName, tree: exp.Expr, reading: Reading) -> None:
        if isinstance(tree, exp.Create):
            if tree.args.get("exists") and name in self.tables:
                return
            self.tables.pop(name, None)
            if tree.expression:
                return
        elif (old := reading.table_name(tree.this)) != name and old in self.tables:
            self.tables[name] = self.tables.pop(old)
            for key in self._keys_to(old):
                key.target = name
        table = self.tables.setdefault(name, _Table())
        names = list(reading.catalog.columns(name) or ())
        if len(names) == len(table.names) and set(names) != set(table.names) and not tree.find(exp.Drop):
            self._rename_columns(name, dict(zip(table.names, names, strict=True)))
        table.names = names
        for column in tree.find_all(exp.ColumnDef, exp.AlterColumn):
            kind = column.args.get("kind") or column.args.get("dtype")
            if kind and not column.find_ancestor(exp.DataType):
                table.types[reading.name(column)] = type_name(kind, reading.rules.name)
        dropped = {
            reading.name(each) for drop in tree.find_all(exp.Drop) for each in drop.args.get("tables") or ()
        }
        table.keys = [key for key in table.keys if (key.name or _default_name(name, key)) not in dropped]
        keys = tree.find_all(exp.PrimaryKey, exp.PrimaryKeyColumnConstraint, exp.Reference)
        table.keys += [_key(each, reading) for each in keys]

    def _rename_columns(self, name: TableName, new: dict[str, str]) -> None:
        table = self.tables[name]
        table.types = {new.get(old, old): kind for old, kind in table.types.items()}
        own = (key.columns for key in table.keys)
        for columns in (*own, *(key.target_columns for key in self._keys_to(name))):
            columns[:] = [new.get(each, each) for each in columns]

    def _keys_to(self, name: TableName) -> list[_Key]:
        return [key for table in self.tables.values() for key in table.keys if key.target == name]


def _key(node: exp.Expr, reading: Reading) -> _Key:
    column = node.find_ancestor(exp.ColumnDef)
    listed = [column] if column else (node.find_ancestor(exp.ForeignKey) or node).expressions
    constraint = node.find_ancestor(exp.Constraint, exp.ColumnConstraint)
    name = reading.name(constraint.this) if constraint and constraint.this else None
    key = _Key(name, [reading.name(each) for each in listed])
    if isinstance(node, exp.Reference):
        key.target = reading.table_name(node.this.this if isinstance(node.this, exp.Schema) else node.this)
        key.target_columns = [reading.name(each) for each in node.this.expressions]
    return key


def _default_name(table: TableName, key: _Key) -> str:
    """As PostgreSQL names a constraint."""
    return "_".join([table.parts[-1], *([*key.columns, "fkey"] if key.target else ["pkey"])])

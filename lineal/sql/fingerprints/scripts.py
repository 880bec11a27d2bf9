"""What a script writes into each table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from lineal.sql.catalog import Catalog
from lineal.sql.dialects import rules_of
from lineal.sql.fingerprints.formulas import CAST, Context, Scope, conditions, definition, generic, type_name
from lineal.sql.fingerprints.queries import clause_of, filtered, shape_of, with_ctes
from lineal.sql.fingerprints.sources import add_source
from lineal.sql.fingerprints.terms import Shape, Term, opaque, term, unknown_column, written
from lineal.sql.limits import Unresolvable
from lineal.sql.parsing import Parsed, parse_text
from lineal.sql.queries import resolve_query
from lineal.sql.reading import Reading
from lineal.sql.result import Session, TableName
from lineal.sql.source import kinds_of
from lineal.sql.sqlglot_mode import set_resolving
from lineal.sql.trees import MALFORMED

Naming = Callable[[TableName, str | None], str]
"""The name under which a table, or a column of it, is compared."""


@dataclass
class Fingerprint:
    written: dict[TableName | None, Shape]
    """By table. Under None is the result of the last query."""
    unread: Term | None
    """The words of the statements that could not be taken apart, and may bear on any table."""


def fingerprint(sql: str, session: Session, naming: Naming) -> Fingerprint:
    """Literals count as they stand, and show in the terms' texts, so `sql` must be masked already."""
    rules = rules_of(session.dialect)
    script = _Script(Catalog(session, rules, frozenset()), naming)
    set_resolving(True)
    try:
        unread = [each for each in parse_text(sql, rules, None)[1] if not script.add(each)]
    finally:
        set_resolving(False)
    return Fingerprint(script.written, term("unread", *map(_words, unread)) if unread else None)


def table_term(name: str) -> Term:
    return written(term(f"table {name}"), lambda: f"from {name}")


def one_after_another(first: Shape, second: Shape) -> Shape:
    """Two writes to one table."""
    columns = dict(first.columns)
    for name, value in second.columns:
        columns[name] = _overwritten(columns[name], value) if name in columns else value
    rest = term("rests", first.rest, second.rest) if first.rest and second.rest else first.rest or second.rest
    return Shape([*columns.items()], term("then", first.rows, second.rows), second.unlisted, rest)


def _overwritten(old: Term, new: Term) -> Term:
    if old.label.startswith(CAST):
        return replace(term(old.label, term("then", old.parts[0], new)), text=old.text)
    return term("then", old, new)


def _words(statement: Parsed) -> Term:
    tokens = zip(statement.tokens, kinds_of(statement.tokens), strict=True)
    words = [
        t.text if kind == "'" or t.token_type is TokenType.IDENTIFIER else t.text.lower()
        for t, kind in tokens
    ]
    return written(term("\0".join(words)), lambda: " ".join(words))


class _Script:
    def __init__(self, catalog: Catalog, naming: Naming) -> None:
        self._catalog = catalog
        self._naming = naming
        self._created: set[TableName] = set()
        self.written: dict[TableName | None, Shape] = {}

    def add(self, statement: Parsed) -> bool:
        """Whether the statement was understood."""
        if statement.tree is None:
            return not statement.problem
        reading = Reading(statement.source, self._catalog, resolve_query)
        try:
            return self._add(statement.tree, Scope(Context(reading, self._table, shape_of)))
        except (Unresolvable, RecursionError, *MALFORMED):
            return False

    def _add(self, tree: exp.Expr, scope: Scope) -> bool:
        reading = scope.context.reading
        if isinstance(tree, exp.Query | exp.Pivot | exp.Values):
            into = tree.args.get("into")
            self._create(reading.table_name(into.this, is_new=True) if into else None, shape_of(tree, scope))
        elif isinstance(tree, exp.Create) and tree.text("kind").upper() in ("TABLE", "VIEW"):
            self._create_table(tree, with_ctes(tree, scope))
        elif isinstance(tree, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            target = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
            name, write = (
                reading.table_name(target),
                self._insert if isinstance(tree, exp.Insert) else _change,
            )
            self._write(name, write(tree, with_ctes(tree, scope)))
        elif isinstance(tree, exp.TruncateTable):
            for table in tree.expressions:
                self._write(reading.table_name(table), Shape([], _keyword("truncate"), unknown_column))
        else:
            # What a dropped table held, or whether it stays away, is the resolver's to say.
            return isinstance(tree, exp.Drop | exp.Commit)
        return True

    def _table(self, name: TableName) -> Shape:
        if name in self._created:
            return self.written[name]
        known_as, names = self._naming(name, None), self._catalog.columns(name)
        table = table_term(known_as)

        def column(column_name: str) -> Term:
            return term(f"column {self._naming(name, column_name)}", replace(table, text=None))

        columns = [(each, column(each)) for each in names or ()]
        return Shape(columns, table, column, None if names else table, frozenset([table.digest]))

    def _create(self, name: TableName | None, shape: Shape) -> None:
        self.written[name] = shape
        if name:
            self._created.add(name)

    def _write(self, name: TableName, shape: Shape) -> None:
        self.written[name] = one_after_another(self.written[name], shape) if name in self.written else shape

    def _create_table(self, tree: exp.Create, scope: Scope) -> None:
        reading = scope.context.reading
        declared = [
            each for each in tree.this.expressions if isinstance(each, exp.ColumnDef | exp.Identifier)
        ]
        table = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
        if tree.expression:
            shape = shape_of(tree.expression, scope).named([reading.name(each) for each in declared])
        elif declared:
            columns = [(reading.name(each), _declared(each, scope)) for each in declared]
            shape = Shape(columns, term("no rows"), unknown_column)
        else:
            shape = opaque(definition(tree, scope))
        self._create(reading.table_name(table, is_new=True), shape)

    def _insert(self, tree: exp.Expr, scope: Scope) -> Shape:
        reading = scope.context.reading
        shape = shape_of(tree.expression, scope)
        if isinstance(tree.this, exp.Schema):
            shape = shape.named([reading.name(each) for each in tree.this.expressions])
        elif not tree.args.get("by_name"):
            names = [name for name, _ in self._table(reading.table_name(tree.this)).columns]
            shape = shape.named(names if names and not shape.rest else _positions(shape))
        options = generic(tree, scope, "this", "expression", "with_", "returning", "hint")
        manner = tree.args.get("conflict")
        text = scope.context.text(manner) if manner else lambda: "insert"
        return replace(shape, rows=term("insert", shape.rows, written(options, text)))


def _positions(shape: Shape) -> list[str]:
    return [] if shape.rest else [f"column {at + 1}" for at in range(len(shape.columns))]


def _keyword(word: str) -> Term:
    return written(term(word), lambda: word)


def _declared(column: exp.Expr, scope: Scope) -> Term:
    value = generic(column, scope, "this", "kind")
    if kind := column.args.get("kind"):
        value = term(CAST + type_name(kind, scope.context.reading.rules.name), value)
    return written(value, scope.context.text(column))


def _change(tree: exp.Expr, scope: Scope) -> Shape:
    """An UPDATE, DELETE or MERGE."""
    using = tree.args["from_"].this if tree.args.get("from_") else tree.args.get("using") or []
    tables = [tree.this, *(using if isinstance(using, list) else [using])]
    rows = term("change", _keyword(tree.key), *(add_source(table, scope) for table in tables))
    rows = filtered(rows, clause_of(tree, "where", scope) + conditions(tree.args.get("on"), scope, "on"))
    shape = Shape(list(_assignments(tree, scope)), rows, unknown_column)
    for when in tree.args["whens"].expressions if tree.args.get("whens") else ():
        action = when.args["then"]
        columns = list(_assignments(action, scope))
        case = term(
            "when", generic(when, scope, "then"), term(action.key) if columns else generic(action, scope)
        )
        shape = one_after_another(
            shape, Shape(columns, written(case, scope.context.text(when)), unknown_column)
        )
    return shape


def _assignments(node: exp.Expr, scope: Scope) -> Iterator[tuple[str, Term]]:
    pairs: list[tuple[exp.Expr, exp.Expr]] = []
    if isinstance(node, exp.Update):
        pairs = [(each.this, each.expression) for each in node.expressions if isinstance(each, exp.EQ)]
    elif isinstance(node, exp.Insert) and isinstance(node.this, exp.Tuple):
        pairs = list(zip(node.this.expressions, node.expression.expressions, strict=True))
    for target, value in pairs:
        for column in target.expressions if isinstance(target, exp.Tuple) else [target]:
            yield scope.context.reading.name(column), definition(value, scope)

"""Turns an expression into a term, by looking up its names in a query's scope."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from lineal.sql.fingerprints.terms import Shape, Term, term, unknown_column, unordered, written
from lineal.sql.reading import Reading
from lineal.sql.result import TableName
from lineal.sql.types import canonical_type

CAST = "cast to "
TOO_LONG = "(too long to show)"
_SYMMETRIC = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
_MIRRORED = {exp.GT: "LT", exp.GTE: "LTE"}


@dataclass
class Context:
    """What all the scopes of one statement share."""

    reading: Reading
    """Only for its rules on names."""
    table: Callable[[TableName], Shape]
    query: Callable[[exp.Expr, "Scope"], Shape]

    def text(self, node: exp.Expr, prefix: str = "") -> Callable[[], str]:
        return lambda: prefix + (self.reading.source.expression(node) or TOO_LONG)


@dataclass
class Scope:
    context: Context
    outer: "Scope | None" = None
    ctes: dict[str, Shape] = field(default_factory=dict)
    sources: list[tuple[str | None, Shape]] = field(default_factory=list)
    aliases: dict[str, Term] = field(default_factory=dict)
    windows: dict[str, exp.Expr] = field(default_factory=dict)

    def child(self) -> "Scope":
        return Scope(self.context, self, dict(self.ctes))

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def source(self, alias: str) -> Shape | None:
        found = (shape for scope in self.outwards() for name, shape in scope.sources if name == alias)
        return next(found, None)

    def bare(self, name: str) -> Term:
        for scope in self.outwards():
            listed = (shape.find(name) for _, shape in scope.sources)
            if value := next(filter(None, listed), None) or scope.aliases.get(name):
                return value
            if whole_row := next((shape for alias, shape in scope.sources if alias == name), None):
                return term("row", *whole_row.values())
            if any(shape.rest for _, shape in scope.sources):
                return scope.unlisted(name)
        return self.unlisted(name)

    def unlisted(self, name: str) -> Term:
        shapes = [shape for _, shape in self.sources]
        guesses = [shape.unlisted(name) for shape in [each for each in shapes if each.rest] or shapes]
        if len(guesses) == 1:
            return guesses[0]
        return unordered("one of", guesses) if guesses else unknown_column(name)

    def all_values(self) -> list[Term]:
        return [value for _, shape in self.sources for value in shape.values()]


def definition(item: exp.Expr, scope: Scope) -> Term:
    """A select item or an assigned value. A plain copy keeps the wording of what it copies."""
    node = item.unalias()
    value = formula(node, scope)
    return value if isinstance(node, exp.Column) else written(value, scope.context.text(item))


def conditions(node: exp.Expr | None, scope: Scope, keyword: str) -> list[Term]:
    """The parts that AND joins, without those that always hold."""
    parts = [part for part in _operands(node, exp.And) if not _always_holds(part)] if node else []
    return [written(formula(part, scope), scope.context.text(part, f"{keyword} ")) for part in parts]


def formula(node: exp.Expr, scope: Scope) -> Term:
    if isinstance(node, exp.Column):
        return _column(node, scope)
    if isinstance(node, exp.Paren | exp.Alias) and not isinstance(node.parent, exp.Func):
        return formula(node.this, scope)
    if isinstance(node, exp.Query):
        shape = scope.context.query(node, scope)
        return term("query", shape.rows, *(() if isinstance(node.parent, exp.Exists) else shape.values()))
    if isinstance(node, exp.And | exp.Or):
        return unordered(node.key, (formula(part, scope) for part in _operands(node, type(node))))
    if isinstance(node, _SYMMETRIC):
        return unordered(node.key, (formula(node.this, scope), formula(node.expression, scope)))
    return _special(node, scope) or generic(node, scope)


def _special(node: exp.Expr, scope: Scope) -> Term | None:
    reading = scope.context.reading
    if mirrored := _MIRRORED.get(type(node)):  # type: ignore[arg-type]
        swapped = {"this": node.expression, "expression": node.this}
        return _of_arguments(mirrored, swapped, scope)
    if isinstance(node, exp.Paren):
        return formula(node.this, scope)
    if type(node) is exp.Cast and not any(v for k, v in node.args.items() if k not in ("this", "to")):
        return term(CAST + type_name(node.args["to"], reading.rules.name), formula(node.this, scope))
    if isinstance(node, exp.Identifier):
        return term(f"name {reading.name(node)}")
    if isinstance(node, exp.Count) and isinstance(node.this, exp.Star | exp.Literal):
        return term("count of rows")
    if isinstance(node, exp.Star | exp.Columns):
        return term("all columns", generic(node, scope), *scope.all_values())
    if isinstance(node, exp.Window):
        return _of_arguments("Window", _window_arguments(node, scope), scope)
    return None


def generic(node: exp.Expr, scope: Scope, *left_out: str) -> Term:
    arguments = {name: value for name, value in node.args.items() if name not in left_out}
    if isinstance(node, exp.Anonymous | exp.Var | exp.WindowSpec):
        arguments = {k: v.upper() if isinstance(v, str) else v for k, v in arguments.items()}
    return _of_arguments(type(node).__name__, arguments, scope)


def _of_arguments(kind: str, arguments: dict[str, object], scope: Scope) -> Term:
    label, parts = [kind], []
    for name, given in sorted(arguments.items()):
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, exp.Expr):
                label.append(name)
                parts.append(formula(value, scope))
            elif value is not None and value is not False:
                label.append(f"{name}={value!r}")
    return term(" ".join(label), *parts)


def type_name(node: exp.Expr, dialect: str) -> str:
    base, parameters = canonical_type(node.sql(dialect, comments=False), dialect)
    return f"{base}({','.join(parameters)})" if parameters else base


def _window_arguments(node: exp.Expr, scope: Scope) -> dict[str, object]:
    arguments = dict(node.args)
    for _ in scope.windows:
        if name := arguments.pop("alias", None):
            named = scope.windows.get(scope.context.reading.name(name))
            inherited = named.args.items() if named else ()
            arguments |= {key: value for key, value in inherited if value and not arguments.get(key)}
    arguments.pop("over", None)
    return arguments


def _column(node: exp.Column, scope: Scope) -> Term:
    if isinstance(node.this, exp.Star):
        shape = scope.source(scope.context.reading.name(node.args["table"]))
        return term("row", generic(node.this, scope), *(shape.values() if shape else scope.all_values()))
    names = [scope.context.reading.name(part) for part in node.parts]
    for at, alias in enumerate(names[:-1]):
        if shape := scope.source(alias):
            value, fields = shape.column(names[at + 1]), names[at + 2 :]
            break
    else:
        value, fields = scope.bare(names[0]), names[1:]
    return term(f"field {'.'.join(fields)}", value) if fields else value


def _operands(node: exp.Expr, connector: type[exp.Expr]) -> Iterator[exp.Expr]:
    waiting = [node]
    while waiting:
        part = waiting.pop()
        if isinstance(part, exp.Paren):
            waiting.append(part.this)
        elif isinstance(part, connector):
            waiting += (part.expression, part.this)
        else:
            yield part


def _always_holds(node: exp.Expr) -> bool:
    if isinstance(node, exp.EQ):
        return isinstance(node.this, exp.Literal) and node.this == node.expression
    return isinstance(node, exp.Boolean) and node.this is True

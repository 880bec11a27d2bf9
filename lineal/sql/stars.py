"""Expands `*`, `t.*` and DuckDB's `COLUMNS(...)`."""

import re
from collections.abc import Callable

from sqlglot import exp

from lineal.sql.scope import Scope, fields_of
from lineal.sql.values import Relation, Value, open_relation, unknown

Define = Callable[[exp.Expr, Scope], Value]
Test = Callable[[str], bool]

_PATTERNS = (exp.Like, exp.ILike, exp.SimilarTo, exp.Glob, exp.RegexpFullMatch)
# Python's matcher backtracks, so that such patterns could run for hours.
_EXPLOSIVE = re.compile(r"[*+}|][^()]*\)+[*+{]|(?:[*+][^*+]*){7}")
_UNKNOWN_CHOICE = "the columns that COLUMNS picks are unknown"


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    if kind is exp.Column:
        return type(node.args["this"]) is exp.Star
    if kind is exp.Dot:
        return type(node.expression) is exp.Star
    if kind in _PATTERNS or kind is exp.Not:
        return type(node.this) is not exp.Columns and type(node.this) is not kind and is_star(node.this)
    return kind is exp.Star or kind is exp.Columns


def expand_star(node: exp.Expr, scope: Scope, define: Define) -> Relation:
    if isinstance(node, exp.Star):
        return modified(scope.row, node, scope, define)
    if isinstance(node, exp.Column):
        return modified(scope.starred(scope.names(node)), node.this, scope, define)
    if isinstance(node, exp.Dot):
        return modified(fields_of(define(node.this, scope), "a struct"), node.expression, scope, define)
    if isinstance(node, exp.Columns):
        return _columns(node.this, scope, define)
    star = node.this.this if isinstance(node, exp.Not) else node.this
    return _chosen(expand_star(star, scope, define), _test(node, scope))


def modified(relation: Relation, star: exp.Expr, scope: Scope, define: Define) -> Relation:
    """Applies EXCLUDE, REPLACE, RENAME and ILIKE."""
    args, reading = star.args, scope.reading
    if not any(args.values()):
        return relation
    if pattern := args.get("ilike"):
        reading.source.keep(pattern)
        relation = _chosen(relation, _matcher(exp.ILike, pattern.name))
    relation = excluding(relation, args.get("except_") or [], scope)
    names, values = list(relation.names), list(relation.values)

    def position(name: str, must_exist: bool = True) -> int:
        value = relation.find(name) or unknown(f"no column {name} in any table")
        if must_exist:
            reading.refer(value)
        if name not in relation.index:
            names.append(name)
            values.append(value)
        return relation.names.index(name) if name in relation.index else len(names) - 1

    for item in args.get("replace") or ():
        values[position(reading.name(item.args["alias"]))] = define(item, scope)
    for item in args.get("rename") or ():
        # DuckDB ignores the renaming of a missing column: only a use of the new name fails.
        at = position(reading.name(item.this), must_exist=reading.rules.family != "duckdb")
        names[at] = reading.name(item.args["alias"])
    return Relation(names, values, relation.rests, placed=relation.placed)


def excluding(relation: Relation, columns: list[exp.Expr], scope: Scope) -> Relation:
    names: set[str] = set()
    exact: set[tuple[str, Value]] = set()
    for column in columns:
        name = scope.reading.name(column)
        if column.args.get("table"):
            exact.add((name, scope.column(column)))
        elif value := relation.find(name):
            scope.reading.refer(value)
            names.update(
                known
                for known, other in relation.index.items()
                if other is value and known.lower() == name.lower()
            )
    return only(relation, lambda name, value: name not in names and (name, value) not in exact)


def only(relation: Relation, is_kept: Callable[[str, Value], bool]) -> Relation:
    kept = [i for i, name in enumerate(relation.names) if is_kept(name, relation.values[i])]
    placed = None if relation.placed is None else sum(i < relation.placed for i in kept)
    names, values = [relation.names[i] for i in kept], [relation.values[i] for i in kept]
    return Relation(names, values, relation.rests, relation.rows, placed)


def _columns(choice: exp.Expr, scope: Scope, define: Define) -> Relation:
    reading = scope.reading
    if is_star(choice):
        return expand_star(choice, scope, define)
    if isinstance(choice, exp.Array):
        names = [reading.name(name) for name in choice.expressions]
        values = {name: reading.refer(scope.bare(name)) for name in names}
        names.sort(key=lambda name: scope.row.names.index(name) if name in scope.row.index else len(names))
        return Relation(names, [values[name] for name in names])
    reading.source.keep(choice)
    if isinstance(choice, exp.Lambda):
        chosen = _chosen(scope.row, _test(choice.this, scope))
    else:
        chosen = _chosen(scope.row, _matcher(exp.RegexpLike, choice.name) if choice.is_string else None)
    if len(chosen.values) == 1:
        # A pattern that matches nothing is an error.
        reading.refer(chosen.values[0])
    return chosen


def _chosen(relation: Relation, test: Test | None) -> Relation:
    if test is None:
        return open_relation(_UNKNOWN_CHOICE, lambda name: relation.find(name) or unknown(_UNKNOWN_CHOICE))
    return only(relation, lambda name, _: test(name))


def _test(node: exp.Expr, scope: Scope) -> Test | None:
    """Evaluates a condition on a column's name."""
    node = node.unnest()
    if isinstance(node, exp.And | exp.Or):
        left, right = _test(node.this, scope), _test(node.expression, scope)
        combine = all if isinstance(node, exp.And) else any
        return (lambda name: combine((left(name), right(name)))) if left and right else None
    test = _test(node.this, scope) if isinstance(node, exp.Not) else _comparison(node, scope)
    is_negated = isinstance(node, exp.Not | exp.NEQ) or node.args.get("negate")
    return (lambda name: not test(name)) if test and is_negated else test


def _comparison(node: exp.Expr, scope: Scope) -> Test | None:
    operands = node.expressions if isinstance(node, exp.In) else [node.expression]
    is_about_name = isinstance(node.this, exp.Identifier | exp.Column | exp.Star)
    if not is_about_name or not all(operand and operand.is_string for operand in operands):
        return None
    for operand in operands:
        scope.reading.source.keep(operand)
    if isinstance(node, exp.In | exp.EQ | exp.NEQ):
        return {operand.name.lower() for operand in operands}.__contains__
    return _matcher(type(node), operands[0].name)


def _matcher(kind: type, pattern: str) -> Test | None:
    if kind in (exp.Like, exp.ILike, exp.Glob):
        wildcards = {"*": ".*", "?": "."} if kind is exp.Glob else {"%": ".*", "_": "."}
        pattern = "".join(wildcards.get(character) or re.escape(character) for character in pattern)
    elif kind in (exp.StartsWith, exp.EndsWith, exp.Contains):
        pattern = ".*" * (kind is not exp.StartsWith) + re.escape(pattern) + ".*" * (kind is not exp.EndsWith)
    elif kind not in (exp.RegexpLike, exp.SimilarTo, exp.RegexpFullMatch):
        return None
    if _EXPLOSIVE.search(pattern):
        return None
    try:
        # Names have been folded, so the case in which they were declared is lost.
        compiled = re.compile(pattern, re.IGNORECASE)
    except re.error:
        return None
    match = compiled.search if kind is exp.RegexpLike else compiled.fullmatch
    return lambda name: match(name) is not None

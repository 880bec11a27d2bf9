"""The FROM clause: its tables, subqueries and functions, and how they are joined."""

from dataclasses import replace

from sqlglot import exp

from lineal.sql.fingerprints.formulas import Scope, conditions, formula, generic
from lineal.sql.fingerprints.terms import Shape, Term, opaque, placed, term, unordered, written
from lineal.sql.from_clause import file_of
from lineal.sql.scope import Scope as ResolverScope

_HANDLED = ("this", "db", "catalog", "alias", "joins", "laterals", "pivots", "hints", "with_")


def add_sources(first: exp.Expr | None, holder: exp.Expr, scope: Scope) -> Term:
    """Puts the sources in the scope, and returns the rows that they give together."""
    rows = add_source(first, scope) if first else term("one row")
    return _with_joins(rows, holder, scope)


def add_source(node: exp.Expr, scope: Scope, may_be_missing: bool = False) -> Term:
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table) and not node.alias:
        return _with_joins(add_source(node.this, scope), node, scope)
    alias, names = scope.context.reading.alias(node)
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        alias = alias or scope.context.reading.name(node.this)
    shape = _shape(node, scope).named(names)
    for pivot in node.args.get("pivots") or ():
        alias = scope.context.reading.alias(pivot)[0] or alias
        shape = _pivoted(shape, pivot, scope)
    earlier = [each for outer in scope.outwards() for _, each in outer.sources]
    if may_be_missing or any(shape.tables & each.tables for each in earlier):
        place = b"source %d" % len(earlier)
        shape = shape.mapped(lambda value: placed(value, place))
    scope.sources.append((alias, shape))
    return _with_joins(shape.rows, node, scope)


def _with_joins(rows: Term, holder: exp.Expr, scope: Scope) -> Term:
    for lateral in holder.args.get("laterals") or ():
        rows = term("lateral", rows, add_source(lateral, scope))
    for join in holder.args.get("joins") or ():
        if join.side in ("RIGHT", "FULL"):
            scope.sources[:] = [
                (n, s.mapped(lambda value: placed(value, b"outer"))) for n, s in scope.sources
            ]
        right = add_source(join.this, scope, may_be_missing=join.side in ("LEFT", "FULL"))
        rows = term("joined", rows, right, _join(join, scope))
    return rows


def _join(join: exp.Join, scope: Scope) -> Term:
    context = scope.context
    *left, (alias, right) = scope.sources
    before = replace(scope, sources=left)
    keys = [context.reading.name(key) for key in join.args.get("using") or ()]
    if join.method == "NATURAL":
        keys = [name for name, _ in right.columns if any(shape.find(name) for _, shape in left)]
    matches = [unordered("eq", (before.bare(key), right.column(key))) for key in keys]
    matches += [replace(each, text=None) for each in conditions(join.args.get("on"), scope, "on")]
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    words = " ".join(filter(None, (join.method, join.side, kind, "join"))).lower()
    options = generic(join, scope, "this", "on", "using", "side", "kind", "method", "hint")

    def text() -> str:
        using = f" using ({', '.join(keys)})" if keys else ""
        on = context.text(join.args["on"], " on ")() if join.args.get("on") else using
        return f"{words} {join.this.name or alias or '(…)'}{on}"

    return written(term(words, unordered("and", matches), options), text)


def _shape(node: exp.Expr, scope: Scope) -> Shape:
    if isinstance(node, exp.Subquery) or (isinstance(node, exp.Lateral) and isinstance(node.this, exp.Query)):
        shape = scope.context.query(node.this, scope)
    elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier | exp.Dot):
        shape = _table(node, scope)
    elif isinstance(node, exp.Values):
        return values(node, scope)
    else:
        return opaque(written(generic(node, scope, "alias", "joins", "pivots"), scope.context.text(node)))
    if any(value for name, value in node.args.items() if name not in _HANDLED):
        options = written(generic(node, scope, *_HANDLED), scope.context.text(node))
        shape = replace(shape, rows=term("with options", shape.rows, options))
    return shape


def _table(node: exp.Table, scope: Scope) -> Shape:
    reading = scope.context.reading
    if not node.db and (cte := scope.ctes.get(reading.name(node.this))):
        return cte
    if file := file_of(node, ResolverScope(reading)):
        return scope.context.table(file)
    if node.db and scope.source(reading.name(node.args["db"])):
        # BigQuery and Redshift unnest an array by naming it like a table.
        return opaque(formula(exp.column(node.this, node.args["db"]), scope))
    return scope.context.table(reading.table_name(node))


def values(node: exp.Expr, scope: Scope) -> Shape:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    whole = written(term(f"{len(rows)} rows"), scope.context.text(node))
    columns = [
        (
            f"col{at}",
            written(term("values", *(formula(cell, scope) for cell in cells)), scope.context.text(node)),
        )
        for at, cells in enumerate(zip(*rows, strict=False))
    ]
    unlisted = opaque(term("values", *(value for _, value in columns))).unlisted
    return Shape(columns, whole, unlisted, tables=frozenset([whole.digest]))


def _pivoted(shape: Shape, pivot: exp.Expr, scope: Scope) -> Shape:
    inner = replace(scope.child(), sources=[(None, shape)])
    clause = written(generic(pivot, inner, "alias"), scope.context.text(pivot))
    return opaque(term("pivoted", shape.rows, clause, *shape.values()))

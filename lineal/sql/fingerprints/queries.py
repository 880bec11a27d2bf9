"""The shape of a query: a term for each column, and one for which rows it has."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from lineal.sql.fingerprints.formulas import Scope, conditions, definition, formula, generic
from lineal.sql.fingerprints.sources import add_source, add_sources, values
from lineal.sql.fingerprints.terms import Shape, Term, opaque, placed, term, unordered, written
from lineal.sql.stars import is_star

FILTERED = "filtered"
_OTHER_CLAUSES = ("kind", "match", "connect", "pivots", "prewhere", "sample", "exclude")
_MULTIPLIES_ROWS = (exp.Explode, exp.Unnest, exp.GenerateSeries, exp.Inline)


def shape_of(node: exp.Expr, outer: Scope) -> Shape:
    scope = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        shape = _select(node, scope)
    elif isinstance(node, exp.SetOperation):
        shape = _combined(node, scope)
    elif isinstance(node, exp.Subquery):
        shape = shape_of(node.this, scope)
    elif isinstance(node, exp.Values):
        shape = values(node, scope)
    elif isinstance(node, exp.Table):
        rows = add_source(node, scope)
        shape = replace(scope.sources[0][1], rows=rows)
    elif isinstance(node, exp.Pivot):
        rows = add_source(node.this, scope)
        clause = written(generic(node, scope, "this", "with_"), scope.context.text(node))
        shape = opaque(term("pivoted", rows, clause, *scope.all_values()))
    else:
        shape = opaque(generic(node, scope, "with_"))
    return _limited(shape, node, scope)


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    scope, clause = outer.child(), node.args.get("with_")
    for cte in clause.expressions if clause else ():
        name, columns = scope.context.reading.alias(cte)
        recursive = clause and (
            clause.args.get("recursive") or scope.context.reading.rules.implicit_recursion
        )
        if recursive and isinstance(cte.this, exp.SetOperation):
            anchor = shape_of(cte.this.this, scope).named(columns)
            scope.ctes[name or ""] = anchor.mapped(lambda value: term("previous", value))
        scope.ctes[name or ""] = shape_of(cte.this, scope).named(columns)
    return scope


def filtered(rows: Term, tests: list[Term]) -> Term:
    """Filters that follow each other are one."""
    if not tests:
        return rows
    if rows.label == FILTERED:
        rows, tests = rows.parts[0], [*rows.parts[1].parts, *tests]
    return term(FILTERED, rows, unordered("and", tests))


def clause_of(node: exp.Expr, keyword: str, scope: Scope) -> list[Term]:
    clause = node.args.get(keyword)
    return conditions(clause.this if clause else None, scope, keyword)


def _select(node: exp.Select, scope: Scope) -> Shape:
    context, rules = scope.context, scope.context.reading.rules
    rows = add_sources(node.args["from_"].this if node.args.get("from_") else None, node, scope)
    scope.windows = {context.reading.name(each.this): each for each in node.args.get("windows") or ()}
    aliases: dict[str, Term] = {}
    listing = replace(scope, aliases=aliases) if rules.select_sees_aliases else scope
    items = [(item, _item(item, listing, aliases)) for item in node.expressions]
    aliased = replace(scope, aliases=aliases)
    rows = filtered(rows, clause_of(node, "where", aliased if rules.where_sees_aliases else scope))
    rows = filtered(_grouped(rows, node, items, aliased), clause_of(node, "having", aliased))
    for clause in (each for name in _OTHER_CLAUSES for each in _listed(node.args.get(name))):
        is_node = isinstance(clause, exp.Expr)
        rows = term("then", rows, definition(clause, aliased) if is_node else term(str(clause)))
    shape = _listing(items, rows, scope)
    if tests := clause_of(node, "qualify", aliased):
        shape.rows = term("qualified", shape.rows, unordered("and", tests))
    return _distinct(shape, node, aliased)


def _listed(given: object) -> list[exp.Expr]:
    return given if isinstance(given, list) else [given] if given else []  # type: ignore[list-item]


def _item(item: exp.Expr, scope: Scope, aliases: dict[str, Term]) -> Shape:
    reading = scope.context.reading
    if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
        return _star(item, scope)
    value = definition(item, scope)
    if is_star(item) or any(isinstance(part, exp.Columns) for part in _own_nodes(item)):
        return opaque(value)
    if isinstance(item, exp.Alias):
        name = reading.name(item.args["alias"])
        # In `x + 1 as x`, a later `x` is the table's, also where its columns are unknown.
        if not any(reading.name(column) == name for column in item.find_all(exp.Column)):
            aliases[name] = value
    else:
        inner = item.this if isinstance(item, exp.Cast) else item
        name = reading.name(inner) if isinstance(inner, exp.Column) else scope.context.text(item)().lower()
    return Shape([(name, value)], value, scope.unlisted)


def _star(item: exp.Expr, scope: Scope) -> Shape:
    name_of = scope.context.reading.name
    star, picked = item, [shape for _, shape in scope.sources]
    if isinstance(item, exp.Column):
        star = item.this
        picked = [scope.source(name_of(item.args["table"])) or opaque(formula(item, scope))]
    left_out = {name_of(column) for column in star.args.get("except_") or ()}
    replaced = {
        name_of(each.args["alias"]): definition(each, scope) for each in star.args.get("replace") or ()
    }
    renamed = {name_of(each.this): name_of(each.args["alias"]) for each in star.args.get("rename") or ()}
    within = replace(scope, outer=None, aliases={}, sources=[(None, shape) for shape in picked])
    # Of namesakes, such as the keys of a USING, the first one stands.
    listed = [name for shape in picked for name, _ in shape.columns]
    names = [name for name in dict.fromkeys([*listed, *replaced, *renamed]) if name not in left_out]
    columns = [(renamed.get(name, name), replaced.get(name) or within.bare(name)) for name in names]
    rests = [shape.rest for shape in picked if shape.rest]
    options = [term(f"except {name}") for name in sorted(left_out - {*listed})] if rests else []
    options += [formula(star.args["ilike"], scope)] if star.args.get("ilike") else []
    rest = _merged(rests + options)
    if rest and options:
        rest = written(rest, scope.context.text(item))
    return Shape(columns, term("star"), within.unlisted, rest)


def _merged(rests: list[Term]) -> Term | None:
    return term("rests", *rests) if len(rests) > 1 else next(iter(rests), None)


def _listing(items: list[tuple[exp.Expr, Shape]], rows: Term, scope: Scope) -> Shape:
    columns, multiplied = [], rows
    for item, shape in items:
        nodes = list(_own_nodes(item))
        if any(isinstance(node, exp.AggFunc | exp.Window) for node in nodes):
            shape = shape.mapped(lambda value: placed(value, rows.exact))
        if any(isinstance(node, _MULTIPLIES_ROWS) for node in nodes):
            multiplied = term("multiplied", multiplied, *shape.values())
        columns += shape.columns
    stars = [shape for _, shape in items if shape.rest]
    unlisted = Scope(scope.context, sources=[(None, shape) for shape in stars] or scope.sources).unlisted
    tables = frozenset().union(*(shape.tables for _, shape in scope.sources))
    return Shape(columns, multiplied, unlisted, _merged([each.rest for each in stars if each.rest]), tables)


def _own_nodes(item: exp.Expr) -> Iterator[exp.Expr]:
    return item.walk(prune=lambda node: isinstance(node, exp.Query))


def _aggregates(item: exp.Expr) -> bool:
    def is_windowed(node: exp.Expr) -> bool:
        while node.arg_key == "this" and node.parent and not isinstance(node.parent, exp.AggFunc):
            node = node.parent
            if isinstance(node, exp.Window):
                return True
        return False

    return any(isinstance(node, exp.AggFunc) and not is_windowed(node) for node in _own_nodes(item))


def _grouped(rows: Term, node: exp.Select, items: list[tuple[exp.Expr, Shape]], scope: Scope) -> Term:
    group = node.args.get("group")
    if not group:
        aggregates = any(_aggregates(item) for item, _ in items)
        return written(term("grouped", rows), lambda: "one row for all") if aggregates else rows
    selected = [value for _, shape in items for value in shape.values()]
    keys = [_key(key, selected, scope) for key in group.expressions]
    if group.args.get("all"):
        keys += [value for item, shape in items if not _aggregates(item) for value in shape.values()]
    by = term("by", unordered("keys", keys), generic(group, scope, "expressions", "all"))
    return term("grouped", rows, written(by, scope.context.text(group)))


def _key(node: exp.Expr, selected: list[Term], scope: Scope) -> Term:
    if isinstance(node, exp.Literal) and node.is_int and 0 < int(node.name) <= len(selected):
        return selected[int(node.name) - 1]
    return formula(node, scope)


def _distinct(shape: Shape, node: exp.Select, scope: Scope) -> Shape:
    if not (distinct := node.args.get("distinct")):
        return shape
    if on := distinct.args.get("on"):
        keys = unordered("on", (_key(key, shape.values(), scope) for key in on.expressions or [on]))
        kept = term("first", keys, *_order(shape, node, scope))
    else:
        kept = unordered("distinct", shape.values())
    return replace(shape, rows=term("distinct", shape.rows, written(kept, scope.context.text(distinct))))


def _order(shape: Shape, node: exp.Expr, scope: Scope) -> list[Term]:
    order = node.args.get("order")
    if not order:
        return []
    # ORDER BY looks among the query's own columns first.
    own = replace(scope.child(), sources=[(None, replace(shape, rest=None))])
    keys = [
        term("key", _key(key.this, shape.values(), own), generic(key, own, "this"))
        for key in order.expressions
    ]
    if any(isinstance(key.this, exp.Var) for key in order.expressions):
        keys += shape.values()
    return [written(term("order", *keys), scope.context.text(order))]


def _limited(shape: Shape, node: exp.Expr, scope: Scope) -> Shape:
    """An order counts only where it decides which rows stay."""
    limits = [definition(node.args[name], scope) for name in ("limit", "offset") if node.args.get(name)]
    if not limits:
        return shape
    return replace(shape, rows=term("limited", shape.rows, *limits, *_order(shape, node, scope)))


def _combined(node: exp.SetOperation, scope: Scope) -> Shape:
    # A long chain of unions leans left, and is walked without recursion.
    steps = [node]
    while isinstance(inner := steps[-1].this, exp.SetOperation) and not inner.args.get("limit"):
        steps.append(inner)
    shape = shape_of(steps[-1].this, scope)
    for step in reversed(steps):
        shape = _combine(shape, shape_of(step.expression, scope), step)
    return shape


def _combine(left: Shape, right: Shape, step: exp.SetOperation) -> Shape:
    words = step.key + ("" if step.args.get("distinct") else " all")
    is_union = isinstance(step, exp.Union)

    def both(first: Term, second: Term) -> Term:
        if not is_union or first.digest == second.digest:
            return placed(first, second.exact)
        return term("either", first, second)

    if step.args.get("by_name") or left.rest or right.rest:
        names = dict.fromkeys(name for name, _ in (*left.columns, *right.columns))
        columns = [(name, both(left.column(name), right.column(name))) for name in names]
    else:
        pairs = zip(left.columns, right.columns, strict=False)
        columns = [(name, both(first, second)) for (name, first), (_, second) in pairs]
    compared = [] if words == "union all" else [*left.values(), *right.values()]
    # Branches of unequal width do not run, which must not pass for no change.
    surplus = 0 if step.args.get("by_name") else len(left.columns) - len(right.columns)
    operator = written(unordered(f"{words} {surplus}", compared), lambda: words)
    rests = [each for each in (left.rest, right.rest) if each]
    orders = [[name for name, _ in each.columns] for each in (left, right)]
    if rests and orders[0] != orders[1] and not step.args.get("by_name"):
        # Nothing says which columns meet, so any other order may pair them differently.
        rests.append(
            written(term(repr(orders)), lambda: f" {words} ".join(", ".join(n) or "*" for n in orders))
        )
    return Shape(
        columns,
        term("combined", left.rows, right.rows, operator),
        lambda name: both(left.unlisted(name), right.unlisted(name)),
        _merged(rests),
        left.tables | right.tables,
    )

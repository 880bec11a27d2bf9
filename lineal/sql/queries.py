"""SELECT and its clauses, common table expressions and chains of set operations."""

from collections.abc import Iterator

from sqlglot import exp

from lineal.sql.expressions import collect, defined, is_aggregate
from lineal.sql.from_clause import add_joins, add_pivots, add_table, values_table
from lineal.sql.limits import MAX_QUERY_DEPTH, Unresolvable
from lineal.sql.pivots import matched, pivoted
from lineal.sql.projections import Projection, with_unique_names
from lineal.sql.result import IndirectKind
from lineal.sql.scope import Cte, Scope
from lineal.sql.set_operations import combine, every_column
from lineal.sql.stars import excluding
from lineal.sql.trees import parse
from lineal.sql.values import CONSTANT, ROW_COUNT, Relation, Use, Value, derive
from lineal.sql.writes import WRITERS

_FILTERS = ("where", "prewhere", "connect", "having", "qualify", "limit", "offset")
_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)


def resolve_query(node: exp.Expr, outer: Scope) -> Relation:
    """The columns that a query, or a statement with RETURNING, gives."""
    reading = outer.reading
    reading.check_time()
    while type(node) is exp.Subquery and not any(map(node.args.get, _AROUND_SUBQUERY)):
        node = node.this
    reading.depth += 1
    if reading.depth > MAX_QUERY_DEPTH:
        raise Unresolvable(f"queries nested more than {MAX_QUERY_DEPTH} deep")
    scope = with_ctes(node, outer)
    if type(node) is exp.Select:
        relation = _select(node, scope)
    elif type(node) in WRITERS:
        relation = WRITERS[type(node)](node, scope)
    else:
        relation = _ordered(_unordered(node, scope), node, scope)
    reading.depth -= 1
    return relation


_AROUND_SUBQUERY = ("with_", "order", "joins", "pivots", "where")


def _unordered(node: exp.Expr, scope: Scope) -> Relation:
    if isinstance(node, exp.SetOperation):
        return _set_operation(node, scope)
    if isinstance(node, exp.Values):
        return values_table(node, scope)
    if isinstance(node, exp.Pivot):
        add_table(node.this, scope)
        return pivoted(node, scope)
    if isinstance(node, exp.Subquery) and not (node.args.get("joins") or node.args.get("pivots")):
        return resolve_query(node.this, scope)
    if not isinstance(node, exp.Subquery | exp.Table | exp.UDTF):
        raise Unresolvable("unsupported kind of query")
    add_table(node, scope)
    return scope.row


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """A new scope, which knows the node's common table expressions."""
    reading = outer.reading
    scope = Scope(reading, outer)
    if clause := node.args.get("with_"):
        scope.ctes = dict(scope.ctes)
        may_recur = clause.args.get("recursive") or reading.rules.implicit_recursion
        for cte in clause.expressions:
            if reading.source.imports:
                _add_imports(cte, scope)
            name, listed = reading.alias(cte)
            body = cte.args["this"]
            if may_recur and isinstance(body.unnest(), exp.SetOperation):
                relation = _recursive(body.unnest(), name or "", listed, scope)
            else:
                relation = _named(resolve_query(body, scope), listed, scope)
            scope.ctes[name or ""] = last = Cte(relation)
        if may_recur:
            last.relation = _with_search_columns(last.relation, clause, scope)
    return scope


def _add_imports(following: exp.Expr, scope: Scope) -> None:
    reading, source = scope.reading, scope.reading.source
    for name, table in source.imports.get(following.args["alias"].this.meta_get("start"), ()):
        cte = scope.ctes.get(reading.token_name(table[0])) if len(table) == 1 else None
        if cte:
            cte.was_read = True
            relation = cte.relation
        else:
            inner = scope.child()
            add_table(parse(table, source, exp.Table), inner)
            relation = with_unique_names(inner.row, reading)
        scope.ctes[reading.token_name(name)] = Cte(relation)


def _with_search_columns(relation: Relation, clause: exp.Expr, scope: Scope) -> Relation:
    """`SEARCH ... BY key SET order` and `CYCLE key SET mark USING path` add columns."""
    for option in filter(None, (clause.args.get("search"), clause.args.get("cycle"))):
        key = relation.find(scope.reading.name(option.this)) or CONSTANT
        added = [scope.reading.name(name) for name in (option.expression, option.args.get("using")) if name]
        values = [*relation.values, *[derive([(key, "transformation")])] * len(added)]
        relation = Relation([*relation.names, *added], values, relation.rests, relation.rows, relation.placed)
    return relation


def _named(relation: Relation, listed: list[str], scope: Scope) -> Relation:
    return with_unique_names(relation.named(listed) if listed else relation, scope.reading)


def _recursive(body: exp.Expr, name: str, listed: list[str], outer: Scope) -> Relation:
    """Feeds the CTE its own result until no column gains a source."""
    scope = with_ctes(body, outer)
    anchor = body
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    first = resolve_query(anchor, scope)
    relation = _named(first, listed, scope)
    scope.ctes = dict(scope.ctes)
    while True:
        scope.ctes[name] = cte = Cte(relation)
        relation = _named(_ordered(_set_operation(body, scope, first), body, scope), listed, scope)
        if not cte.was_read or _lineage(relation) == _lineage(cte.relation):
            return relation


def _lineage(relation: Relation) -> list[object]:
    return [(value.direct, value.indirect) for value in (*relation.values, relation.rows)]


def _set_operation(node: exp.Expr, scope: Scope, first: Relation | None = None) -> Relation:
    """Walks down the left side in a loop, and merges each run of like operators at once."""
    operations = [node]
    while isinstance(node := node.this, exp.SetOperation) and not node.args.get("with_"):
        operations.append(node)
    operations.reverse()
    branches = [first or resolve_query(node, scope)]
    for operation, following in zip(operations, [*operations[1:], None], strict=True):
        branches.append(resolve_query(operation.expression, scope))
        if following is None or _operator(following) != _operator(operation):
            branches = [combine(operation, branches)]
    return branches[0]


def _operator(node: exp.Expr) -> tuple[object, ...]:
    return type(node), *(node.args.get(key) or None for key in ("distinct", "by_name", "side", "kind", "on"))


def _ordered(relation: Relation, node: exp.Expr, scope: Scope) -> Relation:
    """The clauses that follow a set operation or a query in brackets."""
    if not any(map(node.args.get, ("order", "where", "limit"))):
        return relation
    inner = scope.child(relation)
    uses: list[Use] = [(relation.rows, "identity")]
    collect([node.args.get("where"), node.args.get("limit")], inner, "filter", uses)
    _keys(node.args.get("order"), relation, inner, "sort", uses)
    return relation.with_rows(derive(uses))


def _select(node: exp.Expr, scope: Scope) -> Relation:
    args = node.args
    if _is_bare_star(node):
        add_table(args["from_"].args["this"], scope)
        return scope.row
    _from(node, scope)
    if windows := args.get("windows"):
        scope.windows = {scope.reading.name(window.this): window for window in windows}
    projection = Projection(scope)
    relation = projection.resolve(args.get("expressions") or ())
    if args.get("exclude"):
        relation = excluding(relation, args["exclude"], scope)
    uses = projection.row_uses
    scope.aliases = projection.aliases
    if any(map(args.get, _FILTERS)):
        _filters(node, scope, projection, uses)
    if args.get("group") or args.get("distinct"):
        _groups(node, relation, scope, projection, uses)
    for clause in ("order", "sort", "cluster", "distribute"):
        if args.get(clause):
            _keys(args[clause], relation, scope, "sort", uses)
    for window in windows or ():
        collect([window.args.get("partition_by"), window.args.get("order")], scope, "window", [])
    if not uses:
        return relation if relation.rows is scope.row.rows else relation.with_rows(scope.row.rows)
    rows = derive([(scope.row.rows, "identity"), *uses])
    rows.definitions = ((scope.reading.source, node),)
    return relation.with_rows(rows)


def _is_bare_star(select: exp.Expr) -> bool:
    """`SELECT * FROM t`, the commonest select in a dbt project."""
    args = select.args
    items = args.get("expressions") or []
    if len(items) != 1 or type(items[0]) is not exp.Star or any(items[0].args.values()):
        return False
    return bool(args.get("from_")) and len([*filter(None, args.values())]) == 2 + bool(args.get("with_"))


def _from(node: exp.Expr, scope: Scope) -> None:
    args, reading = node.args, scope.reading
    if clause := args.get("from_"):
        add_table(clause.args["this"], scope)
    if args.get("joins"):
        add_joins(args["joins"], scope)
    for lateral in args.get("laterals") or ():
        add_table(lateral, scope)
    if args.get("pivots"):
        add_pivots(node, scope)
    if match := args.get("match"):
        scope.row = matched(match, scope)
        scope.tables[reading.alias(match)[0] or ""] = scope.row
    if args.get("connect"):
        _add_hidden(reading.rules.case.column("level"), ROW_COUNT, scope)
    if reading.rules.family == "spark" and args.get("group"):
        for key in args["group"].expressions:
            if type(key) is exp.Anonymous and (name := key.name.lower()) in ("window", "session_window"):
                _add_hidden(name, defined(key, scope), scope)


def _add_hidden(name: str, value: Value, scope: Scope) -> None:
    """A column that can be named, but that no star lists."""
    row = scope.row
    scope.row = Relation(row.names, row.values, row.rests, row.rows, row.placed, {name: value, **row.index})


def _filters(node: exp.Expr, scope: Scope, projection: Projection, uses: list[Use]) -> None:
    args, rules = node.args, scope.reading.rules
    if args.get("where") or args.get("prewhere"):
        scope.aliases = projection.aliases if rules.where_sees_aliases else {}
        collect([args.get("where"), args.get("prewhere")], scope, "filter", uses)
    scope.aliases = projection.aliases
    if args.get("connect"):
        collect(args["connect"], scope, "join", uses)
    for clause in ("having", "qualify", "limit", "offset"):
        if condition := args.get(clause):
            collect(condition, scope, "filter", uses)
            if clause in ("having", "qualify"):
                _shadowing_aliases(condition, scope, uses)


def _shadowing_aliases(condition: exp.Expr, scope: Scope, uses: list[Use]) -> None:
    """In `sum(a * b) AS a ... HAVING a > 0`, the name is the alias although a column has it too."""
    rules = scope.reading.rules
    if rules.family in ("postgres", "trino", "tsql"):
        return
    if isinstance(condition, exp.Qualify) and rules.family != "bigquery":
        return
    for part in condition.walk(prune=lambda part: is_aggregate(part) or isinstance(part, exp.Query)):
        if (
            type(part) is exp.Column
            and not part.table
            and (alias := scope.aliases.get(scope.reading.name(part)))
        ):
            uses.append((alias, "filter"))


def _groups(
    node: exp.Expr, relation: Relation, scope: Scope, projection: Projection, uses: list[Use]
) -> None:
    if group := node.args.get("group"):
        _keys(group, relation, scope, "group_by", uses)
        if group.args.get("all") and not group.expressions:
            for position, use in enumerate(every_column(relation, "group_by")):
                if not _aggregates(projection.items.get(position)):
                    uses.append(use)
    if distinct := node.args.get("distinct"):
        if distinct.args.get("on"):
            _keys(distinct.args["on"], relation, scope, "group_by", uses)
        else:
            uses += every_column(relation, "group_by")


def _aggregates(item: exp.Expr | None) -> bool:
    inside = item.walk(prune=lambda part: isinstance(part, exp.Query)) if item else ()
    return any(is_aggregate(part) or isinstance(part, exp.Window) for part in inside)


def _keys(
    clause: exp.Expr | None, output: Relation, scope: Scope, role: IndirectKind, uses: list[Use]
) -> None:
    """GROUP BY, ORDER BY and DISTINCT ON, whose keys may be output columns by number or by name."""
    reading = scope.reading
    # Everywhere but in BigQuery, GROUP BY prefers an input column to an alias of the same name.
    output_wins = not isinstance(clause, exp.Group) or reading.rules.family == "bigquery"
    for key in _flattened(clause) if clause else ():
        value = None
        if type(key) is exp.Literal and key.is_int:
            value = output.at(int(key.name) - 1)
        elif type(key) is exp.Column and output_wins and not key.args.get("table"):
            value = output.index.get(reading.name(key))
        elif type(key) is exp.Var and key.name.upper() == "ALL":
            uses += every_column(output, role)
        if value:
            uses.append((reading.refer(value) if type(key) is exp.Column else value, role))
        else:
            collect(key, scope, role, uses)


def _flattened(clause: exp.Expr) -> Iterator[exp.Expr]:
    for key in clause.iter_expressions():
        key = key.this if type(key) is exp.Ordered else key
        while type(key) is exp.Paren:
            key = key.this
        if isinstance(key, _GROUPINGS):
            yield from _flattened(key)
        else:
            yield key

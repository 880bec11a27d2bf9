"""INSERT, UPDATE, DELETE and MERGE. Each records a write, and gives the columns of its RETURNING clause."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from lineal.sql.expressions import collect, defined
from lineal.sql.from_clause import add_joins, add_table
from lineal.sql.projections import Projection
from lineal.sql.reading import Write
from lineal.sql.result import Action, TableName
from lineal.sql.scope import Scope
from lineal.sql.targets import Target, behind_query, existing_target, fill
from lineal.sql.values import CONSTANT, NO_COLUMNS, Relation, Use, Value, derive


def _insert(node: exp.Insert, scope: Scope) -> Relation:
    reading = scope.reading
    query = node.expression or node.args.get("source")
    rows = reading.query(query, scope) if query else NO_COLUMNS
    if isinstance(node.this, exp.Directory):
        reading.record(Write("create", reading.file_name(node.this.this), rows, "file"))
        return NO_COLUMNS
    target = _inserted(node, rows, scope)
    inner = _bind(target, scope)
    collect(node.args.get("where"), inner, "filter", target.rows)
    if conflict := node.args.get("conflict"):
        if reading.rules.family == "mysql" and query and (source := query.args.get("from_")):
            # MySQL's assignments also see the tables that the query reads.
            inner.parent = scope.child()
            add_table(source.this, inner.parent)
            add_joins(query.args.get("joins") or [], inner.parent)
        _upsert(conflict, target, inner, reading.alias(query) if query else (None, []))
    return _finish("insert", target, node, inner)


def _inserted(node: exp.Expr, rows: Relation, scope: Scope, target: Target | None = None) -> Target:
    reading = scope.reading
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    target = target or existing_target(table, reading)
    listed = (
        [reading.name(c) for c in node.this.expressions]
        if table is not node.this
        else reading.alias(table)[1]
    )
    static: list[str] = []
    partition = table.args.get("partition") or node.args.get("partition")
    for key in partition.expressions if partition else ():
        if isinstance(key, exp.EQ):
            static.append(reading.name(key.this))
            target.assign(static[-1], defined(key.expression, scope))
        elif listed and reading.name(key) not in listed and reading.rules.family == "spark":
            listed.append(reading.name(key))
    if node.args.get("by_name"):
        target.assign_by_name(rows)
    else:
        target.assign_by_position(rows, listed, static)
    target.rows.append((rows.rows, "identity"))
    return target


def _bind(target: Target, outer: Scope) -> Scope:
    """A scope in which the target's own columns can be named."""
    scope = outer.child(target.relation)
    scope.tables[target.alias] = target.relation
    scope.paths.append((target.name.parts, target.relation))
    return scope


def _upsert(
    conflict: exp.Expr, target: Target, scope: Scope, row_alias: tuple[str | None, list[str]]
) -> None:
    proposed = target.columns()
    excluded = Relation(proposed.names, proposed.values, target.unassigned(), placed=0)
    for name in ("excluded", scope.reading.rules.case.column("excluded"), row_alias[0]):
        scope.tables[name or ""] = excluded
    if row_alias[1]:
        scope.aliases = (excluded if target.gap else proposed).named(row_alias[1]).index
    keys = conflict.args.get("conflict_keys") or []
    collect(keys, scope, "join", target.rows)
    target.rows += [(proposed.index.get(scope.reading.name(key), CONSTANT), "join") for key in keys]
    collect([conflict.args.get("where"), conflict.args.get("index_predicate")], scope, "filter", target.rows)
    for assignment in conflict.expressions:
        _assign(assignment, target, scope)


def _multi_insert(node: exp.MultitableInserts, outer: Scope) -> Relation:
    reading, source = outer.reading, node.args["source"]
    scope = outer.child()
    if isinstance(source, exp.Select | exp.SetOperation):
        scope.row = reading.query(source, outer)
    else:
        add_table(source, scope)
    targets: dict[TableName, Target] = {}
    earlier: list[Use] = []
    condition: list[Use] = []
    for branch in node.expressions:
        insert = branch.this if isinstance(branch, exp.ConditionalInsert) else branch
        if insert is not branch and (branch.expression or branch.args.get("else_")):
            is_exclusive = branch.args.get("else_") or node.text("kind").upper() == "FIRST"
            condition = list(earlier) if is_exclusive else []
            collect(branch.expression, scope, "filter", condition)
            earlier += condition[len(earlier) if is_exclusive else 0 :]
        rows = _from_shared_source(insert.expression, scope)
        table = insert.this.this if isinstance(insert.this, exp.Schema) else insert.this
        target = _inserted(insert, rows, scope, targets.get(reading.table_name(table)))
        target.rows += [(scope.row.rows, "identity"), *condition]
        targets[target.name] = target
    for target in targets.values():
        fill("insert", target, reading)
    return NO_COLUMNS


def _from_shared_source(query: exp.Expr | None, scope: Scope) -> Relation:
    if query is None:
        return scope.row
    if isinstance(query, exp.Select) and not query.args.get("from_") and query.is_star:
        return Projection(scope).resolve(query.expressions)
    return scope.reading.query(query, scope)


def _assign(assignment: exp.Expr, target: Target, scope: Scope) -> None:
    left, right, reading = assignment.this, assignment.expression, scope.reading
    if isinstance(left, exp.Parameter):
        # T-SQL's `SET @v = column = value` sets both, and `SET @v = value` no column.
        if isinstance(right, exp.EQ):
            _assign(right, target, scope)
        else:
            defined(right, scope)
        return
    if not isinstance(left, exp.Tuple | exp.Paren):
        name, is_whole = _assigned_column(left, target, scope)
        value = defined(right, scope)
        target.assign(name, value if is_whole else _changed_in_part(target, name, left, value, scope))
        return
    names = [reading.name(column) for column in left.expressions or [left.this]]
    if isinstance(right, exp.Subquery):
        row = reading.query(right, scope)
        values = [
            derive([(row.at(i) or CONSTANT, "identity"), (row.rows, "identity")]) for i in range(len(names))
        ]
    else:
        values = [defined(value, scope) for value in right.expressions or [right]]
    for name, value in zip(names, values, strict=False):
        target.assign(name, value)


def _assigned_column(left: exp.Expr, target: Target, scope: Scope) -> tuple[str, bool]:
    """The column's name, and whether all of it is set and not just a field or an element."""
    column = left if isinstance(left, exp.Column) else left.find(exp.Column) or left
    names = scope.names(column)
    start = next((n for n in range(len(names) - 1, 0, -1) if scope.table(names[:n])), 0)
    return names[start], column is left and start == len(names) - 1


def _changed_in_part(target: Target, name: str, left: exp.Expr, value: Value, scope: Scope) -> Value:
    uses: list[Use] = [(target.relation.find(name) or CONSTANT, "transformation"), (value, "transformation")]
    collect(left.expressions, scope, "conditional", uses)
    changed = derive(uses)
    changed.definitions = value.definitions
    return changed


def _open(table: exp.Expr, sources: Sequence[exp.Expr], outer: Scope) -> tuple[Target, Scope]:
    """The target of an UPDATE or DELETE, and a scope that holds it and the tables it is joined to."""
    reading = outer.reading
    named = _among(table, sources, outer)
    if named:
        scope = outer.child()
    else:
        target = existing_target(table, reading, outer)
        scope = _bind(target, outer)
        add_joins(table.args.get("joins") or [], scope)
    for source in sources:
        add_table(source, scope)
    if isinstance(named, exp.Subquery):
        alias = reading.name(table)
        target = behind_query(named.this, alias, scope.tables[alias], outer)
    elif named:
        target = existing_target(named, reading, outer)
    return target, scope


def _joined(sources: Sequence[exp.Expr]) -> list[exp.Expr]:
    items = list(sources)
    for item in items:
        items += [join.this for join in item.args.get("joins") or ()]
    return items


def _joined_tables(sources: Sequence[exp.Expr]) -> list[exp.Expr]:
    return [
        item
        for item in _joined(sources)
        if isinstance(item, exp.Table) and not isinstance(item.this, exp.Func)
    ]


def _among(table: exp.Expr, sources: Sequence[exp.Expr], scope: Scope) -> exp.Expr | None:
    """T-SQL and MySQL name the target by its alias, or repeat it, in the FROM clause."""
    reading = scope.reading
    if reading.rules.family not in ("", "mysql", "tsql", "redshift") or table.args.get("alias"):
        return None
    tables, parts = _joined_tables(sources), reading.table_parts(table)
    queries = [item for item in _joined(sources) if isinstance(item, exp.Subquery)]
    aliased = tables + queries if reading.rules.family == "tsql" else tables
    by_alias = [other for other in aliased if (reading.alias(other)[0],) == tuple(map(str.lower, parts))]
    same = [other for other in tables if reading.table_name(other) == reading.table_name(table)]
    same = [other for other in same if not other.alias] or (same if reading.rules.family == "tsql" else [])
    return next(iter(by_alias or same), None)


def _update(node: exp.Update, outer: Scope) -> Relation:
    reading, clause = outer.reading, node.args.get("from_")
    target, scope = _open(node.this, [clause.this] if clause else [], outer)
    joined = [
        existing_target(table, reading)
        for table in _joined_tables([node.this])[1:]
        if table.name not in outer.ctes
    ]
    for assignment in node.expressions:
        _assign(assignment, _owner(assignment.this, [target, *joined], scope), scope)
    rows = _picked_rows(node, scope)
    for other in joined:
        if other.assigned:
            other.rows += rows
            reading.read(target.name)
            fill("update", other, reading)
    if joined and not target.assigned:
        return NO_COLUMNS
    target.rows += rows
    target.is_overwritten = not (clause or joined or node.args.get("where"))
    return _finish("update", target, node, scope)


def _owner(column: exp.Expr, targets: list[Target], scope: Scope) -> Target:
    """Which table of MySQL's `UPDATE a JOIN b` an assignment sets."""
    if len(targets) == 1 or not isinstance(column, exp.Column):
        return targets[0]
    *table, name = scope.names(column)
    owners = [t for t in targets if (t.alias == table[-1] if table else name in t.relation.index)]
    return (owners or targets)[0]


def _picked_rows(node: exp.Expr, scope: Scope) -> list[Use]:
    rows: list[Use] = [(scope.row.rows, "identity")]
    collect(node.args.get("where"), scope, "filter", rows)
    collect(node.args.get("order"), scope, "sort", rows)
    return rows


def _delete(node: exp.Delete, outer: Scope) -> Relation:
    listed = node.args.get("tables") or []
    sources = [*([node.this] if listed and node.this else []), *(node.args.get("using") or ())]
    returned = NO_COLUMNS
    for table in listed or [node.this]:
        target, scope = _open(table, sources, outer)
        target.rows += _picked_rows(node, scope)
        returned = _finish("delete", target, node, scope)
    return returned


def _merge(node: exp.Merge, outer: Scope) -> Relation:
    target = existing_target(node.this, outer.reading, outer)
    source = outer.child()
    add_table(node.args["using"], source)
    scope = _bind(target, outer)
    both = exp.Join(on=None, using=[key.copy() for key in node.args.get("using_cond") or ()])
    add_table(node.args["using"], scope, both)
    target.rows.append((scope.row.rows, "identity"))
    collect(node.args.get("on"), scope, "join", target.rows)
    # A branch that has no row on one side sees only the other, so that bare names are not ambiguous.
    source.parent = scope
    for when in node.args["whens"].expressions:
        seen = (
            scope if when.args.get("matched") else _bind(target, scope) if when.args.get("source") else source
        )
        collect(when.args.get("condition"), seen, "filter", target.rows)
        _merge_action(when.args["then"], target, source.row, seen)
    return _finish("merge", target, node, scope)


def _merge_action(action: exp.Expr, target: Target, source: Relation, scope: Scope) -> None:
    reading = scope.reading
    if not isinstance(action, exp.Insert | exp.Update):
        return
    collect(action.args.get("where"), scope, "filter", target.rows)
    columns = action.this if isinstance(action, exp.Insert) else action.args.get("expressions")
    columns = columns.expressions or [columns] if isinstance(columns, exp.Expr) else columns or []
    if columns and (isinstance(columns[0], exp.Star) or columns[0].alias.lower() == "name"):
        skipped = [reading.name(column) for column in columns[0].args.get("except_") or ()]
        target.assign_by_name(source, skipped, only_shared=True)
    elif isinstance(action, exp.Update) and columns:
        for assignment in columns:
            _assign(assignment, target, scope)
    elif action.expression:
        _insert_row(action.expression, [reading.name(column) for column in columns], target, scope)
    elif columns and isinstance(columns[0], exp.Anonymous):
        # Where VALUES is no keyword, sqlglot reads it as a call.
        _insert_row(columns[0], [], target, scope)
    else:
        target.assign_by_position(source, [])


def _insert_row(row: exp.Expr, listed: list[str], target: Target, scope: Scope) -> None:
    values = [defined(value, scope) for value in row.expressions]
    target.assign_by_position(Relation([""] * len(values), values), listed)


def _finish(action: Action, target: Target, node: exp.Expr, scope: Scope) -> Relation:
    reading, returned = scope.reading, NO_COLUMNS
    if returning := node.args.get("returning"):
        old = target.relation
        written = target.columns().index
        new = Relation(
            old.names,
            [written.get(name, old.index[name]) for name in old.names],
            old.rests,
            placed=old.placed,
            index={**old.index, **written},
        )
        inner = scope.child(new)
        inner.tables = {target.alias: new, "inserted": new, "new": new, "deleted": old, "old": old}
        returned = Projection(inner).resolve(returning.expressions).with_rows(derive(target.rows))
    fill(action, target, reading)
    if returning and node.parent is not None:
        reading.read(target.name)
    return returned


WRITERS: dict[type, Callable[[Any, Scope], Relation]] = {
    exp.Insert: _insert,
    exp.MultitableInserts: _multi_insert,
    exp.Update: _update,
    exp.Delete: _delete,
    exp.Merge: _merge,
}

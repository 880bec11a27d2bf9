"""The FROM clause: tables, subqueries and functions, and the joins between them."""

import re
from itertools import pairwise

from sqlglot import exp

from lineal.sql.expressions import collect, defined, value_of
from lineal.sql.pivots import pivoted
from lineal.sql.projections import with_unique_names
from lineal.sql.result import TableName
from lineal.sql.scope import Scope, fields_of
from lineal.sql.table_functions import element_table, generated
from lineal.sql.values import (
    CONSTANT,
    NO_COLUMNS,
    ROW_COUNT,
    Relation,
    Use,
    Value,
    derive,
    derive_with_fields,
    either,
    unknown,
)

_FILE_NAME = re.compile(r"/|\.(?:csv|tsv|parquet|jsonl?|ndjson|xlsx|avro|txt|gz|zst)$", re.IGNORECASE)
_NOT_NAMES = (exp.Func, type(None))
_FILE_FORMATS = frozenset({"avro", "binaryfile", "csv", "delta", "json", "orc", "parquet", "text"})


def add_table(node: exp.Expr, scope: Scope, join: exp.Expr | None = None) -> None:
    """Brings one item of a FROM clause into `scope`, with the joins that hang on it."""
    left = scope.row
    node = node.this if type(node) is exp.Stream else node
    right = _item(node, scope)
    if joins := node.args.get("joins"):
        inner = scope if left is NO_COLUMNS else scope.child()
        inner.row, inner.tables, inner.paths = right, scope.tables, scope.paths
        add_joins(joins, inner)
        right = inner.row
    if left is NO_COLUMNS:
        scope.row = right
    else:
        _join(left, right, join, scope)
    for lateral in node.args.get("laterals") or ():
        add_table(lateral, scope)


def add_joins(joins: list[exp.Expr], scope: Scope) -> None:
    last_merge = max([i for i, join in enumerate(joins) if _merges_keys(join)], default=0)
    for position, join in enumerate(joins):
        scope.reading.check_time()
        if position < last_merge and _is_comma(join):
            _add_groups(joins[position:], scope)
            return
        add_table(join.args["this"], scope, join)
        if join.args.get("pivots"):
            add_pivots(join, scope)


def _is_comma(join: exp.Expr) -> bool:
    """Where a comma binds as tightly as JOIN, sqlglot makes it a CROSS JOIN."""
    is_apply = isinstance(join.args["this"], exp.Lateral) and join.this.args.get("cross_apply") is not None
    return not is_apply and not any(map(join.args.get, ("on", "using", "kind", "side", "method")))


def _merges_keys(join: exp.Expr) -> bool:
    return bool(join.args.get("using")) or join.args.get("method") == "NATURAL"


def _add_groups(joins: list[exp.Expr], scope: Scope) -> None:
    """In `a, b JOIN c USING (key)`, the key is that of b, and stands after the columns of a."""
    starts = [position for position, join in enumerate(joins) if _is_comma(join)]
    for start, end in pairwise([*starts, len(joins)]):
        inner = scope.child()
        inner.tables, inner.paths = scope.tables, scope.paths
        add_table(joins[start].this, inner)
        add_joins(joins[start + 1 : end], inner)
        _join(scope.row, inner.row, None, scope)


def add_pivots(node: exp.Expr, scope: Scope) -> None:
    """Turns the whole of what has been joined so far."""
    for pivot in node.args["pivots"]:
        alias, listed = scope.reading.alias(pivot)
        scope.row = pivoted(pivot, scope).named(listed)
        if alias:
            scope.tables[alias] = scope.row


def _item(node: exp.Expr, scope: Scope) -> Relation:
    reading = scope.reading
    alias, listed = reading.alias(node)
    path = None
    if type(node) is exp.Table and not isinstance(node.args.get("this"), _NOT_NAMES):
        relation, path = _table(node, scope)
    elif isinstance(node, exp.Subquery | exp.Values | exp.Select) or isinstance(node.this, exp.Subquery):
        relation = _derived(node, scope)
        if alias is None and isinstance(node, exp.Lateral):
            alias, listed = reading.alias(node.this)
    else:
        relation, alias = _function(node, alias, listed, scope)
        listed = []
    if listed:
        relation = relation.named(listed)
    name = alias or (reading.name(node.this) if path is not None else None)
    if node.args.get("pivots"):
        inner = scope.child(relation)
        inner.tables = {name: relation} if name else {}
        add_pivots(node, inner)
        relation = inner.row
        scope.tables.update(dict.fromkeys(inner.tables, relation))
    if name:
        scope.tables[name] = relation
    if path and not alias:
        scope.paths.append((path, relation))
    return relation


def _table(node: exp.Table, scope: Scope) -> tuple[Relation, tuple[str, ...]]:
    reading, this = scope.reading, node.this
    db = node.args.get("db")
    if (not db or (reading.rules.family == "duckdb" and db.name.lower() == "recurring")) and (
        cte := scope.ctes.get(
            reading.name(this) if type(this) is exp.Identifier and not this.args.get("temporary") else ""
        )
    ):
        cte.was_read = True
        return cte.relation, ()
    if file := file_of(node, scope):
        return reading.read(file), ()
    if reading.rules.family in ("bigquery", "redshift") and db:
        names = [reading.name(part) for part in node.parts]
        if scope.table(names[:1]) and not any(path[-2:-1] == (node.db,) for path, _ in scope.paths):
            return _array_table(scope.path(names), reading.alias(node)[0], names[-1]), ()
    if reading.rules.family == "duckdb" and this.args.get("quoted"):
        reading.source.keep(this)
    name = reading.table_name(node)
    return reading.read(name), name.parts


def file_of(table: exp.Expr, scope: Scope) -> TableName | None:
    """The file or stage that stands where a table would."""
    this, family = table.this, scope.reading.rules.family
    if type(this) in (exp.Var, exp.Literal):
        is_file = this.name.startswith("@") or "://" in this.name
    elif family == "duckdb":
        is_file = not table.args.get("db") and this.args.get("quoted") and _FILE_NAME.search(this.name)
    else:
        is_file = family == "spark" and table.text("db").lower() in _FILE_FORMATS and "/" in this.name
    return scope.reading.file_name(this) if is_file else None


def _derived(node: exp.Expr, scope: Scope) -> Relation:
    reading = scope.reading
    query = node.this if isinstance(node, exp.Subquery | exp.Lateral | exp.TableFromRows) else node
    if isinstance(query, exp.Table) or (
        isinstance(query, exp.Subquery) and query.args.get("alias") and query.args.get("joins")
    ):
        inner = scope.child()
        if not node.args.get("alias"):
            inner.tables, inner.paths = scope.tables, scope.paths
        add_table(query, inner)
        return inner.row
    # Only DuckDB lets a subquery see the tables to its left without saying LATERAL.
    is_lateral = isinstance(node, exp.Lateral | exp.Values) or reading.rules.family == "duckdb"
    outer = scope
    if not is_lateral:
        outer = Scope(reading, scope.parent)
        outer.ctes = scope.ctes
    relation = with_unique_names(reading.query(query, outer), reading)
    if query.args.get("kind") == "VALUE" and relation.values:
        return element_table(relation.values[0], reading.alias(node)[0]).with_rows(relation.rows)
    return relation


def _function(
    node: exp.Expr, alias: str | None, listed: list[str], scope: Scope
) -> tuple[Relation, str | None]:
    reading = scope.reading
    if isinstance(node, exp.AtIndex | exp.Pivot):
        return _super_elements(node, scope), None
    if calls := node.args.get("rows_from"):
        parts = [_function(call, None, [], scope)[0] for call in calls]
        values = [value for part in parts for value in part.values or [part.find("") or CONSTANT]]
        names = [name for part in parts for name in part.names or ["?column?"]]
        if node.args.get("ordinality"):
            names, values = [*names, "ordinality"], [*values, ROW_COUNT]
        return Relation(names, values).named(listed[: len(names)]), alias
    call = node if isinstance(node, exp.Unnest) else node.this
    if call is None or isinstance(call, exp.Literal | exp.DynamicIdentifier | exp.Parameter):
        return reading.read(reading.table_name(node)).named(listed), alias
    if isinstance(call, exp.Table):
        return _item(call, scope).named(listed), alias
    if isinstance(call, exp.Unnest) and call is not node and not (alias or listed):
        alias, listed = reading.alias(call)
    if not node.args.get("ordinality"):
        return generated(call, alias, listed, scope), alias
    relation = generated(call, alias, listed[:-1] or listed, scope)
    names = [*relation.names, listed[-1] if len(listed) > 1 else "ordinality"]
    return Relation(
        names, [*relation.values, ROW_COUNT], relation.rests, relation.rows, relation.placed
    ), alias


def _elements(array: Value, name: str | None) -> Relation:
    element = derive_with_fields([(array, "transformation")])
    return element_table(element, name).with_rows(derive([(array, "join")]))


def _array_table(array: Value, alias: str | None, name: str) -> Relation:
    """`FROM t.array`. Without an alias, it is there for the fields of its elements."""
    table = _elements(array, alias or name)
    if alias or array.fields:
        return table
    fields = fields_of(table.values[0], name)
    return Relation((), (), fields.rests, table.rows, fields.placed, table.index)


def _super_elements(node: exp.Expr, scope: Scope) -> Relation:
    """Redshift's `t.array AS element AT position`, and `UNPIVOT t.object AS value AT key`."""
    reading = scope.reading
    indexed = node.this if isinstance(node, exp.Pivot) else node
    item = indexed.this if isinstance(indexed, exp.AtIndex) else indexed
    array = value_of(item.unalias(), scope)
    relation = _elements(array, reading.name(item.args.get("alias") or item))
    if item is indexed:
        return relation
    key = derive([(array, "transformation" if isinstance(node, exp.Pivot) else "sort")])
    names = [*relation.names, reading.name(indexed.expression)]
    return Relation(names, [*relation.values, key], relation.rests, relation.rows, relation.placed)


def _join(left: Relation, right: Relation, join: exp.Expr | None, scope: Scope) -> None:
    reading, args = scope.reading, join.args if join else {}
    uses: list[Use] = [(left.rows, "identity"), (right.rows, "identity")]
    placed = left.placed
    if placed is None and right.placed is not None:
        placed = len(left.names) + right.placed
    names, values = [*left.names, *right.names], [*left.values, *right.values]
    row = Relation(names, values, left.rests + right.rests, CONSTANT, placed, {**right.index, **left.index})
    if join and _merges_keys(join):
        row = _merge_keys(left, right, row, join, scope, uses)
    scope.row = row
    if args.get("on") or args.get("match_condition"):
        collect([args.get("on"), args.get("match_condition")], scope, "join", uses)
    if args.get("kind") in ("SEMI", "ANTI"):
        row = right if args.get("side") == "RIGHT" else left
    reading.check_time()
    scope.row = row.with_rows(derive(uses))


def _merge_keys(
    left: Relation, right: Relation, both: Relation, join: exp.Expr, scope: Scope, uses: list[Use]
) -> Relation:
    """USING and NATURAL, which show each key once."""
    reading, side = scope.reading, join.text("side").upper()
    using = join.args.get("using") or []
    listed = [reading.name(key) for key in using if type(key) is not exp.Array]
    keys = listed or [name for name in dict.fromkeys(left.names) if name in right.index]
    if not listed and both.gap:
        uses.append((unknown(both.gap), "join"))
    merged: dict[str, Value] = {}
    for key in keys:
        pair = [table.find(key) or unknown(f"no column {key} in any table") for table in (left, right)]
        for value in pair:
            uses.append((reading.refer(value) if listed or len(keys) == 1 else value, "join"))
        merged[key] = either(pair) if side == "FULL" else pair[side == "RIGHT"]
    if using and type(using[-1]) is exp.Array:
        scope.tables[reading.name(using[-1].expressions[0])] = Relation([*merged], [*merged.values()])
    own = [(name, merged.get(name, value)) for name, value in zip(left.names, left.values, strict=True)]
    placed = both.placed
    if reading.rules.using_columns_lead:
        own = [*merged.items(), *(column for column in own if column[0] not in merged)]
        placed = placed and min(placed, len(own)) if both.gap else None
        placed = max(placed, len(merged)) if placed is not None else None
    else:
        own += [(key, value) for key, value in merged.items() if key not in left.index]
        placed = min(placed, len(left.names)) if placed is not None else None
    own += [
        (name, value) for name, value in zip(right.names, right.values, strict=True) if name not in merged
    ]
    names, values = [name for name, _ in own], [value for _, value in own]
    return Relation(names, values, both.rests, CONSTANT, placed, {**both.index, **merged})


def values_table(node: exp.Expr, scope: Scope) -> Relation:
    """VALUES, with its columns under the dialect's default names."""
    reading = scope.reading
    reading.has_client_values = True
    columns: list[list[Value]] = []
    is_single = len(node.expressions) == 1
    for row in node.expressions:
        cells = row.expressions if isinstance(row, exp.Tuple) else [row]
        if len(cells) == 1 and cells[0].name.lower() == "row" and reading.rules.family == "mysql":
            cells = cells[0].expressions
        columns += [[] for _ in range(len(cells) - len(columns))]
        for column, cell in zip(columns, cells, strict=False):
            if is_single or type(cell) is not exp.Literal:
                column.append(defined(cell, scope))
    pattern, first = _VALUES_NAMES.get(reading.rules.family, ("column{}", 1))
    names = [reading.rules.case.column(pattern.format(first + i)) for i in range(len(columns))]
    return Relation(names, [either(column or [CONSTANT]) for column in columns])


_VALUES_NAMES = {
    "duckdb": ("col{}", 0),
    "mysql": ("column_{}", 0),
    "spark": ("col{}", 1),
    "trino": ("_col{}", 0),
}

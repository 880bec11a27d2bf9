"""PIVOT, UNPIVOT and MATCH_RECOGNIZE."""

from collections.abc import Sequence
from itertools import product
from math import prod

from sqlglot import exp

from lineal.sql.expressions import collect, defined
from lineal.sql.limits import MAX_COLUMNS, Unresolvable
from lineal.sql.scope import Scope
from lineal.sql.set_operations import every_column
from lineal.sql.stars import expand_star, is_star, only
from lineal.sql.values import CONSTANT, Relation, Rest, Tier, Use, Value, derive, either, unknown

_DYNAMIC = "a pivot's columns depend on the data"


def pivoted(node: exp.Expr, scope: Scope) -> Relation:
    """`scope.row` is the relation to turn."""
    return _unpivot(node, scope) if node.args.get("unpivot") else _pivot(node, scope)


def _beside(kept: Relation, names: Sequence[str], values: Sequence[Value], rows: list[Use]) -> Relation:
    return Relation([*kept.names, *names], [*kept.values, *values], kept.rests, derive(rows), kept.placed)


def _pivot(node: exp.Expr, scope: Scope) -> Relation:
    reading, is_statement = scope.reading, node.this is not None
    keys = node.expressions if is_statement else node.args["fields"]
    aggregates = (node.args.get("using") if is_statement else node.expressions) or [
        exp.Count(this=exp.Star())
    ]
    subjects = [key.this if isinstance(key, exp.In) else key for key in keys]
    steering: list[Use] = []
    collect(subjects, scope, "conditional", steering)
    cells = [_cell(aggregate, steering, scope) for aggregate in aggregates]
    if group := node.args.get("group"):
        kept = Relation(
            [reading.name(c) for c in group.expressions], [defined(c, scope) for c in group.expressions]
        )
    else:
        used = {
            reading.name(column) for part in (*subjects, *aggregates) for column in part.find_all(exp.Column)
        }
        kept = only(scope.row, lambda name, _: name not in used)
    rows: list[Use] = [(scope.row.rows, "identity"), *every_column(kept, "group_by")]
    names = _pivot_names(node, keys, aggregates, scope)
    if names is not None:
        return _beside(kept, names, [cells[i % len(cells)] for i in range(len(names))], rows)

    def cell(name: str) -> Value:
        if kept.gap:
            return unknown(f"{kept.gap}, and {_DYNAMIC}")
        pairs = zip(aggregates, cells, strict=True)
        return either(
            [c for a, c in pairs if a.alias and name.lower().endswith(f"_{a.alias.lower()}")] or cells
        )

    rest = Rest(Tier.OPEN, _DYNAMIC, cell)
    return Relation(kept.names, kept.values, (rest,), derive(rows), kept.placed or len(kept.names))


def _cell(aggregate: exp.Expr, steering: list[Use], scope: Scope) -> Value:
    cell = derive([(defined(aggregate, scope), "aggregation"), *steering])
    cell.definitions = ((scope.reading.source, aggregate.unalias()),)
    return cell


def _pivot_names(
    node: exp.Expr, keys: list[exp.Expr], aggregates: list[exp.Expr], scope: Scope
) -> list[str] | None:
    reading = scope.reading
    choices = [key.expressions if isinstance(key, exp.In) else [] for key in keys]
    queries = [key.args.get("query") for key in keys] + [c for listed in choices for c in listed]
    for query in queries:
        if isinstance(query, exp.Query):
            reading.query(query, scope)
    if not all(choices) or any(isinstance(query, exp.Query | exp.PivotAny) for query in queries):
        return None
    if prod(map(len, choices)) > MAX_COLUMNS:
        raise Unresolvable(f"more than {MAX_COLUMNS:,} columns")
    for choice in queries:
        if choice is not None and not isinstance(choice, exp.PivotAlias):
            reading.source.keep(choice)
    if columns := node.args.get("columns"):
        return [reading.name(column) for column in columns]
    labels = [["_".join(part.alias_or_name for part in _members(c)) for c in listed] for listed in choices]
    has_suffix = len(aggregates) > 1 or aggregates[0].alias
    suffixes = [f"_{a.alias or reading.source.printed(a)}" if has_suffix else "" for a in aggregates]
    return [
        reading.rules.case.column("_".join(label) + suffix)
        for label in product(*labels)
        for suffix in suffixes
    ]


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _unpivot(node: exp.Expr, scope: Scope) -> Relation:
    reading, fold = scope.reading, scope.reading.rules.case.column
    if node.this is None:
        field = node.args["fields"][0]
        label, outputs, groups = reading.name(field.this), _members(node.expressions[0]), field.expressions
    else:
        into, groups = node.args.get("into"), node.expressions
        label, outputs = (reading.name(into.this), into.expressions) if into else (fold("name"), [])
    names = [reading.name(member) for output in outputs for member in _members(output)] or [fold("value")]
    feeds: list[list[Value]] = [[] for _ in names]
    used: set[str] = set()
    for group in groups:
        for position, member in enumerate(_members(group.unalias())):
            if is_star(member):
                chosen = expand_star(member, scope, defined)
                used.update(chosen.names)
                feeds[0] += [value for value, _ in every_column(chosen, "identity")]
            else:
                used.update(reading.name(column) for column in member.find_all(exp.Column))
                feeds[position % len(names)].append(defined(member, scope))
    values = [derive([(value, "identity") for value in feed]) for feed in feeds]
    rows: list[Use] = [(scope.row.rows, "identity")]
    if not node.args.get("include_nulls"):
        rows += [(value, "filter") for value in values]
    kept = only(scope.row, lambda name, _: name not in used)
    if node.args.get("value_columns_first") or reading.rules.family == "bigquery":
        return _beside(kept, [*names, label], [*values, CONSTANT], rows)
    return _beside(kept, [label, *names], [CONSTANT, *values], rows)


def matched(node: exp.Expr, outer: Scope) -> Relation:
    """MATCH_RECOGNIZE over `outer.row`. Each pattern variable stands for that same row."""
    reading, row = outer.reading, outer.row
    scope = outer.child(row)
    for column in node.find_all(exp.Column):
        if table := column.args.get("table"):
            scope.tables[reading.name(table)] = row
    keys = node.args.get("partition_by") or []
    rows: list[Use] = [(row.rows, "identity")]
    collect([keys, node.args.get("order")], scope, "window", rows)
    collect(node.args.get("define") or [], scope, "filter", rows)
    measures = [measure.this for measure in node.args.get("measures") or ()]
    if not node.text("rows").upper().startswith("ALL"):
        row = Relation([reading.name(key) for key in keys], [defined(key, scope) for key in keys])
    names = [reading.name(measure.args.get("alias") or measure) for measure in measures]
    return _beside(row, names, [defined(measure, scope) for measure in measures], rows)

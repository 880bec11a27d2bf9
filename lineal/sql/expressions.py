"""Finds the columns that an expression uses, and whether each one's value flows or only steers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from lineal.sql.dialects import word_set
from lineal.sql.result import IndirectKind
from lineal.sql.scope import Scope
from lineal.sql.stars import expand_star, is_star
from lineal.sql.structs import keeps_fields, name_fields
from lineal.sql.values import (
    CONSTANT,
    DIRECT_ROLES,
    ROW_COUNT,
    Relation,
    Role,
    Use,
    Value,
    derive,
    derive_with_fields,
)

Handler = Callable[[Any, Scope, Role, list[Use]], None]

_COLUMN = exp.Column
_LEAVES = frozenset(
    {str, bool, int, type(None), exp.Literal, exp.Null, exp.Boolean, exp.DataType, exp.Var, exp.JSONPath}
    | {exp.Identifier}
)
_STEERING_ARGUMENTS: dict[type, dict[str, IndirectKind]] = {
    exp.If: {"this": "conditional"},
    exp.Nvl2: {"this": "conditional"},
    exp.Nullif: {"expression": "conditional"},
    exp.Filter: {"expression": "conditional"},
    exp.ArrayFilter: {"expression": "conditional"},
    exp.Order: {"expressions": "sort"},
    exp.HavingMax: {"expression": "sort"},
    exp.ArgMax: {"expression": "sort"},
    exp.ArgMin: {"expression": "sort"},
    exp.Lag: {"offset": "window"},
    exp.Lead: {"offset": "window"},
    exp.NthValue: {"offset": "window"},
    exp.Grouping: {"expressions": "group_by"},
    exp.GroupingId: {"expressions": "group_by"},
}
_PICKS_ONE_ROW = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
_ORDERED_SET_AGGREGATES = (exp.PercentileCont, exp.PercentileDisc, exp.Mode, exp.Median, exp.Quantile)
_AGGREGATE_NAMES = word_set(
    "arbitrary bit_and bit_or entropy every favg fsum geomean geometric_mean histogram list listagg mad "
    "checksum product total weighted_avg wavg collect_list collect_set mean try_sum try_avg"
)
_DATE_PARTS = word_set(
    "year quarter month week day hour minute second millisecond microsecond nanosecond epoch dow doy "
    "dayofweek dayofyear isoweek isoyear weekday yy yyyy qq mm wk dd hh mi ss ms"
)


def value_of(node: exp.Expr, scope: Scope) -> Value:
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is exp.Column:
        return scope.column(node)
    uses: list[Use] = []
    collect(node, scope, "identity" if type(node) is exp.Subquery else "transformation", uses)
    if not uses:
        return Value({})
    for operand, _ in uses:
        if operand.fields:
            return _with_fields(node, uses, scope)
    return derive(uses)


def defined(item: exp.Expr, scope: Scope) -> Value:
    """The value of a select item or an assignment, which remembers how it was written."""
    node = item.args["this"] if type(item) is exp.Alias else item
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is not exp.Column:
        value = value_of(node, scope)
        value.definitions = ((scope.reading.source, item),)
        return value
    value = scope.column(node)
    if len(value.operands) == 1 and not value.definitions and node.args.get("table"):
        return replace(value, definitions=((scope.reading.source, item),))
    return value


def _with_fields(node: exp.Expr, uses: list[Use], scope: Scope) -> Value:
    if not keeps_fields(node):
        return derive(uses)
    value = derive_with_fields(uses)
    return name_fields(value, node.to, scope.reading) if isinstance(node, exp.Cast) else value


def collect(root: exp.Expr | list[Any] | None, scope: Scope, role: Role, uses: list[Use]) -> None:
    """Adds the columns under `root` to `uses`. It loops, since a chain of operators can be very deep."""
    stack: list[Any] = [root]
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind in _LEAVES:
            continue
        if kind is _COLUMN:
            uses.append((scope.column(node), role))
        elif kind is list:
            stack += node
        elif kind in _HANDLERS:
            _HANDLERS[kind](node, scope, role, uses)
        elif args := getattr(node, "args", None):
            stack += args.values()


def is_aggregate(node: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        name = node.name.lower()
        return name in _AGGREGATE_NAMES or name.endswith("_agg")
    return isinstance(node, exp.AggFunc) and not isinstance(node, _PICKS_ONE_ROW)


def _steer(role: Role, kind: IndirectKind) -> Role:
    return kind if role in DIRECT_ROLES else role


def _aggregated(role: Role) -> Role:
    return "aggregation" if role in DIRECT_ROLES else role


def _function(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    if is_aggregate(node):
        role = _aggregated(role)
        uses.append((ROW_COUNT, role))
    steering = _STEERING_ARGUMENTS.get(type(node))
    if steering is None:
        collect([*node.args.values()], scope, role, uses)
        return
    for key, child in node.args.items():
        if child:
            collect(child, scope, _steer(role, steering[key]) if key in steering else role, uses)


def _case(node: exp.Case, scope: Scope, role: Role, uses: list[Use]) -> None:
    conditions, results = [node.args.get("this")], [node.args.get("default")]
    for branch in node.args["ifs"]:
        conditions.append(branch.args["this"])
        results.append(branch.args["true"])
    collect(conditions, scope, _steer(role, "conditional"), uses)
    collect(results, scope, role, uses)


def _count(node: exp.Count, scope: Scope, role: Role, uses: list[Use]) -> None:
    if node.this is not None and node.this.is_star and not isinstance(node.this, exp.Query):
        uses.append((ROW_COUNT, role))
    else:
        _function(node, scope, role, uses)


def _anonymous(node: exp.Anonymous, scope: Scope, role: Role, uses: list[Use]) -> None:
    name, arguments = node.name.lower(), node.expressions
    if name == "values" and (inserted := scope.table(["excluded"])):
        uses.extend((inserted.find(scope.reading.name(a)) or CONSTANT, role) for a in arguments)
    elif name in ("row", "struct_insert"):
        _struct(node, scope, role, uses)
    elif "date" in name or "time" in name:
        collect([a for a in arguments if not _is_date_part(a, scope)], scope, role, uses)
    else:
        _function(node, scope, role, uses)


def _is_date_part(node: exp.Expr, scope: Scope) -> bool:
    if not isinstance(node, exp.Column) or node.table:
        return False
    return node.name.lower() in _DATE_PARTS and not scope.known(scope.reading.name(node))


def _decode(node: exp.DecodeCase, scope: Scope, role: Role, uses: list[Use]) -> None:
    subject, *pairs = node.expressions
    default = [pairs.pop()] if len(pairs) % 2 else []
    collect([subject, *pairs[::2]], scope, _steer(role, "conditional"), uses)
    collect([*pairs[1::2], *default], scope, role, uses)


def _window(node: exp.Window, scope: Scope, role: Role, uses: list[Use]) -> None:
    uses.append((ROW_COUNT, role))
    collect(node.this, scope, role, uses)
    window: exp.Expr | None = node
    for _ in range(len(scope.windows) + 1):
        if window is None:
            break
        args = window.args
        collect(
            [args.get("partition_by"), args.get("order"), args.get("spec")],
            scope,
            _steer(role, "window"),
            uses,
        )
        window = scope.windows.get(scope.reading.name(args["alias"])) if args.get("alias") else None


def _within_group(node: exp.WithinGroup, scope: Scope, role: Role, uses: list[Use]) -> None:
    collect(node.this, scope, role, uses)
    flows = isinstance(node.this, _ORDERED_SET_AGGREGATES) or "percentile" in node.this.name.lower()
    collect(node.expression.expressions, scope, _aggregated(role) if flows else _steer(role, "sort"), uses)


def _subquery(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    relation = scope.reading.query(node, scope)
    is_struct = node.unnest().args.get("kind") == "STRUCT"
    if len(relation.values) == 1 and relation.placed is None and not is_struct:
        uses.append((relation.values[0], role))
    else:
        uses.append((relation.whole_row(), role))
    uses.append((relation.rows, role))


def _exists(node: exp.Exists, scope: Scope, role: Role, uses: list[Use]) -> None:
    if isinstance(node.this, exp.Query):
        uses += ((scope.reading.query(node.this, scope).rows, role), (ROW_COUNT, role))
    else:
        _function(node, scope, role, uses)


def _star(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    uses.append((expand_star(node, scope, defined).whole_row(), role))


def _dot(node: exp.Dot, scope: Scope, role: Role, uses: list[Use]) -> None:
    owner, member = node.this, node.expression
    names = _dotted_names(owner, scope)
    if isinstance(member, exp.Star):
        _star(node, scope, role, uses)
    elif isinstance(member, exp.Identifier):
        name = scope.reading.name(member)
        value = scope.path([*names, name]) if names else scope.field(value_of(owner, scope), name)
        uses.append((value, role))
    else:
        # `name.upper()` calls a method of a column, but `schema.f()` only says where the function lives.
        if not names:
            collect(owner, scope, role, uses)
        elif scope.known(names[0]) or (len(names) > 1 and scope.table(names[:1])):
            uses.append((scope.path(names), role))
        collect(member, scope, role, uses)


def _dotted_names(node: exp.Expr, scope: Scope) -> list[str]:
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    is_name = all(isinstance(part, exp.Identifier) for part in parts)
    return [scope.reading.name(part) for part in parts] if is_name else []


def _element(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    """`s['a']`, `list[1]` or `json -> 'a'`: only the named field flows, if the fields are known."""
    if type(node.this) in _ELEMENTS and node.depth > 100:
        collect([*node.args.values()], scope, role, uses)
        return
    owner = value_of(node.this, scope)
    keys = node.expressions or [node.expression]
    for key in _keys(keys[0], scope) if owner.fields and len(keys) == 1 else ():
        found = owner.fields and (owner.fields().index.get(key) or owner.fields().in_any_case(key))
        owner = scope.field(owner, key) if not found else scope.reading.refer(found)
    uses.append((owner, role))
    collect([node.expression, node.expressions], scope, role, uses)


def _keys(node: exp.Expr | None, scope: Scope) -> list[str]:
    if isinstance(node, exp.JSONPath):
        return [part.name for part in node.expressions if isinstance(part, exp.JSONPathKey)]
    return [scope.reading.name(node)] if node is not None and node.is_string else []


def _struct(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    names: list[str] = []
    values: list[Value] = []
    for position, member in enumerate(node.expressions, 1):
        is_extended = position == 1 and node.name.lower() == "struct_insert"
        if is_extended or is_star(member):
            relation = _extended(member, scope) if is_extended else expand_star(member, scope, defined)
            names += relation.names
            values += relation.values
            if relation.gap:
                uses.append((Value({}, gap=relation.gap), role))
            continue
        key = member.this if isinstance(member, exp.PropertyEQ) else member.args.get("alias") or member
        inner = member.expression if isinstance(member, exp.PropertyEQ) else member.unalias()
        is_named = isinstance(key, exp.Identifier | exp.Column) or (key is not member and key.is_string)
        if key is not member and not isinstance(key, exp.Identifier | exp.Literal):
            collect(key, scope, role, uses)
        elif isinstance(key, exp.Identifier):
            scope.reading.source.kept_names.add(key.name)
        names.append(scope.reading.name(key) if is_named else f"_field_{position}")
        values.append(defined(inner, scope))
    uses.append((Relation(names, values).whole_row(), role))


def _extended(struct: exp.Expr, scope: Scope) -> Relation:
    value = value_of(struct, scope)
    return value.fields() if value.fields else Relation(["_field_1"], [value])


def _lambda(node: exp.Lambda, scope: Scope, role: Role, uses: list[Use], element: Value = CONSTANT) -> None:
    """The parameters stand for the function's other arguments, which are counted where they stand."""
    reading = scope.reading
    strings = (literal for literal in node.find_all(exp.Literal) if literal.is_string)
    reading.source.hidden.update(filter(None, (string.meta_get("start") for string in strings)))
    names = [reading.name(parameter) for parameter in node.expressions]
    values = [element if position == 0 else CONSTANT for position in range(len(names))]
    collect(node.this, scope.child(Relation(names, values)), role, uses)
    if any(_is_bare(part, names[0], scope) for part in node.this.find_all(exp.Identifier) if element.direct):
        uses.append((element, role))


def _is_bare(identifier: exp.Expr, name: str, scope: Scope) -> bool:
    return scope.reading.name(identifier) == name and not isinstance(identifier.parent, exp.Dot)


def _transform(node: exp.Transform, scope: Scope, role: Role, uses: list[Use]) -> None:
    """Of an array of structs, only the fields that the lambda reads flow."""
    array = value_of(node.this, scope)
    if array.fields and isinstance(node.expression, exp.Lambda):
        _lambda(node.expression, scope, role, uses, array)
    else:
        uses.append((array, role))
        collect(node.expression, scope, role, uses)


def _comprehension(node: exp.Comprehension, scope: Scope, role: Role, uses: list[Use]) -> None:
    element = value_of(node.args["iterator"], scope)
    names = [scope.reading.name(name) for name in (node.expression, node.args.get("position")) if name]
    inner = scope.child(Relation(names, [element, CONSTANT][: len(names)]))
    collect(node.this, inner, role, uses)
    if not element.fields:
        uses.append((element, role))
    collect(node.args.get("condition"), inner, _steer(role, "conditional"), uses)


def _parameter(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    reading = scope.reading
    is_positional = isinstance(node, exp.PositionalColumn) or (
        reading.rules.family == "snowflake" and isinstance(node, exp.Parameter)
    )
    if is_positional and node.name.isdigit():
        uses.append((scope.positional(int(node.name), scope.row), role))
    elif variable := reading.variable(f"@{node.name}"):
        uses.append((variable, role))
    else:
        reading.has_client_values = True


def _named_by_string(node: exp.DynamicIdentifier, scope: Scope, role: Role, uses: list[Use]) -> None:
    if node.this.is_string:
        scope.reading.source.keep(node.this)
        uses.append((scope.column(exp.to_column(node.name, dialect=scope.reading.rules.dialect)), role))
    else:
        uses.append((Value({}, gap="a column's name is only known at run time"), role))


_ELEMENTS = (exp.Bracket, exp.GetExtract, exp.StructExtract, exp.JSONExtract, exp.JSONExtractScalar)
_HANDLERS: dict[type, Handler] = {
    **{kind: _function for kind in exp.ALL_FUNCTIONS if issubclass(kind, exp.AggFunc)},
    **dict.fromkeys(_STEERING_ARGUMENTS, _function),
    **dict.fromkeys((exp.Subquery, exp.Select, exp.Union, exp.Except, exp.Intersect), _subquery),
    **dict.fromkeys((exp.Parameter, exp.Placeholder, exp.PositionalColumn), _parameter),
    **dict.fromkeys(_ELEMENTS, _element),
    exp.Anonymous: _anonymous,
    exp.Case: _case,
    exp.Columns: _star,
    exp.Comprehension: _comprehension,
    exp.Count: _count,
    exp.DecodeCase: _decode,
    exp.Dot: _dot,
    exp.DynamicIdentifier: _named_by_string,
    exp.Exists: _exists,
    exp.Lambda: _lambda,
    exp.Star: _star,
    exp.Struct: _struct,
    exp.Transform: _transform,
    exp.Window: _window,
    exp.WithinGroup: _within_group,
}

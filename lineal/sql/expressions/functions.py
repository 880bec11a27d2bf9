"""Calls, conditions, windows, subqueries and parameters."""

from sqlglot import exp

from lineal.model.subtypes import COUNT, HASH, THROUGH, DirectKind
from lineal.sql.dialects import DATE_PARTS, word_set
from lineal.sql.expressions.members import collect_struct
from lineal.sql.expressions.walk import collect, handles, steer, value_of
from lineal.sql.result import IndirectKind
from lineal.sql.scope import Scope
from lineal.sql.values import CONSTANT, ROW_COUNT, Role, Use, Value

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
_COUNTS = frozenset({exp.Count, exp.CountIf, exp.ApproxDistinct, exp.RegrCount})
_HASHES = frozenset(
    {exp.MD5, exp.MD5Digest, exp.MD5NumberLower64, exp.MD5NumberUpper64, exp.SHA, exp.SHA1Digest, exp.SHA2}
    | {exp.SHA2Digest, exp.StandardHash, exp.FarmFingerprint, exp.CityHash64, exp.HashAgg}
)
_HASH_NAMES = word_set(
    "hash hashbytes hashtext digest hmac crypt hmac_sha256 hmac_sha512 sha224 sha256 sha384 sha512 "
    "md5_number ora_hash fnv_hash murmur3 murmur3_32_hash siphash64 siphash128 xxhash64"
)


def is_aggregate(node: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        name = node.name.lower()
        return name in _AGGREGATE_NAMES or name.endswith("_agg")
    return isinstance(node, exp.AggFunc) and not isinstance(node, _PICKS_ONE_ROW)


def _through(role: Role, kind: DirectKind) -> Role:
    return THROUGH[kind].get(role, role)


@handles(
    *(kind for kind in exp.ALL_FUNCTIONS if issubclass(kind, exp.AggFunc)), *_STEERING_ARGUMENTS, *_HASHES
)
def _function(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    if type(node) in _HASHES:
        role = _through(role, HASH)
    if is_aggregate(node):
        role = _through(role, COUNT if type(node) in _COUNTS else "aggregation")
        uses.append((ROW_COUNT, role))
    steering = _STEERING_ARGUMENTS.get(type(node))
    if steering is None:
        collect([*node.args.values()], scope, role, uses)
        return
    for key, child in node.args.items():
        if child:
            collect(child, scope, steer(role, steering[key]) if key in steering else role, uses)


@handles(exp.Case)
def _case(node: exp.Case, scope: Scope, role: Role, uses: list[Use]) -> None:
    conditions, results = [node.args.get("this")], []
    for branch in node.args["ifs"]:
        conditions.append(branch.args["this"])
        results.append(branch.args["true"])
    collect(conditions, scope, steer(role, "conditional"), uses)
    collect([*results, node.args.get("default")], scope, role, uses)


@handles(exp.Count)
def _count(node: exp.Count, scope: Scope, role: Role, uses: list[Use]) -> None:
    if node.this is not None and node.this.is_star and not isinstance(node.this, exp.Query):
        uses.append((ROW_COUNT, role))
    else:
        _function(node, scope, role, uses)


@handles(exp.Anonymous)
def _anonymous(node: exp.Anonymous, scope: Scope, role: Role, uses: list[Use]) -> None:
    name, arguments = node.name.lower(), node.expressions
    if name == "values" and (inserted := scope.table(["excluded"])):
        uses.extend((inserted.find(scope.reading.name(a)) or CONSTANT, role) for a in arguments)
    elif name in ("row", "struct_insert"):
        collect_struct(node, scope, role, uses)
    elif name == "map_values" and arguments:
        _map_side(arguments[0], 1, scope, role, uses)
    elif name == "getvariable" and arguments and arguments[0].is_string:
        uses.append((scope.reading.variable(f"@{scope.reading.name(arguments[0])}") or CONSTANT, role))
    elif name in _HASH_NAMES:
        collect(arguments, scope, _through(role, HASH), uses)
    elif "date" in name or "time" in name:
        collect([a for a in arguments if not _is_date_part(a, scope)], scope, role, uses)
    else:
        _function(node, scope, role, uses)


@handles(exp.MapKeys)
def _map_keys(node: exp.MapKeys, scope: Scope, role: Role, uses: list[Use]) -> None:
    _map_side(node.this, 0, scope, role, uses)


def _map_side(node: exp.Expr, side: int, scope: Scope, role: Role, uses: list[Use]) -> None:
    value = value_of(node, scope)
    uses.append((value.entries[side] if value.entries else value, role))


def _is_date_part(node: exp.Expr, scope: Scope) -> bool:
    if not isinstance(node, exp.Column) or node.table:
        return False
    return node.name.lower() in DATE_PARTS and not scope.known(scope.reading.name(node))


@handles(exp.DecodeCase)
def _decode(node: exp.DecodeCase, scope: Scope, role: Role, uses: list[Use]) -> None:
    subject, *pairs = node.expressions
    default = [pairs.pop()] if len(pairs) % 2 else []
    collect([subject, *pairs[::2]], scope, steer(role, "conditional"), uses)
    collect([*pairs[1::2], *default], scope, role, uses)


@handles(exp.Window)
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
            steer(role, "window"),
            uses,
        )
        window = scope.window(args["alias"]) if args.get("alias") else None


@handles(exp.WithinGroup)
def _within_group(node: exp.WithinGroup, scope: Scope, role: Role, uses: list[Use]) -> None:
    collect(node.this, scope, role, uses)
    flows = isinstance(node.this, _ORDERED_SET_AGGREGATES) or "percentile" in node.this.name.lower()
    collect(
        node.expression.expressions,
        scope,
        _through(role, "aggregation") if flows else steer(role, "sort"),
        uses,
    )


@handles(exp.Subquery, exp.Select, exp.Union, exp.Except, exp.Intersect)
def _subquery(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    relation = scope.reading.query(node, scope)
    is_struct = node.unnest().args.get("kind") == "STRUCT"
    if len(relation.values) == 1 and relation.placed is None and not is_struct:
        uses.append((relation.values[0], role))
    else:
        uses.append((relation.whole_row(), role))
    uses.append((relation.rows, role))


@handles(exp.Exists)
def _exists(node: exp.Exists, scope: Scope, role: Role, uses: list[Use]) -> None:
    if isinstance(node.this, exp.Query):
        uses += ((scope.reading.query(node.this, scope).rows, role), (ROW_COUNT, role))
    else:
        _function(node, scope, role, uses)


@handles(exp.Parameter, exp.Placeholder, exp.PositionalColumn)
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


@handles(exp.DynamicIdentifier)
def _named_by_string(node: exp.DynamicIdentifier, scope: Scope, role: Role, uses: list[Use]) -> None:
    if node.this.is_string:
        scope.reading.source.keep(node.this)
        uses.append((scope.column(exp.to_column(node.name, dialect=scope.reading.rules.dialect)), role))
    else:
        uses.append((Value({}, gap="a column's name is only known at run time"), role))

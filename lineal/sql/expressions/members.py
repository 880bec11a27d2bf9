"""Structs and rows, their fields and elements, and methods."""

from sqlglot import exp

from lineal.sql.expressions.walk import collect, defined, handles, value_of
from lineal.sql.scope import Scope
from lineal.sql.stars import expand_star, is_star
from lineal.sql.structs import name_fields
from lineal.sql.values import Relation, Rest, Role, Use, Value

_ELEMENTS = (exp.Bracket, exp.GetExtract, exp.StructExtract, exp.JSONExtract, exp.JSONExtractScalar)
_HOLDS_NAMES = (exp.Column, exp.Dot, exp.Table, exp.TableAlias, exp.ColumnDef, exp.DataType)
_NAME_ARGUMENTS = ((exp.Anonymous, "this"), (exp.Lambda, "expressions"), (exp.PropertyEQ, "this"))


@handles(exp.Star, exp.Columns)
def _star(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    uses.append((expand_star(node, scope, defined).whole_row(), role))


@handles(exp.Dot)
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
        if not names:
            _restore_columns(owner)
            collect(owner, scope, role, uses)
        elif _is_method(names, member, scope):
            uses.append((scope.path(names), role))
        collect(member, scope, role, uses)


def _is_method(names: list[str], call: exp.Expr, scope: Scope) -> bool:
    """`name.upper()` calls a method of a column, but `schema.f()` only says where the function lives."""
    if scope.known(names[0]) or names[0] in scope.aliases or (len(names) > 1 and scope.table(names[:1])):
        return True
    rules = scope.reading.rules
    if rules.family != "duckdb" or names[-1] in ("main", "pg_catalog") or scope.row.placed is None:
        return False
    parser, name = rules.dialect.parser_class, call.name.upper()
    is_built_in = name in parser.FUNCTIONS or name in parser.FUNCTION_PARSERS
    return is_built_in or not isinstance(call, exp.Anonymous)


def _restore_columns(owner: exp.Expr) -> None:
    """In `(a + b).f()`, sqlglot turns each column before the dot into a bare name."""
    for name in list(owner.find_all(exp.Identifier)):
        parent = name.parent
        if type(parent) is exp.Dot and name.arg_key == "this":
            if type(parent.expression) is exp.Star:
                parent.replace(exp.Column(this=parent.expression, table=name))
        elif not (
            isinstance(parent, _HOLDS_NAMES)
            or name.arg_key in ("alias", "using")
            or (type(parent), name.arg_key) in _NAME_ARGUMENTS
        ):
            name.replace(exp.Column(this=name.copy()))


def _dotted_names(node: exp.Expr, scope: Scope) -> list[str]:
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    is_name = all(isinstance(part, exp.Identifier) for part in parts)
    return [scope.reading.name(part) for part in parts] if is_name else []


@handles(*_ELEMENTS)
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


@handles(exp.Struct)
def collect_struct(node: exp.Expr, scope: Scope, role: Role, uses: list[Use]) -> None:
    names: list[str] = []
    values: list[Value] = []
    rests: tuple[Rest, ...] = ()
    placed = None
    for position, member in enumerate(node.expressions, 1):
        is_extended = position == 1 and node.name.lower() == "struct_insert"
        if is_extended or is_star(member):
            relation = _extended(member, scope) if is_extended else expand_star(member, scope, defined)
            names += relation.names
            values += relation.values
            if relation.gap:
                rests += relation.rests
                placed = len(names) - len(relation.names) if placed is None else placed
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
    uses.append((_struct(Relation(names, values, rests, placed=placed), node, scope), role))


@handles(exp.Tuple)
def _tuple(node: exp.Tuple, scope: Scope, role: Role, uses: list[Use]) -> None:
    """In an array or a cast, `(a, b)` is a struct whose fields have no names."""
    if isinstance(node.parent, exp.Array | exp.Cast):
        values = [defined(member, scope) for member in node.expressions]
        names = [f"_field_{position + 1}" for position in range(len(values))]
        uses.append((_struct(Relation(names, values), node, scope), role))
    else:
        collect(node.expressions, scope, role, uses)


def _struct(fields: Relation, node: exp.Expr, scope: Scope) -> Value:
    value, cast = fields.whole_row(), node.parent
    return name_fields(value, cast.to, scope.reading) if isinstance(cast, exp.Cast) else value


def _extended(struct: exp.Expr, scope: Scope) -> Relation:
    value = value_of(struct, scope)
    return value.fields() if value.fields else Relation(["_field_1"], [value])

"""Walks an expression, and hands the nodes that need it to their handlers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from sqlglot import exp

from lineal.sql.result import IndirectKind
from lineal.sql.scope import Scope
from lineal.sql.structs import MAY_BUILD_MAP, keeps_fields, map_arguments, name_fields
from lineal.sql.values import (
    DIRECT_ROLES,
    ROW_COUNT,
    Role,
    Use,
    Value,
    derive,
    derive_with_fields,
)

Handler = Callable[[Any, Scope, Role, list[Use]], None]
AnyHandler = TypeVar("AnyHandler", bound=Handler)
_COLUMN = exp.Column
_LEAVES = frozenset(
    {str, bool, int, type(None), exp.Literal, exp.Null, exp.Boolean, exp.DataType, exp.Var, exp.JSONPath}
    | {exp.Identifier}
)
_HANDLERS: dict[type, Handler] = {}


def handles(*kinds: type) -> Callable[[AnyHandler], AnyHandler]:
    """Registers how `collect` treats some kinds of node. All the children of any other kind flow."""

    def register(handler: AnyHandler) -> AnyHandler:
        _HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


def value_of(node: exp.Expr, scope: Scope) -> Value:
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is exp.Column:
        return scope.column(node)
    if type(node) in MAY_BUILD_MAP and len(arguments := map_arguments(node)) == 2:
        return _built_map(arguments, type(node) is exp.Anonymous, scope)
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


def _built_map(arguments: list[exp.Expr], is_aggregate: bool, scope: Scope) -> Value:
    role: Role = "aggregation" if is_aggregate else "transformation"
    rows: list[Use] = [(ROW_COUNT, role)] if is_aggregate else []
    keys, values = (derive_with_fields([(value_of(part, scope), role), *rows]) for part in arguments)
    built = derive([(keys, "identity"), (values, "identity")])
    built.entries = keys, values
    return built


def _with_fields(node: exp.Expr, uses: list[Use], scope: Scope) -> Value:
    if not keeps_fields(node):
        return derive(uses)
    # `collect` meets the operands last to first, and the first names the fields.
    value = derive_with_fields(uses[::-1], scope.reading.rules.matches_fields_by_name)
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


def steer(role: Role, kind: IndirectKind) -> Role:
    return kind if role in DIRECT_ROLES else role

"""Lambdas and list comprehensions."""

from sqlglot import exp

from lineal.sql.expressions.walk import collect, handles, steer, value_of
from lineal.sql.scope import Scope
from lineal.sql.values import CONSTANT, Relation, Role, Use, Value


@handles(exp.Lambda)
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


@handles(exp.Transform)
def _transform(node: exp.Transform, scope: Scope, role: Role, uses: list[Use]) -> None:
    """Of an array of structs, only the fields that the lambda reads flow."""
    array = value_of(node.this, scope)
    if array.fields and isinstance(node.expression, exp.Lambda):
        _lambda(node.expression, scope, role, uses, array)
    else:
        uses.append((array, role))
        collect(node.expression, scope, role, uses)


@handles(exp.Comprehension)
def _comprehension(node: exp.Comprehension, scope: Scope, role: Role, uses: list[Use]) -> None:
    element = value_of(node.args["iterator"], scope)
    names = [scope.reading.name(name) for name in (node.expression, node.args.get("position")) if name]
    inner = scope.child(Relation(names, [element, CONSTANT][: len(names)]))
    collect(node.this, inner, role, uses)
    if not element.fields:
        uses.append((element, role))
    collect(node.args.get("condition"), inner, steer(role, "conditional"), uses)

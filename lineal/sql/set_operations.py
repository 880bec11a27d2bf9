"""Lines up the branches of UNION, INTERSECT and EXCEPT."""

from collections.abc import Sequence

from sqlglot import exp

from lineal.sql.values import CONSTANT, Relation, Rest, Role, Tier, Use, Value, derive, either, unknown


def combine(operation: exp.Expr, branches: Sequence[Relation]) -> Relation:
    """Applies one operator to any number of branches."""
    if operation.args.get("by_name"):
        merged = _corresponding(operation, union_by_name(branches), branches)
    else:
        merged = _by_position(branches)
    uses: list[Use] = [(branch.rows, "identity") for branch in branches]
    if not isinstance(operation, exp.Union):
        uses += every_column(merged, "filter")
    elif operation.args.get("distinct"):
        uses += every_column(merged, "group_by")
    return (branches[0] if isinstance(operation, exp.Except) else merged).with_rows(derive(uses))


def every_column(relation: Relation, role: Role) -> list[Use]:
    uses = [(value, role) for value in relation.values]
    return [*uses, (unknown(relation.gap), role)] if relation.gap else uses


def _by_position(branches: Sequence[Relation]) -> Relation:
    first = branches[0]
    if all(branch.placed is None and len(branch.values) == len(first.values) for branch in branches):
        values = list(map(either, zip(*(branch.values for branch in branches), strict=True)))
        return Relation(first.names, values, _closed_rests(branches))
    values = []
    unplaced = unknown("; ".join(sorted({branch.gap for branch in branches if branch.gap})))
    for position, value in enumerate(first.values):
        is_placed = first.placed is None or position < first.placed
        others = [branch.at(position) if is_placed else unplaced for branch in branches[1:]]
        values.append(
            either([value, *(other or unknown("the branches differ in width") for other in others)])
        )
    rests = tuple(
        Rest(rest.tier, unplaced.gap or "", lambda name, rest=rest: either([rest.value(name), unplaced]))  # type: ignore[misc]
        for rest in first.rests
        if rest.tier is Tier.OPEN
    )
    return Relation(first.names, values, rests, placed=first.placed)


def _closed_rests(branches: Sequence[Relation]) -> tuple[Rest, ...]:
    """A column that was dropped from the tables behind the branches' stars."""
    if not branches[0].rests:
        return ()
    return (Rest(Tier.CLOSED, "", lambda name: _named(branches, name, look_further=True)),)


def union_by_name(branches: Sequence[Relation]) -> Relation:
    if len(branches) == 1:
        return branches[0]
    names = list(dict.fromkeys(name for branch in branches for name in branch.names))
    values = [_named(branches, name) for name in names]
    gaps = sorted({branch.gap for branch in branches if branch.gap})
    if not gaps:
        return Relation(names, values, _closed_rests(branches))
    rest = Rest(Tier.OPEN, "; ".join(gaps), lambda name: _named(branches, name))
    return Relation(names, values, (rest,), placed=branches[0].placed or 0)


def _named(branches: Sequence[Relation], name: str, look_further: bool = False) -> Value:
    found = [b.find(name) if look_further or b.gap else b.index.get(name) for b in branches]
    return either([value for value in found if value] or [CONSTANT])


def _corresponding(operation: exp.Expr, merged: Relation, branches: Sequence[Relation]) -> Relation:
    """BigQuery's INNER, LEFT and ON forms keep only some of the names."""
    names = list(merged.names)
    if listed := operation.args.get("on"):
        names = [column.name.lower() for column in listed]
    elif operation.text("side").upper() == "LEFT":
        names = list(branches[0].names)
    elif operation.text("kind").upper() == "INNER":
        names = [name for name in names if all(name in branch.index or branch.gap for branch in branches)]
    else:
        return merged
    return Relation(
        names, [merged.find(name) or CONSTANT for name in names], merged.rests, placed=merged.placed
    )

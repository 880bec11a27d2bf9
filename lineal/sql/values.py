"""What the resolver computes with: a value is one column's lineage, a relation a row of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import repeat
from typing import TYPE_CHECKING

from lineal.model.subtypes import DIRECT_KINDS, MERGED, THROUGH, DirectKind
from lineal.sql.limits import MAX_COLUMNS, Unresolvable
from lineal.sql.result import ColumnName, IndirectKind, TableName

if TYPE_CHECKING:
    from sqlglot import exp

    from lineal.sql.source import Source, Span

Role = DirectKind | IndirectKind
Use = tuple["Value", Role]
Definition = tuple["Source", "exp.Expr | Span"]

_NOTHING: frozenset[tuple[ColumnName, IndirectKind]] = frozenset()
_MAX_DEFINITIONS = 8


@dataclass(slots=True, eq=False)
class Value:
    """Never changed once it is shared, so that a plain column or a star costs no copy.

    `definitions` and `operands` form a graph of the computation in which no alias or CTE name is left.
    """

    direct: dict[ColumnName, DirectKind]
    indirect: Set[tuple[ColumnName, IndirectKind]] = _NOTHING
    origins: tuple[ColumnName, ...] = ()
    """The stored columns from which this value still has its name: naming it refers to them."""
    gap: str | None = None
    counts_rows: bool = False
    operands: Sequence[Use] = ()
    definitions: tuple[Definition, ...] = ()
    """The expression that computes it; one for each branch of a union."""
    fields: Callable[[], Relation] | None = None
    """The fields of a struct or a row. An array stands for its elements."""
    entries: tuple[Value, Value] | None = None
    """The keys and the values of a map that the statement builds."""


CONSTANT = Value({})
ROW_COUNT = Value({}, counts_rows=True)


def unknown(reason: str) -> Value:
    return Value({}, gap=reason)


def derive(uses: Sequence[Use]) -> Value:
    """As in OpenLineage, aggregation outranks transformation, and the outermost indirect role wins."""
    direct: dict[ColumnName, DirectKind] = {}
    indirect: set[tuple[ColumnName, IndirectKind]] = set()
    gap, counts_rows = None, False
    for value, role in uses:
        if passed := THROUGH.get(role):
            for column, kind in value.direct.items():
                known = direct.get(column)
                direct[column] = MERGED[known][passed[kind]] if known else passed[kind]
            if value.indirect:
                indirect |= value.indirect
        else:
            steering: IndirectKind = role  # type: ignore[assignment]
            for column in value.direct:
                indirect.add((column, steering))
            for column, _ in value.indirect:
                indirect.add((column, steering))
        gap = gap or value.gap
        counts_rows = counts_rows or value.counts_rows
    return Value(direct, indirect or _NOTHING, (), gap, counts_rows, uses)


def derive_with_fields(uses: Sequence[Use], by_name: bool = True) -> Value:
    """For an operation that hands structs on as they are, such as `coalesce` or `array_agg`."""
    value = derive(uses)
    flowing = [(operand, role) for operand, role in uses if role in DIRECT_ROLES and operand.direct]
    flowing = flowing or [(operand, role) for operand, role in uses if operand.fields]
    shapes = [(operand.fields, role) for operand, role in flowing if operand.fields]
    if shapes and len(shapes) == len(flowing):
        steering = [use for use in uses if use not in flowing]
        value.fields = once(
            lambda: _merge_fields([(shape(), role) for shape, role in shapes], steering, by_name)
        )
    return value


DIRECT_ROLES: frozenset[str] = frozenset(DIRECT_KINDS)


def once(make: Callable[[], Relation]) -> Callable[[], Relation]:
    made: list[Relation] = []

    def remembered() -> Relation:
        if not made:
            made.append(make())
        return made[0]

    return remembered


def _merge_fields(shapes: list[tuple[Relation, Role]], steering: list[Use], by_name: bool) -> Relation:
    first = shapes[0][0]

    def merged(name: str, position: int | None = None) -> Value:
        uses = list(steering)
        for shape, role in shapes:
            found = shape.find(name) if by_name or position is None or shape.gap else None
            uses.append((found or (position is not None and shape.at(position)) or CONSTANT, role))
        return derive_with_fields(uses, by_name)

    values = [merged(name, position) for position, name in enumerate(first.names)]
    rests = tuple(Rest(rest.tier, rest.why, merged) for rest in first.rests if rest.tier is Tier.OPEN)
    return Relation(first.names, values, rests[:1], placed=first.placed)


def either(values: Sequence[Value]) -> Value:
    """One column that is filled from several places, as in a union. The first gives it its name."""
    if len(values) == 1:
        return values[0]
    uses: list[Use] = [(value, "identity") for value in values]
    definitions: tuple[Definition, ...] = ()
    has_fields = False
    for value in values:
        if value.definitions and len(definitions) < _MAX_DEFINITIONS:
            definitions += value.definitions
        if value.fields:
            has_fields = True
    merged = derive_with_fields(uses) if has_fields else derive(uses)
    merged.origins, merged.definitions = values[0].origins, definitions
    return merged


def renamed(value: Value) -> Value:
    """The value under a name given by position, which outlives a rename of the stored column."""
    return replace(value, origins=()) if value.origins else value


class Tier(IntEnum):
    """How readily a rest claims a name that no known column has."""

    OPEN = 0
    """Its columns are unknown."""
    FIELDS = 1
    """It may be a struct, whose fields act as columns."""
    CLOSED = 2
    """Its columns are known, so the name is of one that has been dropped."""


@dataclass(slots=True, eq=False)
class Rest:
    """The columns of a relation that cannot be listed, but can be asked for by name."""

    tier: Tier
    why: str
    make: Callable[[str], Value]
    seen: dict[str, Value] = field(default_factory=dict)
    is_struct: bool = False

    def value(self, name: str) -> Value:
        if name not in self.seen:
            self.seen[name] = self.make(name)
        return self.seen[name]


def claim(rests: Iterable[Rest], name: str, tier: Tier) -> Value | None:
    """The column of that name, if just one of the rests can hold it."""
    able = list(dict.fromkeys(rest for rest in rests if rest.tier is tier))
    if len(able) > 1:
        # The statement is taken to be valid, so a table that is known to have the name is the only one.
        able = [rest for rest in able if name in rest.seen] or able
    if len(able) <= 1:
        return able[0].value(name) if able else None
    if tier is Tier.CLOSED:
        return unknown(f"no column {name} in any table")
    return unknown(f"{'; '.join(sorted({rest.why for rest in able}))}, so {name} is ambiguous")


class Relation:
    """The columns of a table or a query, in order. Never changed once it is shared."""

    __slots__ = ("index", "names", "placed", "rests", "rows", "values")

    def __init__(
        self,
        names: Sequence[str],
        values: Sequence[Value],
        rests: tuple[Rest, ...] = (),
        rows: Value = CONSTANT,
        placed: int | None = None,
        index: dict[str, Value] | None = None,
    ) -> None:
        if len(names) > MAX_COLUMNS:
            raise Unresolvable(f"more than {MAX_COLUMNS:,} columns")
        self.names = names
        self.values = values
        self.rests = rests
        self.rows = rows
        """What picks and orders the rows."""
        self.placed = placed
        """How many columns come before the first unknown ones; None if all are known."""
        self.index = dict(zip(reversed(names), reversed(values), strict=True)) if index is None else index

    @property
    def gap(self) -> str | None:
        """Why there may be more columns than `names`."""
        if self.placed is None:
            return None
        return "; ".join(sorted({rest.why for rest in self.rests if rest.tier is Tier.OPEN})) or "no schema"

    def with_rows(self, rows: Value) -> Relation:
        return Relation(self.names, self.values, self.rests, rows, self.placed, self.index)

    def find(self, name: str) -> Value | None:
        return (
            self.index.get(name)
            or claim(self.rests, name, Tier.OPEN)
            or self.in_any_case(name)
            or claim(self.rests, name, Tier.FIELDS)
            or claim(self.rests, name, Tier.CLOSED)
        )

    def in_any_case(self, name: str) -> Value | None:
        """Sessions can be set to ignore the case of quoted names, and then a valid statement needs this."""
        lowered = name.lower()
        return next((value for known, value in self.index.items() if known.lower() == lowered), None)

    def at(self, position: int) -> Value | None:
        if self.placed is not None and position >= self.placed:
            return unknown(self.gap or "")
        return self.values[position] if 0 <= position < len(self.values) else None

    def named(self, names: Sequence[str]) -> Relation:
        """With its first columns renamed, as by `t(a, b)`."""
        values = [renamed(self.at(i) or unknown("more names than columns")) for i in range(len(names))]
        kept = len(names) if self.placed is None else min(len(names), self.placed)
        placed = None if self.placed is None else max(self.placed, len(names))
        return Relation(
            [*names, *self.names[kept:]], [*values, *self.values[kept:]], self.rests, self.rows, placed
        )

    def whole_row(self) -> Value:
        value = derive([(column, "transformation") for column in self.values])
        value.gap = value.gap or self.gap
        value.fields = lambda: self
        return value


NO_COLUMNS = Relation((), ())


def open_relation(why: str, make: Callable[[str], Value]) -> Relation:
    return Relation((), (), (Rest(Tier.OPEN, why, make),), placed=0)


def stored(table: TableName, columns: Sequence[str] | None) -> Relation:
    """A table or a file, whose columns are their own source."""

    def values(names: Sequence[str]) -> list[Value]:
        sources = map(tuple.__new__, repeat(ColumnName), zip(repeat(table), names))
        return [Value({source: "identity"}, _NOTHING, (source,)) for source in sources]

    def column(name: str) -> Value:
        return values([name])[0]

    if columns is None:
        return open_relation(f"no schema for {'.'.join(table.parts)}", column)
    return Relation(columns, values(columns), (Rest(Tier.CLOSED, "", column),))

"""Finds each table's counterpart on the other side, and what differs between the two."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from lineal.analysis.schema_changes import ColumnChange
from lineal.analysis.schemas.column_types import same_type
from lineal.model.schemas import TableSchema

Home = tuple[str, tuple[str, ...]]
"""An instance, and the leading parts of names on it."""


@dataclass
class Pair:
    table: TableSchema
    """Under the name and on the server of the first side, even if only the second has it."""
    old: TableSchema | None
    new: TableSchema | None
    renames: dict[str, str] = field(default_factory=dict)

    @cached_property
    def changes(self) -> list[ColumnChange]:
        return list(self._changes(self.old, self.new)) if self.old and self.new else []

    @property
    def is_redefined(self) -> bool:
        if not (self.old and self.new):
            return False
        # Two platforms, or two schemas, spell one query differently.
        comparable = self.old.dialect == self.new.dialect and self.old.parts[-2:] == self.new.parts[-2:]
        queries = {each.definition for each in (self.old, self.new) if comparable and each.definition}
        return self.old.kind != self.new.kind or len(queries) > 1

    @cached_property
    def old_names(self) -> dict[str, str]:
        """The first side's name for each column that both have, by the second side's."""
        if not (self.old and self.new):
            return {}
        old, new = self.old.columns, self.new.columns
        names = {name: name for name in new if name in old}
        lost = [name for name in old if name not in new]
        # A database may fold names the other way.
        by_case = {name.lower(): name for name in lost}
        by_drift = {self.renames[name]: name for name in lost if name in self.renames}
        for name in new:
            was = by_drift.get(name) or by_case.pop(name.lower(), None)
            if was and name not in names and was not in names.values():
                names[name] = was
        return names

    def _changes(self, old: TableSchema, new: TableSchema) -> Iterator[ColumnChange]:
        kept = set(self.old_names.values())
        yield from (
            ColumnChange(name, "removed", type_, None)
            for name, type_ in old.columns.items()
            if name not in kept
        )
        for name, type_ in new.columns.items():
            if (was := self.old_names.get(name)) is None:
                yield ColumnChange(name, "added", None, type_)
                continue
            is_renamed = was != name and (old.dialect == new.dialect or was.lower() != name.lower())
            if is_renamed:
                yield ColumnChange(name, "renamed", was, name)
            if not same_type(old.columns[was], old.dialect, type_, new.dialect):
                yield ColumnChange(name if is_renamed else was, "retyped", old.columns[was], type_)


def paired(
    before: list[TableSchema], after: list[TableSchema], schemas: dict[str, str], home: Home | None
) -> list[Pair]:
    """By the first of these that is unique: full name, schema and name, dbt model.

    `home` is the first side's database, if it has just one.
    """
    renamed = {new.lower(): old for old, new in schemas.items()}

    def placed(table: TableSchema, is_new: bool) -> tuple[str, ...]:
        *outer, name = table.parts
        if is_new and outer:
            outer[-1] = renamed.get(outer[-1].lower(), outer[-1])
        return *outer, name

    keys: list[Callable[[TableSchema, bool], Hashable]] = [
        lambda table, is_new: (table.instance, placed(table, is_new)),
        lambda table, is_new: placed(table, is_new),
        lambda table, is_new: placed(table, is_new)[-2:],
        lambda table, is_new: ".".join(placed(table, is_new)[-2:]).lower(),
        lambda table, _: table.model,
    ]
    pairs: list[Pair] = []
    for key in keys:
        groups: dict[Hashable, tuple[list[TableSchema], list[TableSchema]]] = defaultdict(lambda: ([], []))
        for is_new, tables in ((False, before), (True, after)):
            for table in tables:
                groups[key(table, is_new)][is_new].append(table)
        before, after = [], []
        for shared, (old, new) in groups.items():
            if shared and len(old) == len(new) == 1:
                pairs.append(Pair(old[0], old[0], new[0]))
            else:
                before += old
                after += new
    pairs += [Pair(table, table, None) for table in before]
    homes = _homes(pairs)
    for table in after:
        *_, schema, name = "", *placed(table, True)
        # A new table belongs with the counterparts of its neighbours in the schema, or else in the database.
        server, outer = homes.get((table.instance, table.parts[:-1], 1)) or (None, ())
        if server is None:
            server, database = (
                home or homes.get((table.instance, table.parts[:-2], 2)) or (table.instance, table.parts[:-2])
            )
            outer = (*database, schema) if schema else database
        pairs.append(
            Pair(table.model_copy(update={"instance": server, "parts": (*outer, name)}), None, table)
        )
    return sorted(pairs, key=lambda pair: (pair.table.instance, pair.table.parts))


def _homes(pairs: list[Pair]) -> dict[tuple[str, tuple[str, ...], int], Home]:
    """For each schema (1) and database (2) of the second side, where most of its tables are on the first."""
    moves = Counter(
        ((pair.new.instance, pair.new.parts[:-level], level), (pair.old.instance, pair.old.parts[:-level]))
        for pair in pairs
        if pair.old and pair.new
        for level in (1, 2)
    )
    return dict(move for move, _ in reversed(moves.most_common()))

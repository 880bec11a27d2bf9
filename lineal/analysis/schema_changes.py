"""Compares two versions of a schema."""

from collections.abc import Callable
from typing import NamedTuple

from lineal.ingest.schema_versions import same_type
from lineal.model.results import Change
from lineal.store.schema_history import SeenColumn

RenameVerdict = Callable[[str, str], bool | None]
"""What lineage says of an old and a new name being one column: yes, no, or None for nothing."""


class ColumnChange(NamedTuple):
    column: str
    change: Change
    before: str | None
    after: str | None


def compare(
    old: list[SeenColumn], new: list[SeenColumn], dialect: str, by_lineage: RenameVerdict
) -> list[ColumnChange]:
    old_by_name, new_by_name = ({column.name: column for column in each} for each in (old, new))
    removed = [column for column in old if column.name not in new_by_name]
    added = [column for column in new if column.name not in old_by_name]
    renames = _renames_by_lineage(removed, added, by_lineage)
    for stretch in _in_same_place(old, new, renames):
        # Where other columns took the place of several, some types are bound to match by chance.
        if all(before.type and after.type and same_type(before, after, dialect) for before, after in stretch):
            renames |= {
                after.name: before.name
                for before, after in stretch
                if not _renumbered(before, after, len(new)) and by_lineage(before.name, after.name) is None
            }
    changes = []
    for column in new:
        before_name = renames.get(column.name, column.name)
        if before_name not in old_by_name:
            changes.append(ColumnChange(column.name, "added", None, column.type))
            continue
        if before_name != column.name:
            changes.append(ColumnChange(column.name, "renamed", before_name, column.name))
        if not same_type(old_by_name[before_name], column, dialect):
            changes.append(ColumnChange(column.name, "retyped", old_by_name[before_name].type, column.type))
    gone = (column for column in removed if column.name not in renames.values())
    return changes + [ColumnChange(column.name, "removed", column.type, None) for column in gone]


def _renames_by_lineage(
    removed: list[SeenColumn], added: list[SeenColumn], by_lineage: RenameVerdict
) -> dict[str, str]:
    """Old names by new name, where lineage pairs them one to one."""
    pairs = [(new.name, old.name) for old in removed for new in added if by_lineage(old.name, new.name)]
    names = [name for pair in pairs for name in pair]
    return {new: old for new, old in pairs if names.count(new) == names.count(old) == 1}


def _in_same_place(
    old: list[SeenColumn], new: list[SeenColumn], renames: dict[str, str]
) -> list[list[tuple[SeenColumn, SeenColumn]]]:
    """For each surviving column, the lost and the new columns that follow it, side by side."""
    surviving = {column.name for column in old} & {renames.get(column.name, column.name) for column in new}

    def runs(schema: list[SeenColumn]) -> dict[str | None, list[SeenColumn]]:
        found: dict[str | None, list[SeenColumn]] = {}
        anchor = None
        for column in schema:
            if (name := renames.get(column.name, column.name)) in surviving:
                anchor = name
            else:
                found.setdefault(anchor, []).append(column)
        return found

    lost, gained = runs(old), runs(new)
    last = next((column.name for column in reversed(old) if column.name in surviving), None)
    return [
        list(zip(before, gained[anchor], strict=False))
        for anchor, before in lost.items()
        # Columns are added at the end, so only there can unequal runs still be lined up.
        if len(before) == len(after := gained.get(anchor, []))
        or (anchor == last and len(after) > len(before))
    ]


def _renumbered(before: SeenColumn, after: SeenColumn, width: int) -> bool:
    """Whether the catalog's numbers have a hole that shows a drop and an add."""
    return bool(before.ordinal and after.ordinal and after.ordinal > max(width, before.ordinal))

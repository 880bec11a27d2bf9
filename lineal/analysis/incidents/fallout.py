"""Walks down from a cause: what else is wrong, and a message for those who own it."""

from collections import defaultdict
from collections.abc import Iterator

from lineal.analysis.drift import Drift
from lineal.analysis.impact import ProposedChange, assess
from lineal.analysis.incidents.clues import Clue, when
from lineal.analysis.lens import Lens
from lineal.analysis.walk import Place
from lineal.model.impact import ChangeKind, Impact
from lineal.model.incident import Cause, Hop
from lineal.model.results import Change
from lineal.store.ids import column_id

_LISTED = 8
_KINDS: dict[Change, ChangeKind] = {
    "added": "add",
    "removed": "drop",
    "renamed": "rename",
    "retyped": "retype",
}


def reach_of(lens: Lens, dataset_id: int, name: str, clues: list[Clue]) -> Impact:
    """Harm to named columns reaches only what uses them. Any other reaches all that reads the dataset."""
    harm = [clue for clue in clues if clue.role in ("fault", "symptom")]
    if not harm or not all(clue.kind in ("drift", "distribution") for clue in harm):
        return assess(lens, [ProposedChange(Place.of_dataset(dataset_id), "rows", name)])
    changes = [
        as_change(clue.drift, f"{name}.{clue.column}")
        if clue.drift
        else ProposedChange(
            Place(column_id(dataset_id, clue.column or ""), dataset_id), "logic", f"{name}.{clue.column}"
        )
        for clue in harm
    ]
    # A lost column may have readers only in the earlier lineage, and a new reader is only in today's.
    before = [clue.drift.previous.last_seen for clue in harm if clue.drift]
    today = assess(lens, changes)
    return _joined(assess(lens.at(min(before)), changes), today) if before else today


def _joined(earlier: Impact, later: Impact) -> Impact:
    affected = {(each.name, each.type): each for each in (*later.affected, *earlier.affected)}
    unknown = {(each.name, each.type): each for each in (*later.unknown, *earlier.unknown)}
    return Impact(
        affected=sorted(affected.values(), key=lambda each: (each.hops, each.name)),
        owners=sorted({*earlier.owners, *later.owners}),
        unknown=[each for key, each in unknown.items() if key not in affected],
        truncated=earlier.truncated or later.truncated,
    )


def as_change(drift: Drift, cause: str) -> ProposedChange:
    """To be assessed on the lineage that held before the drift."""
    column, kind, before, _ = drift.change
    old_name = before if kind == "renamed" and before else column
    return ProposedChange(Place(column_id(drift.dataset_id, old_name), drift.dataset_id), _KINDS[kind], cause)


def message(cause: Cause, impact: Impact, confirmed: list[Hop]) -> str:
    return "\n".join(_lines(cause, impact, {hop.id for hop in confirmed}))


def _lines(cause: Cause, impact: Impact, confirmed: set[str]) -> Iterator[str]:
    began = min(each.at for each in cause.evidence if each.on_path)
    yield f"Data made from {cause.name} may be wrong since {when(began.timestamp())}."
    yield f"Likely cause: {cause.summary}."
    if cause.owners:
        yield f"Its owner: {', '.join(cause.owners)}."
    by_owner = defaultdict(list)
    # People care first for what they look at, and that lies furthest down.
    for entry in sorted(impact.affected, key=lambda entry: (entry.type == "task", -entry.hops)):
        for owner in entry.owners or ["No owner"]:
            by_owner[owner].append(entry.name + (" (seen to be off)" if entry.id in confirmed else ""))
    if by_owner:
        yield "Affected:"
    for owner, names in sorted(by_owner.items()):
        more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
        yield f"- {owner}: {', '.join(names[:_LISTED])}{more}"
    if impact.unknown:
        yield f"Perhaps affected, behind a gap in lineage: {len(impact.unknown):,} more."

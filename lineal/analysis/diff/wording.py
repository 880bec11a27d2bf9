"""The sentences that the terminal and Markdown reports share."""

from collections import defaultdict

from lineal.model.diff import Diff, Edit
from lineal.model.impact import Effect

EFFECTS: dict[Effect, str] = {
    "breaks": "will fail",
    "blocked": "blocked",
    "values": "values change",
    "rows": "rows change",
    "schema": "columns change",
}


def no_changes(diff: Diff) -> str:
    return (
        "No change in what could be compared."
        if diff.notes
        else "No change in tables, columns, logic or rows."
    )


def by_dataset(diff: Diff) -> dict[str, list[Edit]]:
    grouped = defaultdict(list)
    for edit in diff.changes:
        grouped[edit.dataset].append(edit)
    return grouped


def reviewers(diff: Diff) -> dict[str, list[str]]:
    """The affected assets of each owner."""
    assets: dict[str, list[str]] = {owner: [] for owner in diff.owners}
    for entry in diff.affected:
        for owner in entry.owners:
            assets.setdefault(owner, []).append(entry.name)
    return assets


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def contrasted(edit: Edit, most: int) -> tuple[str, str]:
    """Before and after, each cut to `most` characters in a way that keeps where they first differ."""
    before, after = edit.before or "", edit.after or ""
    same = next((at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    start = (min(len(before), len(after)) if same is None else same) - most // 3
    if start > 0 and max(len(before), len(after)) > most:
        before, after = f"…{before[start:]}", f"…{after[start:]}"
    return shortened(before, most), shortened(after, most)

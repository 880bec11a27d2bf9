"""Gathers every kind of clue about some datasets."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from lineal.analysis.drift import Drift, find_drift
from lineal.analysis.incidents.clues import Clue, Role
from lineal.analysis.incidents.edits import EditReader
from lineal.analysis.incidents.history import History
from lineal.analysis.incidents.outcomes import check_clues, run_clues
from lineal.analysis.incidents.shifts import distribution_clues, size_clues
from lineal.analysis.schema_changes import ColumnChange


@dataclass
class Findings:
    clues: list[Clue]
    history: Literal["enough", "short", "none"]
    profiled_at: float | None
    """When its latest profile was taken, if that could be judged."""

    def having(self, *roles: Role) -> list[Clue]:
        return [clue for clue in self.clues if clue.role in roles]

    @property
    def harm(self) -> list[Clue]:
        return self.having("fault", "symptom")


def examine(history: History, columns: Mapping[int, Collection[str] | None]) -> dict[int, Findings]:
    """`columns` has the lower-case names of those that matter, for datasets where not all do."""
    edits, since = EditReader(history), history.since
    drifts = defaultdict(list)
    for drift in find_drift(history.lens, history.writers):
        if drift.version.since >= since:
            drifts[drift.dataset_id].append(drift)
    by_job = {job_id: list(run_clues(history, job_id)) for job_id in history.jobs}
    found = {}
    for dataset_id, writers in history.writers.items():
        wanted = columns.get(dataset_id)
        tracks, profiles = list(history.tracks(dataset_id)), history.profiles(dataset_id)
        sizes = list(size_clues(tracks, since))
        clues = [
            *edits.clues(dataset_id, wanted),
            *_drift_clues(drifts[dataset_id], wanted),
            *(clue for job_id in writers for clue in by_job[job_id]),
            *sizes,
            *distribution_clues(profiles, wanted, since, any(clue.kind == "volume" for clue in sizes)),
            *check_clues(history, dataset_id, wanted),
        ]
        is_judged = any(track.has_history and track.times[-1] >= since for track in tracks)
        found[dataset_id] = Findings(
            clues, "enough" if is_judged else "short" if tracks else "none", profiles.last_judged()
        )
    return found


def spelled_change(change: ColumnChange) -> str:
    column, kind, before, after = change
    if kind == "renamed":
        return f"column {before} was renamed to {after}"
    return f"column {column} " + (f"went from {before} to {after}" if kind == "retyped" else f"was {kind}")


def _drift_clues(drifts: list[Drift], columns: Collection[str] | None) -> Iterable[Clue]:
    for drift in drifts:
        column, kind, before, _ = drift.change
        names = {column.lower(), (before or "").lower() if kind == "renamed" else ""}
        role: Role = "symptom"
        if kind == "added" or (columns is not None and names.isdisjoint(columns)):
            role = "aside"
        elif drift.reverted_at or drift.reverts:
            role = "past"
        text = spelled_change(drift.change) + (" (since reverted)" if drift.reverted_at else "")
        yield Clue("drift", role, drift.version.since, text, drift.version.run_id, column, drift=drift)

"""Clues in a dataset's volume, freshness and distribution."""

from collections import Counter
from collections.abc import Collection, Iterator

from lineal.analysis.incidents.clues import Clue, Role, lasting
from lineal.analysis.incidents.profiles import QUANTILES, Profiles
from lineal.analysis.incidents.usual import Shift, Track
from lineal.model.incident import EvidenceKind
from lineal.model.signals import Metric

SUBJECTS: dict[Metric, str] = {
    "rows_written": "rows written",
    "row_count": "table size",
    "age": "age of the newest row",
    "duration": "duration",
    "tests_failed": "failed tests",
    "null_share": "share of nulls",
    "distinct": "distinct values",
    "p10": "10th percentile",
    "median": "median",
    "p90": "90th percentile",
}


def size_clues(tracks: list[Track], since: float) -> Iterator[Clue]:
    told = set()
    for track in tracks:
        # A table that is rebuilt has as many rows as were written, which is said once.
        if (shifts := track.shifts(since)) and (first := shifts[min(shifts)]).value not in told:
            told.add(first.value)
            yield _clue("stale" if track.metric == "age" else "volume", track, shifts)


def distribution_clues(
    profiles: Profiles, columns: Collection[str] | None, since: float, volume_moved: bool
) -> Iterator[Clue]:
    """At most one for each column."""
    for column in profiles.restless(columns, since):
        tracks = {track.metric: track for track in profiles.tracks(column)}
        if volume_moved:
            # The count of distinct values follows the count of rows, and is no further news.
            tracks.pop("distinct", None)
        moved = shifts_by_metric(tracks.values(), since)
        if metric := next(
            (each for each in ("null_share", "median", "p90", "distinct") if each in moved), None
        ):
            yield _clue("distribution", tracks[metric], moved[metric])


def shifts_by_metric(tracks: Collection[Track], since: float) -> dict[Metric, dict[int, Shift]]:
    """Of one column, or of the dataset itself. A quantile that jumps alone is put down to chance."""
    found = {track.metric: track.shifts(since) for track in tracks}
    votes = Counter(index for metric in QUANTILES for index in found.get(metric, ()))
    for metric in found.keys() & QUANTILES:
        found[metric] = {index: shift for index, shift in found[metric].items() if votes[index] > 1}
    return {metric: shifts for metric, shifts in found.items() if shifts}


def _clue(kind: EvidenceKind, track: Track, shifts: dict[int, Shift]) -> Clue:
    index, shift = next(iter(shifts.items()))
    subject = "rows gained in a day" if shift.of_growth else SUBJECTS[track.metric]
    if track.column:
        subject += f" of {track.column}"
    value, usual = (spelled(track.metric, each) for each in (shift.value, shift.usual))
    text = f"{subject}: {value}, usually {usual}"
    # Rows that one run missed stay missing; any other figure describes the table as it is.
    is_over = len(track.times) - 1 not in shifts and not (shift.of_growth or track.metric == "rows_written")
    text += " (back to usual since)" if is_over else ""
    role: Role = "past" if is_over else "symptom"
    return Clue(kind, role, track.times[index], text, track.run_ids[index], track.column, track.metric)


def spelled(metric: Metric, value: float) -> str:
    if metric in ("age", "duration"):
        return lasting(value)
    if metric == "null_share":
        return f"{value:.1%}"
    return f"{value:.3g}" if metric in QUANTILES and abs(value) < 100 else f"{round(value):,}"

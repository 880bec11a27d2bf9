"""One dataset's series, for a chart."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lineal.analysis.drift import pinned_runs
from lineal.analysis.facts import describe
from lineal.analysis.incidents.clues import Clue
from lineal.analysis.incidents.examination import examine
from lineal.analysis.incidents.history import History, PastRun, Reading, track
from lineal.analysis.incidents.shifts import shifts_by_metric
from lineal.analysis.incidents.usual import Track
from lineal.analysis.lens import Lens, moment
from lineal.analysis.trace import name_places
from lineal.analysis.walk import Place
from lineal.model.signals import Mark, Point, Series, Signals
from lineal.store.ids import public_id

MOST_POINTS = 500
"""The latest of each series."""
_MARKED = ("code", "drift", "failed_test")


def signals(lens: Lens, place: Place, since: float) -> Signals:
    """With the profiles of all its columns, or of the one that is asked about."""
    key = place.dataset_id
    fact = describe(lens, [key])[key]
    history = History(lens, [fact], since)
    column = name_places(lens, {place: (0, "start")})[place].label.lower() if place.is_column else None
    profiles = history.profiles(key)
    groups = [[*history.tracks(key), *_run_tracks(history, key)]]
    groups += [[*profiles.tracks(name)] for name in profiles.columns if column in (None, name.lower())]
    clues = [clue for clue in examine(history, {key: ()})[key].clues if clue.kind in _MARKED]
    clues += _failures(history, key)
    run_ids = {run for tracks in groups for each in tracks for run in each.run_ids}
    pins = pinned_runs(lens, run_ids | {clue.run_id for clue in clues})
    return Signals(
        id=public_id(key),
        name=fact.name,
        since=moment(since),
        until=moment(history.until),
        series=[series for tracks in groups for series in _series(tracks, since, pins)],
        marks=[
            Mark.model_validate(vars(clue) | pins[clue.run_id] | {"at": moment(clue.at)})
            for clue in sorted(clues, key=lambda clue: clue.at)
        ],
    )


def _series(tracks: list[Track], since: float, pins: dict[int, dict[str, Any]]) -> Iterator[Series]:
    moved = shifts_by_metric(tracks, since)
    for each in tracks:
        shifts = moved.get(each.metric, {})
        # A shift in a table's growth is shown as the size that it should have had.
        usual = {index: each.values[index] - shift.value + shift.usual for index, shift in shifts.items()}
        points = [
            Point(
                at=moment(at),
                value=each.values[index],
                run=pins[each.run_ids[index]]["run"],
                usual=usual.get(index),
            )
            for index, at in list(enumerate(each.times))[-MOST_POINTS:]
            if at >= since
        ]
        if points:
            yield Series(metric=each.metric, column=each.column, points=points)


def _runs(history: History, dataset_id: int) -> list[PastRun]:
    found = (run for job_id in history.writers[dataset_id] for run in history.runs[job_id])
    return sorted(found, key=lambda run: run.ended_at)


def _failures(history: History, dataset_id: int) -> Iterator[Clue]:
    for run in _runs(history, dataset_id):
        if run.state == "failed" and run.ended_at >= history.since:
            yield Clue(
                "failed_run", "fault", run.ended_at, f"a run failed ({run.error or 'no error kept'})", run.id
            )


def _run_tracks(history: History, dataset_id: int) -> Iterator[Track]:
    done = [run for run in _runs(history, dataset_id) if run.succeeded]
    yield from track("duration", [(run.ended_at, run.ended_at - run.started_at, run.id) for run in done])
    tested = [
        run
        for check in history.checks.get(dataset_id, ())
        for run in history.runs[check.id]
        if check.kind == "test" and (run.succeeded or run.state == "failed")
    ]
    pins = pinned_runs(history.lens, [run.id for run in tested])
    together = defaultdict(list)
    for run in tested:
        together[pins[run.id]["run"]].append(run)
    readings: list[Reading] = [
        (max(run.ended_at for run in each), sum(run.state != "success" for run in each), each[0].id)
        for each in together.values()
    ]
    yield from track("tests_failed", sorted(readings))

"""Clues in how runs and tests ended, and when."""

from bisect import bisect
from collections.abc import Collection, Iterator
from itertools import pairwise, takewhile
from statistics import median
from typing import Any

from lineal.analysis.incidents.calendar import DAY, WEEK, Calendar
from lineal.analysis.incidents.clues import Clue, Role, lasting, when
from lineal.analysis.incidents.history import History, PastRun
from lineal.analysis.runs import last_runs
from lineal.model.incident import EvidenceKind

_LEAST_SLACK = 1800
_FAILING = ("failed", "warning")


def run_clues(history: History, job_id: int) -> Iterator[Clue]:
    name, runs = history.jobs[job_id].name, history.runs[job_id]
    recent = [run for run in runs if run.ended_at >= history.since]
    unmended = list(takewhile(lambda run: not run.succeeded, reversed(recent)))[::-1]
    if failed := next((run for run in (*unmended, *recent) if run.state == "failed"), None):
        role: Role = "fault" if failed in unmended else "past"
        text = f"{name} failed{f' ({failed.error})' if failed.error else ''}"
        yield Clue("failed_run", role, failed.ended_at, text + _since_mended(role), failed.id)
    if failed not in unmended:
        yield from _rhythm_clues(history, name, runs, unmended)


def _rhythm_clues(history: History, name: str, runs: list[PastRun], skipped: list[PastRun]) -> Iterator[Clue]:
    done = sorted(run.ended_at for run in runs if run.succeeded)
    delay = _delay(done, history.since, history.until)
    if skipped and (delay or skipped[0].state == "upstream_failed" or _never_skipped(runs, skipped)):
        yield Clue("missing_run", "symptom", skipped[0].ended_at, f"{name} was skipped", skipped[0].id)
    elif delay:
        due, came = delay
        if came is None:
            yield Clue(
                "missing_run", "fault", due, f"{name} has not run since {when(done[-1])}; due {when(due)}"
            )
        else:
            yield Clue("late", "past", due, f"{name} ended {lasting(came - due)} later than usual")


def _never_skipped(runs: list[PastRun], skipped: list[PastRun]) -> bool:
    earlier = runs[: -len(skipped)]
    return bool(earlier) and all(run.state != "skipped" for run in earlier)


def _delay(done: list[float], since: float, until: float) -> tuple[float, float | None] | None:
    """When a success was due that came late or not at all, and when it came. One still owed goes first."""
    if len(done) < 3:
        return None
    gaps = [later - earlier for earlier, later in pairwise(done)]
    gap = min(median(gaps), DAY)
    calendar = Calendar(done, max(gap / 4, _LEAST_SLACK))
    if not calendar.weekly_pairs or done[-1] - done[0] < 2 * WEEK:
        due = done[-1] + max(gaps)
        is_overdue = done[-1] - done[0] >= WEEK and until > due + max(gaps) / 2
        return (due, None) if is_overdue else None
    jitter = median(abs(done[index] - done[peer] - WEEK) for peer, index in calendar.weekly_pairs)
    slack = max(_LEAST_SLACK, gap / 20, 6 * jitter)
    late = None
    for due in _due_times(calendar, min(since, done[-1]), until - slack):
        if (index := bisect(done, due - gap / 2)) == len(done):
            return due, None
        if done[index] > due + slack and due >= since:
            late = late or (due, done[index])
    return late


def _due_times(calendar: Calendar, start: float, end: float) -> list[float]:
    """The times at which both of the two weeks before had a success."""
    times = calendar.times
    return [due for _, index in calendar.weekly_pairs if start <= (due := times[index] + WEEK) <= end]


def check_clues(history: History, dataset_id: int, columns: Collection[str] | None) -> Iterator[Clue]:
    for check in history.checks.get(dataset_id, ()):
        runs = [run for run in history.runs[check.id] if run.state in ("success", *_FAILING)]
        if failing := [run for run in runs if run.state in _FAILING]:
            unmended = list(takewhile(lambda run: run.state in _FAILING, reversed(runs)))[::-1]
            first = (unmended or failing)[0]
            role: Role = "symptom" if unmended else "past"
            text = _verdict(check, first) + _since_mended(role)
            if first is runs[0] and _failed_before(history, check.id):
                role, text = "past", f"{text}, as it did before this period"
            if not _bears_on(check, columns):
                role = "aside"
            kind: EvidenceKind = "stale" if check.kind == "freshness" else "failed_test"
            yield Clue(kind, role, first.ended_at, text, first.id, check.subject_column)


def _verdict(check: Any, run: PastRun) -> str:
    noun = "freshness check" if check.kind == "freshness" else "test"
    rows = f" on {run.failures:,} row{'s' * (run.failures > 1)}" if run.failures else ""
    return f"{noun} {check.name} {'warned' if run.state == 'warning' else 'failed'}{rows}"


def _failed_before(history: History, job_id: int) -> bool:
    before = last_runs(history.lens.at(history.since), [job_id]).get(job_id)
    return bool(before and before.state in _FAILING)


def _bears_on(check: Any, columns: Collection[str] | None) -> bool:
    # Repeated keys are repeated rows, in every column.
    about_rows = not check.subject_column or check.operator == "unique"
    return about_rows or columns is None or check.subject_column.lower() in columns


def _since_mended(role: Role) -> str:
    return ", and has succeeded since" if role == "past" else ""

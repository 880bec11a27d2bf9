"""The runs and measurements of some datasets over a period, and over the weeks before it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import select

from lineal.analysis.facts import DatasetFacts
from lineal.analysis.incidents.calendar import HISTORY
from lineal.analysis.incidents.profiles import Profiles
from lineal.analysis.incidents.usual import Track
from lineal.analysis.lens import Lens
from lineal.model.observation import PASSING_STATES
from lineal.model.signals import Metric
from lineal.store import bulk
from lineal.store.tables import jobs, measurements, runs, scopes

Reading = tuple[float, float | None, int]
"""Time, value and run."""


class PastRun(NamedTuple):
    id: int
    state: str
    started_at: float
    ended_at: float
    code_id: int | None
    error: str | None
    failures: int | None

    @property
    def succeeded(self) -> bool:
        return self.state in ("success", "warning")


class History:
    """The datasets must be visible to the viewer. Hidden jobs and runs are left out here."""

    def __init__(self, lens: Lens, facts: Collection[DatasetFacts], since: float) -> None:
        self.lens, self.since, self.until = lens, since, lens.now
        self.writers = {fact.id: sorted(fact.writers - lens.rights.hidden_jobs) for fact in facts}
        self.checks = self._checks()
        """The tests and freshness checks of each dataset, as rows of `jobs`."""
        writing = {job_id for each in self.writers.values() for job_id in each}
        self.jobs = bulk.fetch_by_id(lens.connection, jobs, writing)
        self.runs = self._runs(writing, since - HISTORY)
        """Finished runs by job, oldest first. A check's are those of the period alone."""
        self.runs |= self._runs([job.id for each in self.checks.values() for job in each], since)

    def tracks(self, dataset_id: int) -> Iterator[Track]:
        """Rows and freshness."""
        rows = self._measurements.get(dataset_id, ())
        yield from track("rows_written", [(at, written, run) for _, at, run, written, _, _ in rows])
        yield from track("row_count", [(at, size, run) for _, at, run, _, size, _ in rows])
        yield from track("age", [(at, at - loaded, run) for _, at, run, _, _, loaded in rows if loaded])

    def profiles(self, dataset_id: int) -> Profiles:
        """Read for one dataset at a time, since they are by far the largest part of a history."""
        if not any(row[4] is not None for row in self._measurements.get(dataset_id, ())):
            return Profiles([])
        query = self._in_reach(select(measurements.c.at, measurements.c.profiles, measurements.c.run_id))
        query = query.where(measurements.c.dataset_id == dataset_id, measurements.c.profiles.is_not(None))
        return Profiles(self.lens.connection.execute(query).all())

    @cached_property
    def _measurements(self) -> dict[int, list[Any]]:
        taken = measurements.c
        signals = taken.rows_written, taken.row_count, taken.loaded_at
        query = self._in_reach(select(taken.dataset_id, taken.at, taken.run_id, *signals))
        query = query.where(signals[0].is_not(None) | signals[1].is_not(None) | signals[2].is_not(None))
        found = defaultdict(list)
        for row in self.lens.fetch(query, taken.dataset_id, self.writers):
            found[row[0]].append(row)
        return found

    def _in_reach(self, query: bulk.Query) -> bulk.Query:
        taken = measurements.c
        return query.where(taken.at.between(self.since - HISTORY, self.until)).order_by(
            taken.dataset_id, taken.at
        )

    def _checks(self) -> dict[int, list[Any]]:
        query = jobs.select().join(scopes, scopes.c.id == jobs.c.scope_id).order_by(jobs.c.name)
        query = query.where(scopes.c.environment == self.lens.environment)
        found = defaultdict(list)
        for job in self.lens.fetch(query, jobs.c.subject_id, self.writers):
            if job.id not in self.lens.rights.hidden_jobs:
                found[job.subject_id].append(job)
        return found

    def _runs(self, job_ids: Collection[int], start: float) -> dict[int, list[PastRun]]:
        ran = runs.c
        query = select(ran.job_id, ran.dag_id, ran.id, ran.state, ran.at, ran.ended_at)
        query = query.add_columns(ran.code_id, ran.error, ran.failures).order_by(ran.job_id, ran.at)
        query = query.where(ran.at.between(start, self.until), ran.state.not_in(PASSING_STATES))
        found: dict[int, list[PastRun]] = {job_id: [] for job_id in job_ids}
        for job_id, dag_id, key, state, at, ended_at, *rest in self.lens.fetch(query, ran.job_id, job_ids):
            if dag_id not in self.lens.rights.hidden_dags:
                found[job_id].append(PastRun(key, state, at, ended_at or at, *rest))
        return found


def track(metric: Metric, readings: list[Reading]) -> Iterator[Track]:
    """One track, unless nothing was measured."""
    if known := [reading for reading in readings if reading[1] is not None]:
        yield Track(metric, None, *zip(*known, strict=True))

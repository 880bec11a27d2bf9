"""Stores sightings and listings, and keeps each job's spans in step with them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection, func, select

from lineal.ingest.giving_way import give_way
from lineal.ingest.listings import ByScope, Listing, all_listings, latest_listings, record_listings
from lineal.ingest.scopes import StoredScope
from lineal.ingest.timeline import Sighting, Timeline
from lineal.store import bulk
from lineal.store.tables import jobs, readings, sightings, spans, timelines


class SpanKeeper:
    """Collects news of any number of jobs. `save` writes what changed."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._scope_of: dict[int, StoredScope] = {}
        self._new: dict[int, list[Sighting]] = defaultdict(list)
        self._listings: dict[StoredScope, list[Listing]] = defaultdict(list)
        self._to_replay: set[int] = set()
        self._retold: dict[int, bool] = {}
        """Whether the job's new story comes with fresh columns."""

    def add_listing(self, scope: StoredScope, at: float, members: Iterable[int]) -> None:
        """Note that the scope had exactly these jobs at that time."""
        self._listings[scope].append(Listing(at, frozenset(members)))

    def add_sighting(self, scope: StoredScope, job_id: int, sighting: Sighting) -> None:
        self._scope_of[job_id] = scope
        self._new[job_id].append(sighting)

    def allow_retelling(self, job_ids: Iterable[int], *, has_fresh_columns: bool) -> None:
        """A job has one story at each moment, as when dbt's artifacts come again with a newer catalog."""
        self._retold |= dict.fromkeys(job_ids, has_fresh_columns)

    def replay(self, scope: StoredScope, job_id: int) -> None:
        self._scope_of[job_id] = scope
        self._to_replay.add(job_id)

    def save(self) -> set[int]:
        """Return the claims whose spans began or moved."""
        connection = self._connection
        self._store_listings()
        folded, unchanged = self._continued()
        self._settle_retellings()
        rows = [(job_id, *sighting[:4]) for job_id, new in self._new.items() for sighting in new]
        bulk.upsert(connection, sightings, rows, newer="from_run")
        bulk.delete(connection, spans.c.job_id, folded.keys() - unchanged, spans.c.valid_to.is_(None))
        bulk.delete(connection, spans.c.job_id, self._to_replay)
        folded |= self._replayed()
        span_rows = [
            (claim, span.since, until, job, span.reading_id, self._scope_of[job].environment, span.basis)
            for job, timeline in folded.items()
            if job not in unchanged
            for claim, span, until in (*timeline.closed, *((*each, None) for each in timeline.open.items()))
        ]
        bulk.upsert(connection, spans, span_rows)
        bulk.upsert(connection, timelines, [(job, each.dump(), each.retired) for job, each in folded.items()])
        moved = {row[0] for row in span_rows}
        give_way(connection, moved)
        return moved

    def _store_listings(self) -> None:
        """The jobs that a listing may retire, or bring back, are replayed."""
        listed: ByScope = {scope.id: each for scope, each in self._listings.items()}
        record_listings(self._connection, listed)
        scope_with = {scope.id: scope for scope in self._listings}
        query = select(jobs.c.id, jobs.c.scope_id, timelines.c.retired, timelines.c.state)
        query = query.outerjoin(timelines, timelines.c.id == jobs.c.id)
        for job_id, scope_id, retired, state in bulk.fetch(self._connection, query, jobs.c.scope_id, listed):
            for at, members in listed[scope_id]:
                stays_retired = retired and job_id not in members and Timeline.load(state, retired).at <= at
                if (job_id not in members or retired) and not stays_retired:
                    self.replay(scope_with[scope_id], job_id)

    def _continued(self) -> tuple[dict[int, Timeline], set[int]]:
        """The timelines that can go on from where they stood, and those of them whose spans stay."""
        rows = bulk.fetch_by_id(self._connection, timelines, self._new)
        stored = {job_id: Timeline.load(row.state, row.retired) for job_id, row in rows.items()}
        for job_id, new in self._new.items():
            # Each would otherwise have the job's whole history folded again, to no effect.
            new[:] = sorted(
                (each for each in new if not (job_id in stored and stored[job_id].outranks(each))), key=_order
            )
        starts = {
            job: stored[job].at if job in stored else new[0].at for job, new in self._new.items() if new
        }
        self._to_replay |= self._absent_since(starts) | self._rewritten(stored)
        folded: dict[int, Timeline] = {}
        unchanged: set[int] = set()
        for job_id in starts.keys() - self._to_replay:
            timeline, new = stored.get(job_id) or Timeline(), self._new[job_id]
            before, was_active = dict(timeline.open), job_id in stored and not timeline.retired
            for sighting in [each for each in new if each.at > timeline.at]:
                timeline.see(sighting)
            folded[job_id] = timeline
            if timeline.open == before and not timeline.closed:
                unchanged.add(job_id)
                # Each partial dbt run mentions every other model, which is not worth a row.
                if was_active and all(each.evidence == "intended" for each in new):
                    new.clear()
                    del folded[job_id]
        return folded, unchanged

    def _absent_since(self, starts: dict[int, float]) -> set[int]:
        """The jobs without which their scope was listed, at or after their time."""
        scope_ids = {self._scope_of[job_id].id for job_id in starts}
        listed = latest_listings(self._connection, scope_ids, min(starts.values(), default=0))
        return {
            job_id
            for job_id, start in starts.items()
            if any(at >= start and job_id not in members for at, members in listed[self._scope_of[job_id].id])
        }

    def _rewritten(self, stored: dict[int, Timeline]) -> set[int]:
        """The jobs whose past a late sighting may change. A mapped task's tries overtake each other daily."""
        late = {
            job_id: behind
            for job_id, timeline in stored.items()
            if (behind := [each for each in self._new[job_id] if each.at <= timeline.at])
        }
        repeating = {
            job_id
            for job_id, behind in late.items()
            if job_id not in self._retold and all(map(stored[job_id].has_held, behind))
        }
        query = select(spans.c.job_id, func.max(spans.c.valid_to)).group_by(spans.c.job_id)
        for job_id, last_closed in bulk.fetch(self._connection, query, spans.c.job_id, repeating):
            if last_closed is not None and last_closed >= late[job_id][0].at:
                repeating.remove(job_id)
        return late.keys() - repeating

    def _settle_retellings(self) -> None:
        """The new story replaces the stored one, unless it is the same code with no better schemas."""
        query = select(sightings.c.job_id, sightings.c.at, sightings.c.reading_id, readings.c.code_id)
        query = query.join(readings, readings.c.id == sightings.c.reading_id)
        retold = [job_id for job_id in self._retold.keys() & self._to_replay if len(self._new[job_id]) == 1]
        for job_id, at, reading_id, code_id in bulk.fetch(
            self._connection, query, sightings.c.job_id, retold
        ):
            new = self._new[job_id]
            if not new or at != new[0].at or reading_id == new[0].reading_id:
                continue
            if code_id == new[0].code_id and not self._retold[job_id]:
                new.clear()
            else:
                stored = sightings.c.job_id == job_id, sightings.c.at == at
                self._connection.execute(sightings.delete().where(*stored))

    def _replayed(self) -> dict[int, Timeline]:
        connection = self._connection
        rows = bulk.fetch(connection, sightings.select(), sightings.c.job_id, self._to_replay)
        query = select(readings.c.id, readings.c.code_id, readings.c.slots)
        contents = {
            reading_id: (code_id, dict(json.loads(slots)))
            for reading_id, code_id, slots in bulk.fetch(
                connection, query, readings.c.id, {row.reading_id for row in rows}
            )
        }
        history: dict[int, list[Sighting]] = {job_id: [] for job_id in self._to_replay}
        for job_id, at, reading_id, evidence, from_run in rows:
            history[job_id].append(Sighting(at, reading_id, evidence, from_run, *contents[reading_id]))
        listed = all_listings(connection, {self._scope_of[job_id].id for job_id in history})
        return {
            job_id: _fold(job_id, seen, listed[self._scope_of[job_id].id]) for job_id, seen in history.items()
        }


def _fold(job_id: int, seen: Collection[Sighting], listed: list[Listing]) -> Timeline:
    timeline = Timeline()
    absences = [at for at, members in reversed(listed) if job_id not in members]

    def retire_before(at: float) -> None:
        while absences and absences[-1] < at:
            absence = absences.pop()
            if not timeline.retired:
                timeline.retire(absence)

    for sighting in sorted(seen, key=_order):
        retire_before(sighting.at)
        timeline.see(sighting)
    retire_before(float("inf"))
    if timeline.retired:
        # Listed again, it is back, though it has claimed nothing yet.
        timeline.retired = job_id not in listed[-1].members
    return timeline


def _order(sighting: Sighting) -> tuple[float, bool, int]:
    return sighting.at, sighting.evidence == "complete", sighting.reading_id

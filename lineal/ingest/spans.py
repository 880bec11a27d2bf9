"""Stores sightings and listings, and keeps each job's spans in step with them."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from sqlalchemy import Connection, select

from lineal.ingest.giving_way import give_way
from lineal.ingest.timeline import Sighting, Timeline
from lineal.store import bulk
from lineal.store.ids import id_of, to_json
from lineal.store.tables import jobs, listings, member_sets, readings, sightings, spans, timelines


class SpanKeeper:
    """Works on the jobs of one scope. `save` writes what changed."""

    def __init__(self, connection: Connection, scope_id: int, environment: str) -> None:
        self._connection = connection
        self._scope_id = scope_id
        self._environment = environment
        self._new: dict[int, list[Sighting]] = defaultdict(list)
        self._to_replay: set[int] = set()
        self._retells = self._has_fresh_columns = False

    def add_listing(self, at: float, members: Collection[int]) -> None:
        """Note that the scope had exactly these jobs at that time."""
        member_ids = sorted(members)
        member_set = id_of(*member_ids)
        bulk.insert_new(self._connection, member_sets, [(member_set, to_json(member_ids))])
        bulk.insert_new(self._connection, listings, [(self._scope_id, at, member_set)])
        query = (
            select(jobs.c.id, timelines.c.retired, timelines.c.state)
            .outerjoin(timelines, timelines.c.id == jobs.c.id)
            .where(jobs.c.scope_id == self._scope_id)
        )
        listed = set(members)
        for job_id, retired, state in self._connection.execute(query):
            stays_retired = retired and job_id not in listed and Timeline.load(state, retired).at <= at
            if (job_id not in listed or retired) and not stays_retired:
                self._to_replay.add(job_id)

    def add_sighting(self, job_id: int, sighting: Sighting) -> None:
        self._new[job_id].append(sighting)

    def allow_retelling(self, *, has_fresh_columns: bool) -> None:
        """A job has one story at each moment, as when dbt's artifacts come again with a newer catalog."""
        self._retells, self._has_fresh_columns = True, has_fresh_columns

    def replay(self, job_id: int) -> None:
        self._to_replay.add(job_id)

    def save(self) -> set[int]:
        """Return the claims whose spans began or moved."""
        connection = self._connection
        stored = bulk.fetch_by_id(connection, timelines, self._new)
        folded: dict[int, Timeline] = {}
        unchanged: set[int] = set()
        for job_id, new in self._new.items():
            row = stored.get(job_id)
            timeline = Timeline.load(row.state, row.retired) if row else Timeline()
            # Each would otherwise have the job's whole history folded again, to no effect.
            new[:] = sorted((each for each in new if not timeline.outranks(each)), key=_order)
            if not new:
                continue
            if new[0].at <= timeline.at or self._absences(job_id, after=timeline.at if row else new[0].at):
                self._to_replay.add(job_id)
            elif job_id not in self._to_replay:
                before = dict(timeline.open)
                for sighting in new:
                    timeline.see(sighting)
                folded[job_id] = timeline
                if timeline.open == before and not timeline.closed:
                    unchanged.add(job_id)
                    # Each partial dbt run mentions every other model, which is not worth a row.
                    if row and not row.retired and all(each.evidence == "intended" for each in new):
                        new.clear()
                        del folded[job_id]
        if self._retells:
            self._settle_retellings()
        self._store_sightings()
        bulk.delete(connection, spans.c.job_id, folded.keys() - unchanged, spans.c.valid_to.is_(None))
        bulk.delete(connection, spans.c.job_id, self._to_replay)
        folded |= self._replayed()
        rows = [
            (claim_id, span.since, until, job_id, span.reading_id, self._environment, span.basis)
            for job_id, timeline in folded.items()
            if job_id not in unchanged
            for claim_id, span, until in (
                *timeline.closed,
                *((*each, None) for each in timeline.open.items()),
            )
        ]
        bulk.upsert(connection, spans, rows)
        bulk.upsert(connection, timelines, [(job, each.dump(), each.retired) for job, each in folded.items()])
        moved = {row[0] for row in rows}
        give_way(connection, moved)
        return moved

    def _settle_retellings(self) -> None:
        """The new story replaces the stored one, unless it is the same code with no better schemas."""
        query = select(sightings.c.job_id, sightings.c.at, sightings.c.reading_id, readings.c.code_id)
        query = query.join(readings, readings.c.id == sightings.c.reading_id)
        moments = {job_id: new[0].at for job_id, new in self._new.items() if len(new) == 1}
        rows = bulk.fetch(self._connection, query, sightings.c.job_id, moments.keys() & self._to_replay)
        for job_id, at, reading_id, code_id in rows:
            new = self._new[job_id]
            if not new or at != new[0].at or reading_id == new[0].reading_id:
                continue
            if code_id == new[0].code_id and not self._has_fresh_columns:
                new.clear()
            else:
                stored = sightings.c.job_id == job_id, sightings.c.at == at
                self._connection.execute(sightings.delete().where(*stored))

    def _store_sightings(self) -> None:
        rows = [(job_id, *sighting[:4]) for job_id, new in self._new.items() for sighting in new]
        bulk.upsert(self._connection, sightings, rows, newer="from_run")

    def _replayed(self) -> dict[int, Timeline]:
        rows = bulk.fetch(self._connection, sightings.select(), sightings.c.job_id, self._to_replay)
        query = select(readings.c.id, readings.c.code_id, readings.c.slots)
        contents = {
            reading_id: (code_id, dict(json.loads(slots)))
            for reading_id, code_id, slots in bulk.fetch(
                self._connection, query, readings.c.id, {row.reading_id for row in rows}
            )
        }
        history: dict[int, list[Sighting]] = {job_id: [] for job_id in self._to_replay}
        for job_id, at, reading_id, evidence, from_run in rows:
            history[job_id].append(Sighting(at, reading_id, evidence, from_run, *contents[reading_id]))
        return {job_id: self._fold(job_id, sorted(seen, key=_order)) for job_id, seen in history.items()}

    def _fold(self, job_id: int, seen: list[Sighting]) -> Timeline:
        timeline = Timeline()
        absences = self._absences(job_id, after=timeline.at)[::-1]

        def retire_before(at: float) -> None:
            while absences and absences[-1] < at:
                absence = absences.pop()
                if not timeline.retired:
                    timeline.retire(absence)

        for sighting in seen:
            retire_before(sighting.at)
            timeline.see(sighting)
        retire_before(float("inf"))
        if timeline.retired:
            # Listed again, it is back, though it has claimed nothing yet.
            latest = max(self._listed_at, key=lambda member_set: max(self._listed_at[member_set]))
            timeline.retired = job_id not in self._member_sets[latest]
        return timeline

    def _absences(self, job_id: int, after: float) -> list[float]:
        """The times, from `after` on, at which the scope was listed without the job."""
        lacking = [member_set for member_set, members in self._member_sets.items() if job_id not in members]
        if not lacking:
            return []
        return sorted(at for member_set in lacking for at in self._listed_at[member_set] if at >= after)

    @cached_property
    def _member_sets(self) -> dict[int, set[int]]:
        used = select(listings.c.member_set_id).where(listings.c.scope_id == self._scope_id)
        rows = self._connection.execute(member_sets.select().where(member_sets.c.id.in_(used)))
        return {row.id: set(json.loads(row.job_ids)) for row in rows}

    @cached_property
    def _listed_at(self) -> dict[int, list[float]]:
        times: dict[int, list[float]] = defaultdict(list)
        for row in self._connection.execute(listings.select().where(listings.c.scope_id == self._scope_id)):
            times[row.member_set_id].append(row.at)
        return times


def _order(sighting: Sighting) -> tuple[float, bool, int]:
    return sighting.at, sighting.evidence == "complete", sighting.reading_id

"""Names what the tags reached, as far as the viewer may see it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from operator import attrgetter

from sqlalchemy import select

from lineal.analysis.facts import RESTRICTED, DatasetFacts, describe
from lineal.analysis.finding import require_history
from lineal.analysis.hidden_jobs import TOUCHES
from lineal.analysis.lens import Lens, moment
from lineal.analysis.notes import KnownColumn, known_columns
from lineal.analysis.owners import Ownership
from lineal.analysis.privacy.stops import Mark
from lineal.analysis.privacy.suggestions import looks_like, suggest
from lineal.analysis.privacy.tags import covers, is_personal
from lineal.analysis.privacy.tracking import Tracked, track
from lineal.analysis.readers import TEST_KINDS
from lineal.analysis.walk import Place
from lineal.errors import NotFoundError
from lineal.garbage import collector_paused
from lineal.model import privacy
from lineal.store.ids import public_id
from lineal.store.tables import columns, descriptions, jobs, schema_versions

_DESCRIBED_AT_ONCE = 500
_DOUBT = attrgetter("possible", "masked")
_STORED = ("table", "view")


@collector_paused()
def privacy_report(
    lens: Lens, place: Place | None = None, tags: Sequence[str] = (), *, by_tag: bool = False
) -> privacy.PrivacyReport:
    """All personal data, or what one dataset or column holds. With `tags`, those are followed instead.

    With `by_tag`, a place has an entry for each of its tags, with that tag's own path and masking.
    """
    require_history(lens)
    wanted = (lambda tag: any(covers(each, tag) for each in tags)) if tags else is_personal
    tracked = track(lens, wanted, [place.dataset_id] if place else None)
    flow = tracked.flow
    if tags and not place and not flow.came_from:
        _refuse_typos(tags, tracked.tagged.other_tags)

    def is_asked(key: int, dataset_id: int) -> bool:
        return place is None or place.id in (key, dataset_id) or key == place.dataset_id

    settled = {mark.id for mark in (*flow.came_from, *flow.stopped) if not mark.possible}
    suggested = [] if tags else suggest(lens, settled, place.dataset_id if place else None)
    report = Report(lens, tracked, suggested)
    places = [each for each in tracked.by_place().values() if is_asked(*each[0][:2])]
    readings = [[each for each in flow.readings if is_asked(*each[1][:2])]]
    if by_tag:
        places = [[mark for mark in marks if mark.tag == tag] for marks in places for tag in _tags(marks)]
        read_tags = _tags([mark for _, mark in readings[0]])
        readings = [[each for each in readings[0] if each[1].tag == tag] for tag in read_tags]
    return privacy.PrivacyReport(
        environment=lens.environment,
        at=moment(lens.now),
        made_at=datetime.now(UTC),
        is_past=lens.as_of is not None,
        exposures=report.exposures(places),
        readings=[reading for each in readings for reading in report.readings(each)],
        declassified=report.declassified(mark for mark in flow.stopped if is_asked(*mark[:2])),
        suggestions=report.suggestions(column for column in suggested if is_asked(*column[:2])),
        other_tags=sorted(tracked.tagged.other_tags),
    )


def _refuse_typos(asked: Sequence[str], known: Collection[str]) -> None:
    """An empty report for a mistyped tag would read as an all-clear."""
    for tag in asked:
        if near := get_close_matches(tag, known):
            raise NotFoundError(f"Nothing is tagged {tag!r}. Did you mean: {', '.join(near)}?")


def holdings(lens: Lens, dataset_ids: Collection[int]) -> list[privacy.Holding]:
    """Which of these datasets hold personal data."""
    visible = _seen(lens, dataset_ids)
    held = defaultdict(list)
    for mark in track(lens, towards=visible).flow.came_from:
        held[mark.dataset_id].append(mark)
    return [
        privacy.Holding(
            dataset_id=public_id(key),
            tags=_tags(marks),
            column_ids=sorted({public_id(mark.id) for mark in marks if mark.id != key}),
            masked=all(mark.masked for mark in marks),
            possible=all(mark.possible for mark in marks),
        )
        for key, marks in sorted(held.items())
        if key in visible
    ]


class Report:
    def __init__(self, lens: Lens, tracked: Tracked, more: Collection[KnownColumn] = ()) -> None:
        self._tracked = tracked
        flow = self._flow = tracked.flow
        places = {mark.id: mark.dataset_id for mark in (*flow.came_from, *flow.stopped)}
        places |= {column.id: column.dataset_id for column in more}
        self.visible = _seen(lens, places.values())
        self.facts = _briefly_described(lens, list(set(places.values())))
        self._ownership = Ownership(lens)
        self.owners = self._ownership.of_datasets([self.facts[key] for key in self.visible])
        self.columns = tracked.tagged.names | {column.id: column.name for column in more}
        unnamed = places.keys() - self.columns.keys()
        self.columns |= {key: name for key, _, name in known_columns(lens, columns.c.id, unnamed)}
        self.names = {key: self._name(key, dataset_id) for key, dataset_id in places.items()}
        self._paths: dict[Mark, list[str]] = {}
        for mark, before in flow.came_from.items():
            self._paths[mark] = [*self._paths[before], self.names[before.id]] if before else []
        job_ids = {job_id for job_id, _ in flow.readings}.union(*flow.arrivals.values())
        job_ids.update(*(fact.writers for fact in self.facts.values()))
        query = select(jobs.c.id, jobs.c.name).where(jobs.c.kind.not_in(TEST_KINDS))
        self._jobs: dict[int, str] = dict(lens.fetch(query, jobs.c.id, job_ids - lens.rights.hidden_jobs))

    def exposures(self, places: Iterable[list[Mark]]) -> list[privacy.Exposure]:
        found = (self._exposure(marks) for marks in places if marks[0].dataset_id in self.visible)
        return sorted(found, key=lambda each: (each.dataset_name, each.column, each.id))

    def readings(self, readings: Collection[tuple[int, Mark]]) -> list[privacy.Reading]:
        grouped = defaultdict(list)
        for job_id, mark in readings:
            if job_id in self._jobs:
                grouped[job_id, mark.id].append(mark)
        owners = self._ownership.of_jobs({job_id for job_id, _ in grouped})
        found = (
            privacy.Reading(
                job=self._jobs[job_id],
                column=self.names[key],
                tags=_tags(marks),
                masked=all(mark.masked for mark in marks),
                possible=all(mark.possible for mark in marks),
                owners=owners[job_id],
            )
            for (job_id, key), marks in grouped.items()
        )
        return sorted(found, key=lambda each: (each.job, each.column))

    def declassified(self, stopped: Iterable[Mark]) -> list[privacy.Declassification]:
        grouped = defaultdict(list)
        for mark in stopped:
            if mark.dataset_id in self.visible and (rule := self._tracked.stops.rule_for(mark)):
                grouped[mark.id, mark.dataset_id, rule.reason, rule.by].append(mark)
        found = (
            privacy.Declassification(
                column=self.names[key],
                id=public_id(key),
                dataset_id=public_id(dataset_id),
                tags=_tags(marks),
                reason=reason,
                by=by,
            )
            for (key, dataset_id, reason, by), marks in grouped.items()
        )
        return sorted(found, key=lambda each: (each.column, each.tags))

    def suggestions(self, suggested: Iterable[KnownColumn]) -> list[privacy.Suggestion]:
        found = (
            privacy.Suggestion(
                column=self.names[key],
                id=public_id(key),
                dataset_id=public_id(dataset_id),
                tag=kind[0],
                looks_like=kind[1],
            )
            for key, dataset_id, name in suggested
            if dataset_id in self.visible and (kind := looks_like(name))
        )
        return sorted(found, key=lambda each: each.column)

    def _name(self, key: int, dataset_id: int) -> str:
        name = self.facts[dataset_id].name
        if dataset_id not in self.visible:
            return RESTRICTED
        return name if key == dataset_id else f"{name}.{self.columns[key]}"

    def _exposure(self, marks: list[Mark]) -> privacy.Exposure:
        flow = self._flow
        # The path is that of the most certain and least hidden way here.
        main = min(marks, key=_DOUBT)
        fact, before = self.facts[main.dataset_id], flow.came_from[main]
        stage: privacy.Stage = "enters"
        if before:
            is_inside = fact.type in _STORED and fact.instance == self.facts[before.dataset_id].instance
            stage = "lives" if is_inside else "leaves"
        job_ids = {job_id for mark in marks for job_id in flow.arrivals.get(mark, ())} or fact.writers
        return privacy.Exposure(
            column=self.names[main.id],
            tags=_tags(marks),
            via=self._paths[main],
            masked=all(mark.masked for mark in marks),
            possible=main.possible,
            reason=self._gap(main),
            stage=stage,
            id=public_id(main.id),
            column_name=self.columns.get(main.id),
            dataset_id=public_id(fact.id),
            dataset_name=fact.name,
            dataset_type=fact.type,
            jobs=sorted(self._jobs[job_id] for job_id in job_ids if job_id in self._jobs),
            owners=self.owners[fact.id],
        )

    def _gap(self, mark: Mark) -> str | None:
        if not mark.possible:
            return None
        job_id, reason = self._flow.gaps[mark]
        # A reason may name the tables that its job reads.
        return f"{self._jobs[job_id]}: {reason}" if job_id in self._jobs else RESTRICTED


def _seen(lens: Lens, dataset_ids: Collection[int]) -> set[int]:
    """Those that are present. Tags have no history, so a past report needs another sign of a dataset."""
    present = lens.present(set(dataset_ids))
    if lens.as_of is None:
        return present
    versions, notes = schema_versions.c, descriptions.c
    signs = [
        (versions.dataset_id, select(versions.dataset_id).where(versions.since <= lens.as_of)),
        (notes.dataset_id, select(notes.dataset_id).where(notes.at <= lens.as_of)),
        *((key, query.with_only_columns(key).where(lens.holds)) for key, query in TOUCHES),
    ]
    seen: set[int] = set()
    for key, query in signs:
        seen.update(row[0] for row in lens.fetch(query.distinct(), key, present - seen))
    return seen


def _briefly_described(lens: Lens, dataset_ids: list[int]) -> dict[int, DatasetFacts]:
    """Without their columns' notes, which would take most of a large report's memory."""
    facts = {}
    for start in range(0, len(dataset_ids), _DESCRIBED_AT_ONCE):
        for key, fact in describe(lens, dataset_ids[start : start + _DESCRIBED_AT_ONCE]).items():
            fact.description.pop("columns", None)
            facts[key] = fact
    return facts


def _tags(marks: list[Mark]) -> list[str]:
    return sorted({mark.tag for mark in marks})

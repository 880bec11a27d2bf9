"""Carries tags downstream, level by level, along the edges on which values move."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.analysis.notes import known_columns
from lineal.analysis.privacy.stops import Mark, Stops
from lineal.analysis.readers import TEST_KINDS
from lineal.model import identity
from lineal.model.flows import UNLINKED
from lineal.model.reasons import NO_COLUMN_LINEAGE, SETTLED_REASONS
from lineal.model.subtypes import COUNT, MASKING
from lineal.store.ids import NOTHING
from lineal.store.tables import (
    claim_columns,
    claims,
    column_edges,
    columns,
    dataset_edges,
    datasets,
    jobs,
    spans,
)


class Step(NamedTuple):
    """One way in which the values of a column, or of any column of a dataset, move on."""

    id: int
    """A column, a whole dataset, or NOTHING where the job only reads."""
    dataset_id: int
    job_id: int
    subtype: str = ""
    gap: str | None = None


class Steps:
    """The steps that leave each place. They are fetched in bulk, and each only once."""

    def __init__(self, lens: Lens, within: Collection[int] | None = None) -> None:
        self._lens = lens
        self._within = within
        self._of_column: dict[int, list[Step]] = {}
        self._of_dataset: dict[int, list[Step]] = {}
        self.columns_of: dict[int, list[int]] = {}
        """For each dataset that was reached as a whole."""

    def load(self, places: Collection[tuple[int, int]]) -> None:
        whole = {key for key, dataset_id in places if key == dataset_id}.difference(self.columns_of)
        self.columns_of |= {dataset_id: [] for dataset_id in whole}
        wanted = {key for key, dataset_id in places if key != dataset_id}
        for column in known_columns(self._lens, columns.c.dataset_id, whole):
            self.columns_of[column.dataset_id].append(column.id)
            wanted.add(column.id)
        self._load_columns(wanted.difference(self._of_column))
        self._load_datasets({dataset_id for _, dataset_id in places}.difference(self._of_dataset))

    def of_column(self, column_id: int) -> list[Step]:
        return self._of_column[column_id]

    def of_dataset(self, dataset_id: int) -> list[Step]:
        """Where column lineage does not tell what moves."""
        return self._of_dataset[dataset_id]

    def _load_columns(self, wanted: set[int]) -> None:
        self._of_column |= {key: [] for key in wanted}
        edges = column_edges.c
        query = select(edges.source_id, edges.target_id, claims.c.output_id, spans.c.job_id, edges.subtype)
        query = self._lens.held(query.join(claims, claims.c.id == edges.claim_id), edges.claim_id)
        query = query.where(edges.relation == "direct", edges.subtype != COUNT)
        for source, target, output, job_id, subtype in self._lens.fetch(query, edges.source_id, wanted):
            if target != source and (self._within is None or output in self._within or not output):
                self._of_column[source].append(Step(target, output, job_id, subtype))

    def _load_datasets(self, wanted: set[int]) -> None:
        self._of_dataset |= {key: [] for key in wanted}
        edges = dataset_edges.c
        query = select(
            *(edges.source_id, edges.target_id, edges.claim_id, spans.c.job_id, jobs.c.kind, claims.c.gap),
            datasets.c.instance,
        ).join(claims, claims.c.id == edges.claim_id)
        query = self._lens.held(query, edges.claim_id).join(jobs, jobs.c.id == spans.c.job_id)
        query = query.outerjoin(datasets, datasets.c.id == edges.target_id)
        query = query.where(edges.opaque, edges.source_id != edges.target_id, jobs.c.kind.not_in(TEST_KINDS))
        rows = self._lens.fetch(query, edges.source_id, wanted)
        rows = [row for row in rows if self._within is None or row[1] in self._within or not row[1]]
        doubted = self._doubted_columns({row.claim_id for row in rows if not row.gap})
        for source, target, claim_id, job_id, kind, gap, instance in rows:
            if gap or claim_id not in doubted:
                # A dashboard that names a table reads all of it, which is no gap.
                names_tables = (
                    kind == "exposure" or gap in (None, NO_COLUMN_LINEAGE) or gap.startswith(UNLINKED)
                )
                is_whole = names_tables and instance == identity.ASSETS and kind != "task"
                reason = None if is_whole else gap or NO_COLUMN_LINEAGE
                self._of_dataset[source].append(Step(target, target, job_id, gap=reason))
            else:
                steps = (Step(key, target, job_id, gap=reason) for key, reason in doubted[claim_id])
                self._of_dataset[source] += steps

    def _doubted_columns(self, claim_ids: set[int]) -> dict[int, list[tuple[int, str]]]:
        """For each of the claims that lists its columns, those whose sources are not all known."""
        own = claim_columns.c
        doubted: dict[int, list[tuple[int, str]]] = {}
        query = select(own.claim_id, own.column_id, own.reason)
        for claim_id, key, reason in self._lens.fetch(query, own.claim_id, claim_ids):
            doubted.setdefault(claim_id, []).extend([] if reason in SETTLED_REASONS else [(key, reason)])
        return doubted


class Flow:
    def __init__(self, steps: Steps, stops: Stops) -> None:
        self._steps = steps
        self._stops = stops
        self.came_from: dict[Mark, Mark | None] = {}
        """The shortest way to each mark, in the order of arrival."""
        self.gaps: dict[Mark, tuple[int, str]] = {}
        """The job and the reason of the first gap on that way."""
        self.arrivals: dict[Mark, set[int]] = defaultdict(set)
        """The jobs that bring each mark. One that is only tagged has none."""
        self.readings: set[tuple[int, Mark]] = set()
        """Jobs that select a mark, and write nothing."""
        self.stopped: set[Mark] = set()

    def run(self, starts: Iterable[Mark]) -> "Flow":
        level = self._admit(dict.fromkeys(sorted(starts)))
        while level:
            self._steps.load({mark[:2] for mark in level})
            reached: dict[Mark, Mark | None] = {}
            crossed: set[tuple[int, str, bool, bool]] = set()
            for mark in level:
                self._follow(mark, self._own_steps(mark), reached)
                # One column of each kind speaks for its dataset.
                if mark[1:] not in crossed:
                    crossed.add(mark[1:])
                    self._follow(mark, self._steps.of_dataset(mark.dataset_id), reached)
            level = self._admit(reached)
        return self

    def _own_steps(self, mark: Mark) -> list[Step]:
        if mark.id != mark.dataset_id:
            return self._steps.of_column(mark.id)
        inner = [Mark(key, *mark[1:]) for key in self._steps.columns_of[mark.id]]
        stopped = self._stops.among(inner)
        return [step for each in inner if each not in stopped for step in self._steps.of_column(each.id)]

    def _follow(self, mark: Mark, steps: list[Step], reached: dict[Mark, Mark | None]) -> None:
        _, _, tag, masked, possible = mark
        for key, dataset_id, job_id, subtype, gap in steps:
            hidden, doubted = masked or subtype in MASKING, possible or gap is not None
            if key == NOTHING:
                self.readings.add((job_id, mark._replace(masked=hidden, possible=doubted)))
                continue
            arrived = Mark(key, dataset_id, tag, hidden, doubted)
            self.arrivals[arrived].add(job_id)
            if arrived not in self.came_from and arrived not in reached:
                reached[arrived] = mark
                if doubted:
                    self.gaps[arrived] = self.gaps[mark] if possible else (job_id, gap or "")

    def _admit(self, reached: dict[Mark, Mark | None]) -> list[Mark]:
        stopped = self._stops.among(reached)
        self.stopped |= stopped
        admitted = {mark: via for mark, via in reached.items() if mark not in stopped}
        self.came_from |= admitted
        return sorted(admitted)

"""Personal data that the head takes to a place where the base did not have it, or had it only masked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection, select

from lineal.analysis.declarations import declared
from lineal.analysis.diff.changes import Change
from lineal.analysis.diff.comparison import Comparison
from lineal.analysis.diff.excerpt import Excerpt, stored_dataset
from lineal.analysis.diff.production import Production
from lineal.analysis.diff.rehearsal import AFTER_ALL_ELSE, scratch_store, write_jobs
from lineal.analysis.diff.sides import Job, Side
from lineal.analysis.privacy.report import Report
from lineal.analysis.privacy.stops import Mark
from lineal.analysis.privacy.tags import find_tagged, is_personal
from lineal.analysis.privacy.tracking import track
from lineal.ingest.claim import TableRows
from lineal.ingest.literals import Mask
from lineal.ingest.names import Dataset
from lineal.ingest.reading import read_lineage
from lineal.ingest.statement_claims import ColumnsOf
from lineal.model.observation import Description
from lineal.model.privacy import Exposure
from lineal.store import bulk, tables
from lineal.store.ids import NOTHING, column_id, to_json
from lineal.store.tables import claims, dataset_edges, datasets

_BASE_TIME = AFTER_ALL_ELSE - 1


class NewExposure:
    """Puts both sides into one throwaway store, the head a moment after the base, and tracks tags twice.

    The tags of both sides and of production hold at both moments, so removing one hides nothing.
    """

    def __init__(
        self, production: Production, base: Side, head: Side, comparison: Comparison, superseded: set[int]
    ) -> None:
        self._production, self._base, self._head, self._comparison = production, base, head, comparison
        self._id = production.job_id
        self._excerpt = Excerpt(production.lens, superseded)

    def find(self, changes: list[Change]) -> list[Exposure]:
        moved = self._comparison.old_tables
        changed = {change.dataset for change in changes if change.kind != "removed"}.union(moved)
        if not self._has_tags(self._upstream(changed)):
            return []
        reached = self._downstream(changed)
        asked = {dataset.id for dataset in reached}
        with scratch_store() as scratch:
            self._fill(scratch, self._upstream(reached), reached)
            lens = replace(self._production.lens, connection=scratch, as_of=None)
            before = {
                (mark.id, *mark[2:]) for mark in track(lens.at(_BASE_TIME), towards=asked).flow.came_from
            }
            after = track(lens, towards=asked)
            report = Report(lens, after)
            old_tables = {new.id: old.id for new, old in moved.items()}
            old_names = {
                each.column: each.before for each in changes if each.kind == "renamed" and each.column
            }
            new = defaultdict(list)
            for mark in after.flow.came_from:
                # A rename makes no new place, also where a star hands it on.
                table, name = old_tables.get(mark.dataset_id, mark.dataset_id), report.columns.get(mark.id)
                was = [column_id(table, each) for each in (name, old_names.get(name or "")) if each] or [
                    table
                ]
                if mark.dataset_id in asked and not any(_had(before, key, mark) for key in was):
                    new[mark.id].append(mark)
            return report.exposures(new.values())

    def _upstream(self, level: set[Dataset]) -> set[Dataset]:
        lens, found = self._production.lens, set(level)
        query = datasets.select().join(dataset_edges, dataset_edges.c.source_id == datasets.c.id)
        query = lens.held(query, dataset_edges.c.claim_id)
        while level:
            rows = lens.fetch(query, dataset_edges.c.target_id, [each.id for each in level])
            jobs = [*_writers(self._base, level), *_writers(self._head, level)]
            inputs = (
                job.declared_inputs if job.names_its_outputs and job.declared_inputs else job.inputs
                for job in jobs
            )
            level = set(map(stored_dataset, rows)).union(*inputs) - found
            found |= level
        return found

    def _downstream(self, level: set[Dataset]) -> set[Dataset]:
        found = set(level)
        while level:
            outputs = (job.outputs for dataset in level for job in self._head.readers(dataset))
            level = self._excerpt.outputs_of_readers([each.id for each in level]).union(*outputs) - found
            found |= level
        return found

    def _has_tags(self, among: set[Dataset]) -> bool:
        for _, description in self._descriptions(among):
            tags = [*description.tags, *(tag for note in description.columns for tag in note.tags)]
            if any(is_personal(tag.lower()) for tag in tags):
                return True
        lens = self._production.lens
        # A declared pattern may match a table that production does not have yet.
        is_declared = any(
            is_personal(tag.lower()) for each in declared(lens).annotations for tag in each.tags
        )
        return is_declared or bool(find_tagged(lens, is_personal, [each.id for each in among]).places)

    def _descriptions(self, among: set[Dataset]) -> list[tuple[Dataset, Description]]:
        return [
            (dataset, report.description)
            for side in (self._head, self._base)
            for dataset in among
            for _, report in side.reports.get(dataset, ())
            if report.description
        ]

    def _fill(self, scratch: Connection, involved: set[Dataset], reached: set[Dataset]) -> None:
        ids, comparison = [dataset.id for dataset in involved], self._comparison
        old_jobs, jobs = _writers(self._base, reached), _writers(self._head, involved)
        self._excerpt.outputs_of_readers(ids)
        self._excerpt.column_uses()
        self._excerpt.copy_to(scratch, ids, set(map(self._id, (*old_jobs, *jobs))))
        copied = scratch.scalars(select(claims.c.id)).all()
        rows: TableRows = defaultdict(list)
        for key, values in (
            (tables.claim_columns.c.claim_id, copied),
            (tables.schema_versions.c.dataset_id, ids),
        ):
            rows[key.table.name] += map(tuple, self._production.lens.fetch(key.table.select(), key, values))
        write_jobs(scratch, self._production, self._base, old_jobs)
        write_jobs(scratch, self._production, self._head, jobs)
        for job in old_jobs:
            self._add(rows, job, comparison.base_columns, _BASE_TIME, AFTER_ALL_ELSE)
        for job in jobs:
            since = _BASE_TIME if reached.isdisjoint(job.outputs) else AFTER_ALL_ELSE
            self._add(rows, job, comparison.head_columns, since, None)
        rows["datasets"] += [dataset.row() for dataset in involved]
        for name, values in rows.items():
            bulk.insert_new(scratch, tables.metadata.tables[name], values)
        self._describe(scratch, involved)

    def _add(
        self, rows: TableRows, job: Job, columns_of: ColumnsOf, since: float, until: float | None
    ) -> None:
        own = read_lineage(
            self._id(job), NOTHING, job.lineage, columns_of, Mask(self._production.mask_key)
        ).rows
        for name in own.keys() - {"readings"}:
            rows[name] += own[name]
        span = since, until, self._id(job), NOTHING, self._production.lens.environment, "code"
        rows["spans"] += [(claim[0], *span) for claim in own.get("claims", ())]

    def _describe(self, scratch: Connection, involved: set[Dataset]) -> None:
        """Each description of a dataset gets a scope of its own, so that none replaces another."""
        counts: Counter[Dataset] = Counter()
        rows = []
        for dataset, description in self._descriptions(involved):
            counts[dataset] += 1
            rows.append((dataset.id, -counts[dataset], AFTER_ALL_ELSE, to_json(description)))
        shared = {"name": "", "source": "", "orchestrated": False, "described_at": 0}
        scopes = (
            {"id": key, "environment": self._production.lens.environment, **shared}
            for key in {row[1] for row in rows}
        )
        bulk.insert_new(scratch, tables.scopes, bulk.in_column_order(tables.scopes, scopes))
        bulk.insert_new(scratch, tables.descriptions, rows)


def _writers(side: Side, written: Iterable[Dataset]) -> list[Job]:
    return list(dict.fromkeys(job for dataset in written for job in side.writers(dataset)))


def _had(before: Collection[tuple[object, ...]], key: int, mark: Mark) -> bool:
    """Whether the place held the tag before, at least as plainly and as certainly."""
    return any(
        (key, mark.tag, masked, possible) in before
        for masked in {False, mark.masked}
        for possible in {False, mark.possible}
    )

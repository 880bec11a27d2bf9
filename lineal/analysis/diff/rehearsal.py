"""Tries changes on a throwaway store: the head's jobs that they reach, and production's beyond those."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection

from lineal.analysis.diff.changes import Change, Harm, name_of
from lineal.analysis.diff.comparison import Comparison
from lineal.analysis.diff.excerpt import Excerpt
from lineal.analysis.diff.production import Production
from lineal.analysis.diff.sides import Job, Side, words_in, words_of
from lineal.analysis.lens import Lens
from lineal.ingest.claim import Claim, TableRows
from lineal.ingest.jobs import record_jobs
from lineal.ingest.literals import Mask
from lineal.ingest.names import Dataset, column_row
from lineal.ingest.reading import read_lineage
from lineal.model import identity
from lineal.model.observation import Lineage, Observation
from lineal.settings import Settings
from lineal.store import bulk, tables
from lineal.store.database import Store
from lineal.store.ids import NOTHING, column_id, to_json

AFTER_ALL_ELSE = 1e11


class Rehearsal:
    """The head's code on the base's columns: a mended reader no longer names what is dropped, others do."""

    def __init__(
        self, production: Production, head: Side, comparison: Comparison, superseded: set[int]
    ) -> None:
        self._production = production
        self._head = head
        self._comparison = comparison
        self._id = production.job_id
        self._excerpt = Excerpt(production.lens, superseded)
        self._datasets: dict[int, Dataset] = {}
        self._jobs: dict[Job, set[Dataset]] = {}
        """The head's jobs that were reached, and by which datasets."""
        self._resolved: dict[Job, TableRows] = {}
        self._new_names: set[str] = set()

    @contextmanager
    def lens(self, changes: list[Change]) -> Iterator[Lens]:
        self._new_names = {
            each.column for each in changes if each.column and each.kind in ("added", "renamed")
        }
        self._reach({change.dataset for change in changes})
        self._resolve_where_columns_matter(changes)
        with scratch_store() as scratch:
            self._excerpt.copy_to(scratch, self._datasets.keys(), set(map(self._id, self._described_jobs())))
            self._write_head(scratch, changes)
            named = [column_row(each.dataset.id, each.old_column) for each in changes if each.old_column]
            bulk.insert_new(scratch, tables.columns, named)
            yield replace(self._production.lens, connection=scratch, as_of=None)

    def _reach(self, frontier: set[Dataset]) -> None:
        while frontier:
            self._datasets |= {dataset.id: dataset for dataset in frontier}
            outputs = self._excerpt.outputs_of_readers([dataset.id for dataset in frontier])
            for dataset in sorted(frontier):
                for job in self._head.readers(dataset):
                    self._jobs.setdefault(job, set()).add(dataset)
                    outputs.update(job.outputs)
            frontier = {dataset for dataset in outputs if dataset.id not in self._datasets}

    def _resolve_where_columns_matter(self, changes: list[Change]) -> None:
        """Beyond the columns that a change touches, rows and failures spread by whole tables."""
        uses = self._excerpt.column_uses()
        waiting = [
            (column_id(change.dataset.id, name), change.dataset.id, change.kind == "added")
            for change in changes
            if change.old_column
            for name in self._names_for(change)
        ]
        harms = (harm for change in changes for harm in change.harms if harm.kind == "values")
        waiting += [(column_id(each.output.id, each.column), each.output.id, False) for each in harms]
        seen, opened = set(waiting), set()
        while waiting:
            source, dataset_id, by_star_only = waiting.pop()
            if dataset_id not in opened and dataset_id in self._datasets:
                opened.add(dataset_id)
                for job in self._head.readers(self._datasets[dataset_id]):
                    if job not in self._resolved:
                        self._resolved[job] = self._rows(job, job.lineage)
                        _note_uses(self._resolved[job], uses)
            naming = {claim for claim, _, _, relation in uses[source] if relation == "reference"}
            for claim, target, output, _ in uses[source]:
                step = target, output, by_star_only
                if target != output and step not in seen and not (by_star_only and claim in naming):
                    seen.add(step)
                    waiting.append(step)

    def _names_for(self, change: Change) -> list[str]:
        """An added column goes wherever a star takes the table's others."""
        others = self._comparison.old_columns(change.dataset) if change.kind == "added" else None
        return [change.old_column or "", *(others or ())]

    def _rows(self, job: Job, lineage: Lineage) -> TableRows:
        words = words_in(lineage) if self._new_names else set()
        mentioned = [name for name in sorted(self._new_names) if words.issuperset(words_of(name))]
        mask = Mask(self._production.mask_key)
        rows = read_lineage(self._id(job), NOTHING, lineage, partial(self._columns, mentioned), mask).rows
        return {name: rows[name] for name in rows.keys() - {"readings"}}

    def _columns(self, mentioned: list[str], dataset: Dataset) -> Sequence[str] | None:
        old = self._comparison.old_columns(dataset)
        if old is None:
            return self._comparison.head_columns(dataset)
        missing = [name for name in mentioned if name not in old]
        new = self._comparison.head_columns(dataset) if missing else None
        return [*old, *(name for name in missing if name in (new or ()))]

    def _outline(self, job: Job) -> Lineage:
        """The job's lineage by whole tables, where that can be had without reading its SQL."""
        if not (job.lineage.statements and job.names_its_outputs):
            return job.lineage
        inputs, outputs = (
            [identity.table(each.instance, *each.parts) for each in datasets]
            for datasets in (job.declared_inputs | self._jobs.get(job, set()), job.outputs)
        )
        return Lineage("complete", inputs=inputs, outputs=outputs)

    def _described_jobs(self) -> list[Job]:
        writers = (job for dataset in self._datasets.values() for job in self._head.writers(dataset))
        return list(dict.fromkeys([*self._jobs, *writers]))

    def _write_head(self, scratch: Connection, changes: list[Change]) -> None:
        environment = self._production.lens.environment
        write_jobs(scratch, self._production, self._head, self._described_jobs())
        rows: TableRows = defaultdict(list)
        for job in self._described_jobs():
            own = self._resolved.get(job) or self._rows(job, self._outline(job))
            for name, values in own.items():
                rows[name] += values
            span = 0, None, self._id(job), NOTHING, environment, "code"
            rows["spans"] += [(claim[0], *span) for claim in own.get("claims", ())]
        for source, harm in ((each.stand_in(harm), harm) for each in changes for harm in each.harms):
            claim_id = _claim(source, harm).write_rows(harm.job_id, NOTHING, rows)
            rows["spans"].append((claim_id, 0, None, harm.job_id, NOTHING, environment, "code"))
        for dataset in self._datasets.values():
            rows["datasets"].append(dataset.row())
            described = [
                (dataset.id, self._production.scope_of(each), AFTER_ALL_ELSE, to_json(report.description))
                for each, report in self._head.reports.get(dataset, ())
                if report.description
            ]
            rows["descriptions"] += described
        for name, values in rows.items():
            write = bulk.upsert if name == "descriptions" else bulk.insert_new
            write(scratch, tables.metadata.tables[name], dict.fromkeys(values))


def _claim(source: Dataset, harm: Harm) -> Claim:
    """Lineage along which a change to the source's column has just that effect."""
    claim = Claim(harm.output)
    if harm.kind == "values":
        claim.add_edge(source, harm.column, claim.add_column(harm.column), "direct", "transformation")
    elif harm.kind == "breaks":
        claim.add_edge(source, harm.column, harm.output.id, "reference")
    else:
        claim.gap = f"fails unless {name_of(harm.output)} has a column {harm.column}"
        claim.add_input(source, opaque=True)
    return claim


def is_told(job: Job) -> bool:
    """Of a task whose SQL only a run shows, production knows more than the head."""
    return bool(job.lineage.statements) or job.lineage.evidence == "complete"


@contextmanager
def scratch_store() -> Iterator[Connection]:
    with (
        TemporaryDirectory() as folder,
        Store(Settings(home=Path(folder))) as store,
        store.write() as scratch,
    ):
        yield scratch
        scratch.rollback()


def write_jobs(scratch: Connection, production: Production, side: Side, jobs: list[Job]) -> None:
    """Their names, scopes and owners."""
    by_scope = defaultdict(list)
    for job in jobs:
        by_scope[id(job.observation)].append(replace(job.report, code=None, run=None, lineage=None))
    for each in side.observations:
        scope_id = production.scope_of(each)
        _write_scope(scratch, each, scope_id, production.lens.environment)
        owners = replace(each, at=AFTER_ALL_ELSE, jobs=by_scope[id(each)])
        record_jobs(scratch, [(owners, scope_id)], production.mask_key)


def _note_uses(rows: TableRows, uses: dict[int, list[Any]]) -> None:
    outputs = {claim_id: output for claim_id, output, *_ in rows.get("claims", ())}
    for target, claim_id, source, relation, _ in rows.get("column_edges", ()):
        uses[source].append((claim_id, target, outputs[claim_id], relation))


def _write_scope(scratch: Connection, observation: Observation, scope_id: int, environment: str) -> None:
    scope = observation.scope
    record = {"id": scope_id, "name": scope.name, "source": observation.source, "dag_id": scope.dag_id}
    record |= {"environment": environment, "orchestrated": False, "described_at": 0}
    bulk.insert_new(scratch, tables.scopes, bulk.in_column_order(tables.scopes, [record]))

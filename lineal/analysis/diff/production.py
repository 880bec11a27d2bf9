"""What the store knows of the scopes that a change is about. Nothing here writes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from sqlalchemy import select

from lineal.analysis.diff.sides import Job
from lineal.analysis.diff.targets import aligned, on_instance
from lineal.analysis.lens import Lens
from lineal.errors import ForbiddenError
from lineal.ingest.ids import code_id_of, job_id_of, scope_id_of
from lineal.ingest.names import Dataset
from lineal.ingest.parsing import parse_lineage
from lineal.ingest.schema_book import StoredSchemas
from lineal.model import identity
from lineal.model.observation import Code, JobReport, Lineage, Observation, Scope
from lineal.store import bulk
from lineal.store.tables import (
    codes,
    dataset_edges,
    datasets,
    jobs,
    launches,
    readings,
    scopes,
    spans,
    store_facts,
)


class Production:
    def __init__(self, lens: Lens) -> None:
        self.lens = lens
        self._scope_ids: dict[tuple[str, str], int] = {}
        self._histories = StoredSchemas(lens.connection, lens.environment)
        self.schema = cache(self._schema)
        self.readers = cache(self._readers)

    @cached_property
    def mask_key(self) -> bytes:
        query = select(store_facts.c.value).where(store_facts.c.name == "mask_key")
        return bytes.fromhex(self.lens.connection.scalars(query).one())

    @cached_property
    def _scopes(self) -> list[Any]:
        query = scopes.select().where(scopes.c.environment == self.lens.environment)
        return list(self.lens.connection.execute(query.order_by(scopes.c.orchestrated.desc(), scopes.c.id)))

    def scope_of(self, observation: Observation) -> int:
        """The id of the stored scope that the observation is another state of, or else a new one."""
        key = observation.scope.key, observation.source
        if key not in self._scope_ids:
            self._scope_ids[key] = self._find_scope(observation)
        return self._scope_ids[key]

    def _find_scope(self, observation: Observation) -> int:
        scope, own = observation.scope, self._own_id(observation.scope)
        related = (
            row.id
            for row in self._scopes
            if row.source == observation.source and scope.family and row.family == scope.family
        )
        return own if any(row.id == own for row in self._scopes) else next(related, own)

    def job_id(self, job: Job) -> int:
        return job_id_of(self.scope_of(job.observation), job.report.key)

    def _readers(self, dataset: Dataset) -> list[tuple[int, Job]]:
        """Each form of the stored jobs that read it, with the job's id."""
        lens, edges = self.lens, dataset_edges.c
        query = lens.held(select(edges.source_id, spans.c.job_id, spans.c.reading_id), edges.claim_id)
        job_ids = {row.reading_id: row.job_id for row in lens.fetch(query, edges.source_id, [dataset.id])}
        rows = lens.fetch(select(readings.c.id, readings.c.lineage), readings.c.id, job_ids)
        return [(job_ids[key], stored_job(lineage)) for key, lineage in rows]

    def _own_id(self, scope: Scope) -> int:
        ids = [scope_id_of(scope.key, each) for each in (None, self.lens.environment)]
        return next((row.id for row in self._scopes if row.id in ids), ids[-1])

    def expect(self, wanted: Iterable[Dataset]) -> None:
        """Their columns are fetched in one go, once any are asked for."""
        self._histories.expect(each.id for each in wanted)

    def columns(self, dataset: Dataset) -> Sequence[str] | None:
        return [*self.schema(dataset.id)] or None

    def _schema(self, dataset_id: int) -> dict[str, str | None]:
        lens = self.lens
        if lens.hidden([dataset_id]):
            return {}
        return self._histories[dataset_id].columns_at(lens.as_of) or {}

    def under_its_names(self, observation: Observation) -> Observation:
        """A project of another target, or of an unnamed server, as production would name its tables."""
        if self.scope_of(observation) != self._own_id(observation.scope):
            return aligned(observation, self.state_of(observation))
        statements = (each for job in observation.jobs if job.lineage for each in job.lineage.statements)
        first = next(statements, None)
        if first and observation.scope.family and identity.is_provisional(first.instance):
            known = [each for each in self.servers(first.database) if each.startswith(first.instance[:-1])]
            if len(known) == 1 and not any(row.id == self.scope_of(observation) for row in self._scopes):
                return on_instance(observation, first.instance, known[0])
        return observation

    def servers(self, database: str | None = None) -> list[str]:
        query = select(datasets.c.instance).distinct()
        if database:
            query = query.where(datasets.c.name.istartswith(f"{database}.", autoescape=True))
        return sorted(each for each in self.lens.connection.scalars(query) if identity.dialect_of(each))

    def check_code_is_readable(self, observation: Observation) -> None:
        rights, scope_id = self.lens.rights, self.scope_of(observation)
        query = select(launches.c.dag_id).join(jobs, jobs.c.id == launches.c.job_id).distinct()
        dag_ids = {*self.lens.connection.scalars(query.where(jobs.c.scope_id == scope_id))}
        dag_ids |= {row.dag_id for row in self._scopes if row.id == scope_id and row.dag_id}
        if dag_ids & rights.hidden_dags or not all(map(rights.may_read_code, dag_ids)):
            raise ForbiddenError(
                f"You may not read the stored code of {observation.scope.name}. Give BASE as a path."
            )

    def state_of(self, observation: Observation) -> Observation:
        """The stored jobs of the observation's scope, with their SQL masked."""
        lens, scope_id = self.lens, self.scope_of(observation)
        query = select(
            jobs.c.key, jobs.c.name, jobs.c.kind, spans.c.reading_id, spans.c.valid_from
        ).distinct()
        query = query.join(spans, spans.c.job_id == jobs.c.id).where(lens.holds, jobs.c.scope_id == scope_id)
        rows = lens.connection.execute(query.order_by(spans.c.valid_from, spans.c.reading_id)).all()
        query = select(readings.c.id, readings.c.code_id, readings.c.lineage)
        read = {row.id: row for row in lens.fetch(query, readings.c.id, {row.reading_id for row in rows})}
        texts = bulk.fetch_by_id(lens.connection, codes, {row.code_id for row in read.values()})
        by_key = defaultdict(list)
        for row in rows:
            by_key[row.key].append(row)
        given = {job.key: job for job in observation.jobs}
        reports = []
        for key, its_rows in by_key.items():
            latest, other = its_rows[-1], given.get(key)
            forms = [parse_lineage(read[row.reading_id].lineage) for row in its_rows]
            code = _code(texts.get(read[latest.reading_id].code_id), other, job_id_of(scope_id, key))
            reports.append(JobReport(key, latest.name, latest.kind, code=code, lineage=_alike(forms, other)))
        is_same = scope_id == self._own_id(observation.scope)
        scope = replace(observation.scope, key=observation.scope.key if is_same else str(scope_id))
        return Observation(observation.source, 0, scope, reports)


def stored_job(lineage: str) -> Job:
    """A job of which only a stored reading's lineage is known."""
    report = JobReport("", "", "task", code=Code("", "sql"), lineage=parse_lineage(lineage))
    return Job(Observation("", 0, Scope("", "")), report)


def _code(row: Any, other: JobReport | None, job_id: int) -> Code | None:
    """The store keeps no digest, but can tell whether a given one is the same."""
    if row is None:
        return None
    digest = (
        other.code.digest if other and other.code and code_id_of(job_id, other) == row.id else str(row.id)
    )
    return Code(digest, row.language, row.text, row.path, shown_as_written=True)


def _alike(forms: list[Lineage], other: JobReport | None) -> Lineage:
    """Of a model's full and incremental SQL, the latest in the form that the other side has."""
    wanted = [each.variant for each in other.lineage.statements] if other and other.lineage else None
    return next((form for form in forms[::-1] if [s.variant for s in form.statements] == wanted), forms[-1])

"""One job's lineage, waiting to be read, and what tells it from an earlier one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from importlib.metadata import version
from typing import NamedTuple

from lineal.ingest.ids import code_id_of, job_id_of, scope_id_of
from lineal.ingest.literals import Mask
from lineal.ingest.names import dataset_of
from lineal.ingest.reading import DATE_LITERAL, Reading, read_lineage
from lineal.model.observation import JobReport, Lineage, Observation
from lineal.store.ids import id_of, to_json

RESOLVER_VERSION = 2
"""Raise it when the same SQL would now resolve differently, so that remembered readings are redone."""


class Key(NamedTuple):
    job_id: int
    digest: int
    undated_digest: int
    """The same for every run of a template."""

    def of(self, reading: Reading) -> tuple[int, int]:
        return self.job_id, self.digest if reading.needs_dates else self.undated_digest


@dataclass(eq=False)
class Report:
    job_id: int
    code_id: int
    lineage: Lineage
    at: float
    mask: Mask

    def read(self, names_of: Callable[[int], Sequence[str] | None]) -> Reading:
        """`names_of` gives the columns of the dataset with an id."""
        return read_lineage(
            self.job_id, self.code_id, self.lineage, lambda each: names_of(each.id), self.mask
        )

    @cached_property
    def key(self) -> Key:
        statements = [replace(statement, rows=None) for statement in self.lineage.statements]
        content = to_json(replace(self.lineage, statements=statements, evidence="complete", at=None))
        digest = partial(id_of, self.mask.key, RESOLVER_VERSION, _parser_version(), self.code_id)
        undated, dates = DATE_LITERAL.subn("''", content)
        exact = digest(content)
        return Key(self.job_id, exact, digest(undated, "undated") if dates else exact)

    @cached_property
    def known_inputs(self) -> set[int]:
        return {dataset_of(ref).id for statement in self.lineage.statements for ref in statement.inputs}

    @cached_property
    def known_outputs(self) -> set[int]:
        return {dataset_of(each.target).id for each in self.lineage.statements if each.target}

    @property
    def known_datasets(self) -> set[int]:
        return self.known_inputs | self.known_outputs


def reports_of(observation: Observation, mask_key: bytes) -> dict[Report, JobReport]:
    scope_id, reports = scope_id_of(observation.scope.key, observation.environment), {}
    for job in observation.jobs:
        if job.lineage:
            job_id = job_id_of(scope_id, job.key)
            at = job.lineage.at or (job.run.ended_at if job.run else None) or observation.at
            mask = Mask.for_code(mask_key, job.code)
            reports[Report(job_id, code_id_of(job_id, job), job.lineage, at, mask)] = job
    return reports


@cache
def _parser_version() -> str:
    return version("sqlglot")

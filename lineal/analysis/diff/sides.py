"""One state of a repository. SQL is resolved only when something asks about it."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.statement_claims import ColumnsOf, resolve_statement
from lineal.model.observation import DatasetReport, JobReport, Lineage, Observation, Scope

Item = TypeVar("Item", bound=Hashable)
JobKey = tuple[str, str]
_NO_LINEAGE = Lineage("intended")
_SEPARATORS = str.maketrans(dict.fromkeys(string.punctuation.replace("_", ""), " "))


def scope_name(scope: Scope) -> str:
    """What a scope is called on both sides, whatever their targets."""
    return scope.family or scope.dag_id or scope.key


def words_of(text: str) -> list[str]:
    return text.lower().translate(_SEPARATORS).split()


def words_in(lineage: Lineage) -> set[str]:
    return set(words_of(" ".join(each.sql for each in lineage.statements)))


@dataclass(eq=False)
class Job:
    observation: Observation
    report: JobReport

    @property
    def lineage(self) -> Lineage:
        return self.report.lineage or _NO_LINEAGE

    @property
    def digest(self) -> str | None:
        return self.report.code.digest if self.report.code else None

    @property
    def source(self) -> str:
        """Its code, if that is shown as written."""
        code = self.report.code
        return code.text if code and code.text and code.shown_as_written else ""

    @cached_property
    def declared_inputs(self) -> set[Dataset]:
        lineage = self.lineage
        refs = [*lineage.inputs, *(each.source for each in lineage.mappings)]
        return {*map(dataset_of, [*refs, *(ref for each in lineage.statements for ref in each.inputs)])}

    @cached_property
    def declared_outputs(self) -> list[Dataset]:
        lineage = self.lineage
        refs = [*(each.target for each in lineage.statements), *lineage.outputs]
        refs += [each.target for each in lineage.mappings]
        return [*dict.fromkeys(dataset_of(ref) for ref in refs if ref)]

    @property
    def names_its_outputs(self) -> bool:
        return self.report.kind == "test" or all(each.target for each in self.lineage.statements)

    @cached_property
    def outputs(self) -> list[Dataset]:
        written = () if self.names_its_outputs else (output for output, _ in self._flows if output)
        return [*dict.fromkeys([*self.declared_outputs, *written])]

    @cached_property
    def inputs(self) -> set[Dataset]:
        return self.declared_inputs.union(*(inputs for _, inputs in self._flows))

    @cached_property
    def _flows(self) -> list[tuple[Dataset | None, set[Dataset]]]:
        resolved = (resolve_statement(each, lambda _: None, None) for each in self.lineage.statements)
        return [(claim.output, set(claim.inputs)) for each in resolved for claim in each.claims]


class Side:
    def __init__(self, observations: list[Observation]) -> None:
        self.observations = observations
        self.jobs: dict[JobKey, Job] = {
            (scope_name(each.scope), report.key): Job(each, report)
            for each in observations
            for report in each.jobs
        }

    @cached_property
    def reports(self) -> dict[Dataset, list[tuple[Observation, DatasetReport]]]:
        found = defaultdict(list)
        for observation in self.observations:
            for report in observation.datasets:
                found[dataset_of(report.ref)].append((observation, report))
        return dict(found)

    def catalog(self, dataset: Dataset) -> dict[str, str | None]:
        """Types by column, as the database had them."""
        columns = next((report.columns for _, report in self.reports.get(dataset, ()) if report.columns), ())
        return {dataset.column_name(column.name): column.type for column in columns}

    def readers(self, dataset: Dataset) -> list[Job]:
        declared = self._declared_readers.get(dataset, [])
        others = (job for job in self.mentioning(dataset) if dataset not in job.declared_inputs)
        return [*declared, *(job for job in others if dataset in job.inputs)]

    def writers(self, dataset: Dataset) -> list[Job]:
        declared, unnamed = self._writers
        others = [job for job in self.mentioning(dataset) if job in unnamed] if unnamed else []
        return [*dict.fromkeys([*declared.get(dataset, ()), *(j for j in others if dataset in j.outputs)])]

    def mentioning(self, dataset: Dataset) -> list[Job]:
        last = re.sub(r".*/", "", dataset.parts[-1]) if dataset.parts else ""
        return self._by_word.get(max(words_of(last), key=len, default=""), [])

    @cached_property
    def _declared_readers(self) -> dict[Dataset, list[Job]]:
        return _index(self.jobs.values(), lambda job: job.declared_inputs)

    @cached_property
    def _writers(self) -> tuple[dict[Dataset, list[Job]], set[Job]]:
        unnamed = {job for job in self.jobs.values() if not job.names_its_outputs}
        return _index(self.jobs.values(), lambda job: job.declared_outputs), unnamed

    @cached_property
    def _by_word(self) -> dict[str, list[Job]]:
        return _index(self.jobs.values(), lambda job: words_in(job.lineage))


def _index(jobs: Iterable[Job], keys: Callable[[Job], Iterable[Item]]) -> dict[Item, list[Job]]:
    index = defaultdict(list)
    for job in jobs:
        for key in keys(job):
            index[key].append(job)
    return index


def depth_first(starts: Iterable[Item], following: Callable[[Item], Iterable[Item]]) -> Iterator[Item]:
    """All that can be reached, each after what follows from it. Cycles and long chains do no harm."""
    seen: set[Item] = set()
    stack: list[tuple[Item | None, Iterator[Item]]] = [(None, iter(starts))]
    while stack:
        for item in stack[-1][1]:
            if item not in seen:
                seen.add(item)
                stack.append((item, iter(following(item))))
                break
        else:
            if (done := stack.pop()[0]) is not None:
                yield done


class Schemas:
    """A side's columns: as `settled` says, else as their SQL gives them, else by `fallback`."""

    def __init__(self, side: Side, settled: ColumnsOf, fallback: ColumnsOf) -> None:
        self._side = side
        self._settled = settled
        self._fallback = fallback
        self._known: dict[Dataset, Sequence[str] | None] = {}
        self.doubted: set[Dataset] = set()
        """Those that may have more columns: a seed, Python or a gap makes them, or makes their inputs."""

    def __call__(self, dataset: Dataset) -> Sequence[str] | None:
        if dataset not in self._known:
            for each in depth_first([dataset], self._needed_for):
                if each not in self._known:
                    # This is what a model that reads itself gets meanwhile.
                    self._known[each] = self._fallback(each)
                    self._known[each] = self._inferred(each) or self._known[each]
        return self._known[dataset]

    def _needed_for(self, dataset: Dataset) -> list[Dataset]:
        if dataset not in self._known and (names := self._settled(dataset)):
            self._known[dataset] = names
        writers = [] if dataset in self._known else self._side.writers(dataset)
        return [each for job in writers for each in job.declared_inputs or job.inputs]

    def _inferred(self, dataset: Dataset) -> list[str] | None:
        for job in self._side.writers(dataset):
            if not job.lineage.statements:
                self.doubted.add(dataset)
            for statement in job.lineage.statements:
                claims = resolve_statement(statement, self, None).claims
                for claim in (each for each in claims if each.output == dataset):
                    if claim.gap or (claim.defines_columns and not self.doubted.isdisjoint(claim.inputs)):
                        self.doubted.add(dataset)
                    if claim.defines_columns and not claim.gap:
                        return list(claim.columns)
        return None

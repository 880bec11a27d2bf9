"""Readers whose `select *` no longer fits, because columns moved or were added.

Lineage goes by names and does not show this, so their SQL is read with the old columns and with the new.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineal.analysis.diff.changes import Change, Harm, HarmKind
from lineal.analysis.diff.comparison import Comparison
from lineal.analysis.diff.literals import Literals
from lineal.analysis.diff.production import Production
from lineal.analysis.diff.products import Product, own_name, product_of
from lineal.analysis.diff.sides import Job, Side
from lineal.ingest.names import Dataset
from lineal.sql.fingerprints.differences import differences

Reshaped = dict[Dataset, tuple[list[str], list[str]]]
"""Tables' columns, before and after."""
_MOST_VISITS = 8
"""Tables that feed each other may never settle."""


class _Reading(NamedTuple):
    job_id: int
    job: Job
    output: Dataset
    origin: Dataset
    """The edited table whose columns reach it."""
    before: Product
    after: Product


class Misfits:
    def __init__(
        self, production: Production, head: Side, comparison: Comparison, superseded: set[int]
    ) -> None:
        self._production, self._head = production, head
        self._comparison, self._superseded = comparison, superseded

    def of_reordering(self) -> list[Change]:
        """An order is a change only where a UNION or an INSERT goes by position."""
        reshaped = dict(self._comparison.reordered)
        changes = {
            dataset: Change(dataset, None, "logic", ", ".join(old), ", ".join(new), ascii(new).encode())
            for dataset, (old, new) in reshaped.items()
        }
        for each in self._follow(reshaped):
            moved = _differing(each.before, each.after)
            # A reader that was edited to match the new order gives what it gave.
            if moved and (unedited := self._comparison.unedited.get(each.job)):
                moved &= _differing(self._product(each.output, unedited, reshaped, 0), each.after)
            if each.output != each.origin:
                harms = (Harm(each.job_id, each.output, name, "values") for name in sorted(moved))
                changes[each.origin].harms += harms
        return [each for each in changes.values() if each.harms]

    def note_additions(self, changes: list[Change]) -> None:
        """An INSERT BY NAME writes a new column too, and fails if its table lacks it."""
        added = {each: each.column for each in changes if each.column and each.kind == "added"}
        reshaped: Reshaped = {}
        for change, name in added.items():
            if (old := self._comparison.base_columns(change.dataset)) and name not in old:
                reshaped.setdefault(change.dataset, ([*old], [*old]))[1].append(name)
        for each in self._follow(reshaped):
            written = set() if each.after.defines else each.after.sources.keys() - each.before.sources.keys()
            for change, name in added.items():
                if name in written:
                    has = self._comparison.has_column(each.output, name)
                    kind: HarmKind = "unknown" if has is None else "values" if has else "breaks"
                    change.harms.append(Harm(each.job_id, each.output, name, kind))

    def _follow(self, reshaped: Reshaped) -> list[_Reading]:
        """Adds to `reshaped` the tables to which a star hands the new shape on."""
        readings: dict[tuple[Job, Dataset], _Reading] = {}
        waiting, visits = [(each, each) for each in reshaped], Counter[Dataset]()
        for dataset, origin in waiting:
            for job_id, job, output in self._star_readers(dataset):
                before, after = (self._product(output, job, reshaped, side) for side in (0, 1))
                readings[job, output] = _Reading(job_id, job, output, origin, before, after)
                names = before.names, after.names
                is_new = after.defines and names[0] != names[1] and names != reshaped.get(output)
                if is_new and visits[output] < _MOST_VISITS:
                    visits[output] += 1
                    reshaped[output] = names
                    waiting.append((output, origin))
        return list(readings.values())

    def _star_readers(self, dataset: Dataset) -> Iterator[tuple[int, Job, Dataset]]:
        stored = (each for each in self._production.readers(dataset) if each[0] not in self._superseded)
        own = ((self._production.job_id(job), job) for job in self._head.readers(dataset))
        for job_id, job in (*stored, *own):
            if any("*" in each.sql for each in job.lineage.statements):
                yield from ((job_id, job, output) for output in job.outputs)

    def _product(self, output: Dataset, job: Job, reshaped: Reshaped, side: int) -> Product:
        def columns_of(dataset: Dataset) -> Sequence[str] | None:
            return reshaped[dataset][side] if dataset in reshaped else self._comparison.old_columns(dataset)

        return product_of(output, [job], columns_of, own_name, Literals(self._production.mask_key, []))


def _differing(before: Product, after: Product) -> set[str]:
    found = differences(before.shape, after.shape) if before.shape and after.shape else []
    return {name for each in found for name in ([each.column] if each.column else after.names)}

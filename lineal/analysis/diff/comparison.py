"""Finds what was edited between two sides."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineal.analysis.diff.changes import Change, Harm, name_of
from lineal.analysis.diff.literals import MASKED, RENDERED, SEALED, Literals
from lineal.analysis.diff.pairing import Pair
from lineal.analysis.diff.production import Production
from lineal.analysis.diff.products import Product, own_name, product_of
from lineal.analysis.diff.sides import Job, Schemas, Side, depth_first, words_in, words_of
from lineal.ingest.names import Dataset, dataset_of
from lineal.model import identity
from lineal.sql.fingerprints.differences import Difference, differences, of_whole, without_filters_on
from lineal.sql.fingerprints.scripts import table_term
from lineal.sql.types import canonical_type

_MOST_PAIRED = 10_000


class Comparison:
    def __init__(
        self, base: Side, head: Side, edited: list[Pair], production: Production, migrated: list[Change]
    ) -> None:
        """`migrated` happens to the database at the same time, and the head's code may follow it."""
        self._base, self._head, self._production = base, head, production
        self._writers: dict[Dataset, tuple[list[Job], list[Job]]] = defaultdict(lambda: ([], []))
        for side, job in ((side, job) for pair in edited for side, job in enumerate(pair) if job):
            for output in job.outputs:
                self._writers[output][side].append(job)
        self._edited = edited
        self._migrated = migrated
        starts = [*self._writers, *(change.dataset for change in migrated if edited)]
        self._reach = list(depth_first(starts, self._fed_by))[::-1]
        self._reached = set(self._reach)
        production.expect(self._reached)
        self.base_columns = Schemas(base, self._catalogued, production.columns)
        self.head_columns = Schemas(head, self._unreached, self._last_known)
        self._coded_columns = Schemas(head, lambda _: None, self._last_known)
        """As the SQL gives them, since a catalog may be older than the code."""
        self.old_tables: dict[Dataset, Dataset] = {}
        self._old_columns: dict[str, list[str]] = defaultdict(list)
        self.notes: list[str] = []
        self.unedited = {new: old for old, new in edited if old and new}
        """The base's version of each edited job."""
        self.reordered: dict[Dataset, tuple[list[str], list[str]]] = {}

    def changes(self) -> list[Change]:
        found: list[Change] = []
        self.old_tables = dict(self._moved_by_their_job())
        for change in self._migrated:
            self._note_rename(change)
        gone = [d for d, (_, new) in self._writers.items() if not new and not self._head.writers(d)]
        written = self._writers.keys() - gone
        # Upstream first, so that a reader that follows a rename is seen to compute the same.
        for dataset in self._reach:
            if dataset in written:
                found += self._of_dataset(dataset, gone)
        for dataset in gone:
            if dataset not in self.old_tables.values():
                # A table that is only no longer filled, or is now a source, stays.
                stays = dataset in self._head.reports or not self._product(dataset, 0).defines
                found.append(
                    Change(
                        dataset, None, "rows" if stays else "removed", path=_path(self._writers[dataset][0])
                    )
                )
        return found

    def old_columns(self, dataset: Dataset) -> Sequence[str] | None:
        """The columns that a table of the head had in the base, under whatever name."""
        return self.base_columns(self.old_tables.get(dataset, dataset))

    def has_column(self, dataset: Dataset, name: str) -> bool | None:
        """Whether the table has it after the change. None if that cannot be told."""
        for schemas in (self.head_columns, self._coded_columns):
            if name.lower() in map(str.lower, names := schemas(dataset) or ()):
                return True
            if not names or dataset in schemas.doubted:
                return None
        writers = self._head.writers(dataset)
        for job in self._head.mentioning(dataset):
            words = words_in(job.lineage)
            is_ddl = "alter" in words or ("create" in words and job in writers)
            if is_ddl and words.issuperset(words_of(name)):
                return None
        return False

    def _fed_by(self, dataset: Dataset) -> list[Dataset]:
        return [output for job in self._head.readers(dataset) for output in job.outputs]

    def _catalogued(self, dataset: Dataset) -> list[str]:
        newer = {} if dataset in self._reached else self._head.catalog(dataset)
        return list(self._base.catalog(dataset) | newer)

    def _unreached(self, dataset: Dataset) -> Sequence[str] | None:
        return None if dataset in self._reached else self.base_columns(dataset)

    def _last_known(self, dataset: Dataset) -> Sequence[str] | None:
        altered = [each for each in self._migrated if each.dataset == dataset and each.column]
        if not (altered and (old := self.base_columns(dataset))):
            return list(self._head.catalog(dataset)) or self.old_columns(dataset)
        new_names = {each.old_column: each.column for each in altered if each.kind == "renamed"}
        dropped = {each.column for each in altered if each.kind == "removed"}
        names = [*old, *(each.column for each in altered if each.kind == "added")]
        return [*dict.fromkeys(new_names.get(name) or name for name in names if name and name not in dropped)]

    def _moved_by_their_job(self) -> Iterator[tuple[Dataset, Dataset]]:
        for old, new in self._edited:
            if old and new and old.names_its_outputs and len(old.outputs) == len(new.outputs):
                for before, after in zip(old.outputs, new.outputs, strict=True):
                    if not self._head.writers(before) and not self._base.writers(after):
                        yield after, before

    def _of_dataset(self, dataset: Dataset, gone: list[Dataset]) -> Iterator[Change]:
        old_jobs, new_jobs = self._writers[dataset]
        path = _path(new_jobs or old_jobs)
        is_new = not old_jobs and not self._base.writers(dataset)
        if is_new and dataset not in self.old_tables and (twin := self._twin(dataset, gone)):
            self.old_tables[dataset] = twin
        was = self.old_tables.get(dataset, dataset)
        if was != dataset:
            yield Change(was, None, "renamed", name_of(was), name_of(dataset), path=path)
        before, after = self._product(was, 0, dataset), self._product(dataset, 1, was)
        failing = {name: self._failure(dataset, name, why) for name, why in self._lacking(before, after)}
        yield from failing.values()
        if is_new and was == dataset and after.defines and dataset not in self._base.reports:
            yield Change(dataset, None, "added", fingerprint=_fingerprint(after), path=path)
            return
        if after.defines and (order := _reordered(before.names, after.names)) != before.names:
            self.reordered[was] = before.names, order
        for column, kind, old, new, digest in self._differences(was, dataset, before, after):
            if column in failing:
                continue
            change = Change(dataset, column, kind, old, new, digest, path)
            change.sources_before = frozenset(before.sources.get(change.old_column or "", ()))
            change.sources_after = frozenset(after.sources.get(column or "", ()))
            self._note_rename(change)
            yield change

    def _lacking(self, before: Product, after: Product) -> Iterator[tuple[str, str]]:
        """The columns that an edit names and no table has, with why. A dropped one is the drop's doing."""
        # If the base named it and ran, it is the known columns that are out of date.
        named = {
            (self.old_tables.get(table, table) if table else None, name): table for table, name in after.named
        }
        for key in sorted(named.keys() - before.named, key=repr):
            table, name = named[key], key[1]
            if not table:
                if all(self.has_column(each, name) is False for each in set(named.values()) if each):
                    yield name, f"none of the tables read has a column {name}"
            elif name not in (self.old_columns(table) or ()) and self.has_column(table, name) is False:
                yield name, f"{name_of(table)} has no column {name}"

    def _failure(self, dataset: Dataset, column: str, why: str) -> Change:
        jobs = self._writers[dataset][1]
        naming = [job for job in jobs if any(column.lower() in s.sql.lower() for s in job.lineage.statements)]
        harms = [Harm(self._production.job_id(job), dataset, column, "breaks") for job in naming]
        return Change(dataset, column, "logic", after=why, path=_path(naming), harms=harms)

    def _note_rename(self, change: Change) -> None:
        if change.kind == "renamed" and change.before and change.after:
            if change.column:
                self._old_columns[change.after].append(change.before)
            else:
                moved = identity.table(change.dataset.instance, *change.after.split("."))
                self.old_tables[dataset_of(moved)] = change.dataset

    def _twin(self, dataset: Dataset, gone: list[Dataset]) -> Dataset | None:
        """A table that is gone, and was computed in just the same way."""
        if not gone or len(gone) * len(self._writers) > _MOST_PAIRED:
            return None
        inputs = {self.old_tables.get(each, each) for job in self._writers[dataset][1] for each in job.inputs}
        for other in gone:
            its_inputs = {each for job in self._writers[other][0] for each in job.inputs}
            if other not in self.old_tables.values() and its_inputs - {other} == inputs - {dataset}:
                after = self._product(dataset, 1, other)
                if after.shape and _fingerprint(after) == _fingerprint(self._product(other, 0, dataset)):
                    return other
        return None

    def _product(self, dataset: Dataset, side: int, partner: Dataset | None = None) -> Product:
        return product_of(
            dataset,
            self._writers[dataset][side],
            self.head_columns if side else self.base_columns,
            self._old_name if side else own_name,
            self._literals(dataset, partner or dataset),
        )

    def _literals(self, *datasets: Dataset) -> Literals:
        jobs = [job for dataset in datasets for side in self._writers[dataset] for job in side]
        return Literals(self._production.mask_key, jobs)

    def _old_name(self, dataset: Dataset, column: str | None) -> str:
        """What the base calls a table or column of the head. A star hands a rename on as it is."""
        was = self.old_tables.get(dataset, dataset)
        if column in self._old_columns and dataset in self._reached:
            old, new = self.base_columns(was) or (), self.head_columns(dataset) or ()
            lost = [name for name in self._old_columns[column or ""] if name not in new]
            if column not in old:
                column = next((name for name in lost if name in old or not old), column)
        return own_name(was, column)

    def _differences(
        self, was: Dataset, dataset: Dataset, before: Product, after: Product
    ) -> list[Difference]:
        old_jobs, new_jobs = self._writers[was][0], self._writers[dataset][1]
        if not (old_jobs and new_jobs):
            return [Difference(None, "rows", digest=_fingerprint(before) + _fingerprint(after))]
        if not (before.shape and after.shape):
            return self._without_sql(was, dataset, before, after)
        found = self._of_shapes(was, before, after)
        inputs = {each for job in old_jobs for each in job.declared_inputs or job.inputs} & self._reached - {
            was
        }
        if found and any(self.base_columns(each) != self.head_columns(each) for each in inputs):
            # What the old code would also give on the new inputs is inherited, and no edit.
            unedited = product_of(
                was, old_jobs, self.head_columns, self._old_name, self._literals(was, dataset)
            )
            own = {name for each in self._of_shapes(was, unedited, after) for name in _subjects(each)}
            found = [each for each in found if own & _subjects(each)]
        if found and (gaps := before.gaps + after.gaps):
            self.notes.append(f"{name_of(dataset)}: {gaps[0]}")
        if not after.defines:
            found = [each._replace(kind="logic") if _reshapes(each) else each for each in found]
        return self._with_types(found, was, dataset) + of_whole(before.code, after.code)

    def _of_shapes(self, dataset: Dataset, before: Product, after: Product) -> list[Difference]:
        if not (before.shape and after.shape):
            return []
        shapes, itself = [before.shape, after.shape], table_term(name_of(dataset))
        if len({any(part.digest == itself.digest for part in each.rows.walk()) for each in shapes}) > 1:
            jobs = [job for side in self._writers[dataset] for job in side]
            if any(each.variant == "incremental" for job in jobs for each in job.lineage.statements):
                shapes = [without_filters_on(each, itself) for each in shapes]
        found = differences(*shapes)
        hidden = [each for each in found if _only_hidden(each)]
        note = f"{name_of(dataset)}: the store's rendered values cannot be compared with a scanned state's"
        if note not in self.notes and any(SEALED.search(each.after or "") for each in hidden):
            self.notes.append(note)
        return [each for each in found if each not in hidden]

    def _without_sql(
        self, was: Dataset, dataset: Dataset, before: Product, after: Product
    ) -> list[Difference]:
        """Of a seed or a Python model, only the catalogs tell more than that it was edited."""
        if _fingerprint(before) == _fingerprint(after):
            return []
        is_data = all(job.report.kind == "seed" for job in self._writers[dataset][1])
        found = [Difference(None, "rows" if is_data else "logic", digest=_fingerprint(after))]
        old, new = self._types(was), self._head.catalog(dataset)
        if old and new:
            found += [Difference(name, "removed") for name in old if name not in new]
            found += [Difference(name, "added") for name in new if name not in old]
            found += filter(None, (_retyped(was, name, old.get(name), new[name]) for name in new))
        elif identity.dialect_of(dataset.instance):
            why = next(iter(after.gaps + before.gaps), "there is neither SQL nor a catalog")
            self.notes.append(f"{name_of(dataset)}: its columns were not compared: {why}")
        return found

    def _types(self, dataset: Dataset) -> dict[str, str | None]:
        return self._base.catalog(dataset) or self._production.schema(dataset.id)

    def _with_types(self, found: list[Difference], was: Dataset, dataset: Dataset) -> list[Difference]:
        """The catalogs know the type where the SQL has no cast."""
        old, new = self._types(was), self._head.catalog(dataset)
        typed: list[Difference] = []
        for each in found:
            name = each.column or ""
            if each.kind == "retyped" and not each.before and old.get(name):
                typed += filter(None, [_retyped(was, name, old[name], each.after)])
            elif each.kind == "retyped" and not each.after:
                typed.append(each._replace(after=new.get(name)))
            else:
                typed.append(each)
        return typed


def _reordered(old: list[str], new: list[str]) -> list[str]:
    """The old columns, with those that stay in their new order."""
    staying = iter([name for name in new if name in old])
    return [next(staying, name) if name in new else name for name in old]


def _path(jobs: list[Job]) -> str | None:
    return next((job.report.code.path for job in jobs if job.report.code), None)


def _fingerprint(product: Product) -> bytes:
    shape = product.shape
    terms = [shape.rows, *shape.values(), product.code] if shape else [product.code]
    names = repr([name for name, _ in shape.columns]) if shape else ""
    return b"".join(each.exact for each in terms if each) + names.encode(errors="replace")


def _subjects(difference: Difference) -> set[str | None]:
    return {difference.column, difference.before} if difference.kind == "renamed" else {difference.column}


def _reshapes(difference: Difference) -> bool:
    return difference.kind in ("added", "removed", "renamed")


def _only_hidden(difference: Difference) -> bool:
    """The store has masked what a run rendered, so there it looks like any other hidden value."""
    shown = SEALED.sub(RENDERED, difference.after or "").split(RENDERED)
    pattern = MASKED.pattern.join(map(re.escape, shown))
    return len(shown) > 1 and bool(re.fullmatch(pattern, difference.before or ""))


def _retyped(dataset: Dataset, column: str, old: str | None, new: str | None) -> Difference | None:
    dialect = identity.dialect_of(dataset.instance) or ""
    if old and new and canonical_type(old, dialect) != canonical_type(new, dialect):
        return Difference(column, "retyped", old, new)
    return None

"""Assembles a view, metric, chart or dashboard from its fields. Standard library only, for dbt's hook."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineal.model import identity
from lineal.model.observation import (
    Code,
    Column,
    ColumnMapping,
    DatasetRef,
    DatasetReport,
    Description,
    JobReport,
    Lineage,
    Observation,
    OutputNote,
    Relation,
    Scope,
    Statement,
)
from lineal.model.subtypes import THROUGH


def asset_ref(project: str, kind: str, name: str) -> DatasetRef:
    """Such as `shop.view:orders`. After a dot, the name would make the table `orders` ambiguous."""
    return identity.asset(f"{project}.{kind}:{name}")


class Source(NamedTuple):
    dataset: DatasetRef
    column: str
    relation: Relation = "direct"
    subtype: str = "identity"


@dataclass(frozen=True)
class Value:
    """Where a field comes from."""

    sources: tuple[Source, ...] = ()
    gap: str | None = None
    counts_rows: bool = False

    @classmethod
    def of(cls, dataset: DatasetRef, column: str) -> "Value":
        return cls((Source(dataset, column),))

    def through(self, subtype: str) -> "Value":
        """The value after a transformation or aggregation, or as a filter, join or other condition."""

        def passed(source: Source) -> Source:
            if subtype not in THROUGH:
                return source._replace(relation="indirect", subtype=subtype)
            if source.relation == "direct":
                return source._replace(subtype=THROUGH[subtype][source.subtype])
            return source

        return Value(tuple(map(passed, self.sources)), self.gap, self.counts_rows)

    def __or__(self, other: "Value") -> "Value":
        return combined((self, other))


def combined(values: Iterable[Value]) -> Value:
    parts = list(values)
    return Value(
        tuple(dict.fromkeys(source for part in parts for source in part.sources)),
        next((part.gap for part in parts if part.gap), None),
        any(part.counts_rows for part in parts),
    )


@dataclass
class Asset:
    ref: DatasetRef
    description: Description
    path: str | None = None
    key: str | None = None
    """The tool's own id, if it has one that outlasts a renaming."""
    fields: dict[str, Value] = field(default_factory=dict)
    expressions: dict[str, str] = field(default_factory=dict)
    """By field. They are stored as they are, so their literals must be masked."""
    rows: Value = field(default_factory=Value)
    """What picks the rows of every field."""
    inputs: list[DatasetRef] = field(default_factory=list)
    """Read even if no field names a column of them."""
    statements: list[Statement] = field(default_factory=list)
    """SQL that defines the asset, in place of `fields`. Ingest resolves it with the schemas that it knows."""
    is_queried: bool = False
    """Other assets' SQL reads it, and so has to know its columns."""

    def value_of(self, name: str) -> Value:
        """A field of this asset, as another asset reads it."""
        if name in self.fields:
            return Value.of(self.ref, name)
        return Value(gap=f"{self.ref.parts[-1]} has no field {name}")

    def job(self) -> JobReport:
        name, lineage = ".".join(self.ref.parts), self._lineage()
        # Without SQL the lineage is the version, so that a new one closes the one before.
        version = [each.sql for each in self.statements] or lineage
        digest = hashlib.sha256(repr(version).encode(errors="replace")).hexdigest()[:32]
        sql = self.statements[0].sql if self.statements else None
        code = Code(digest, "sql" if sql else "yaml", sql, self.path)
        kind = str(self.description.type) if self.ref.instance == identity.ASSETS else "export"
        return JobReport(
            self.key or name, name, kind, owners=self.description.owners, code=code, lineage=lineage
        )

    def report(self) -> DatasetReport:
        columns = [Column(name) for name in self.fields] if self.is_queried else None
        return DatasetReport(self.ref, columns, description=self.description)

    def _lineage(self) -> Lineage:
        if self.statements:
            return Lineage("complete", self.statements)
        targets: list[tuple[str | None, Value]] = [*self.fields.items(), (None, self.rows)]
        mappings = [
            ColumnMapping(
                dataset, column, self.ref, name, relation, subtype, self.expressions.get(name or "")
            )
            for name, value in targets
            for dataset, column, relation, subtype in value.sources
        ]
        reasons = {
            name: value.gap or ("indirect" if value.counts_rows else "constant")
            for name, value in self.fields.items()
            if value.gap or not value.sources
        }
        note = OutputNote(self.ref, self.inputs, reasons, self.rows.gap)
        return Lineage("complete", outputs=[self.ref], mappings=mappings, notes=[note])


def observation_of(source: str, scope: Scope, assets: list[Asset], *, whole: bool = True) -> Observation:
    """If `whole`, the scope's other assets retire."""
    jobs = [asset.job() for asset in assets]
    scope.members = [job.key for job in jobs] if whole else None
    return Observation(source, time.time(), scope, jobs, [asset.report() for asset in assets])

"""Works out which datasets a replication copies, and where to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lineal.ingest.directory import Directory, Entry
from lineal.ingest.names import dataset_of
from lineal.model import identity
from lineal.model.flows import Replication, matches_any
from lineal.model.observation import DatasetRef


@dataclass
class Copy:
    source: Entry
    target: Entry
    rule: Replication | None = None
    relative_name: str = ""

    @property
    def gap(self) -> str | None:
        return self.rule.gap if self.rule else None

    def columns(self) -> Iterator[tuple[str, str | None]]:
        """The columns that arrive, each with its edge's subtype, or None if its values stay behind."""
        for column in self.source.columns or ():
            name, rule = f"{self.relative_name}.{column}", self.rule
            if not rule:
                yield column, "identity"
            elif rule.columns.takes(name) and matches_any(rule.blanked, name):
                yield column, None
            elif rule.columns.takes(name):
                yield column, "hash" if matches_any(rule.hashed, name) else "identity"


def copies(rule: Replication, directory: Directory) -> Iterator[Copy]:
    instance, reads_tables = rule.source_instance, bool(identity.dialect_of(rule.source_instance))
    start = identity.full_name(instance, (*rule.source_parts, "?"))[:-1]
    # A connector that captured the tables of a sink would otherwise go round for ever.
    entries = directory.on_instance(instance, with_copies=not reads_tables)
    selected = {entry.name[len(start) :]: entry for entry in entries if entry.name.startswith(start)}
    seen = {name.lower() for name in selected}
    for name in rule.named:
        if name.lower() not in seen:
            parts = (*rule.source_parts, *name.split(".")) if reads_tables else (name,)
            selected[name] = directory.entry_of(dataset_of(DatasetRef(instance, parts)))
    for name, source in sorted(selected.items()):
        if rule.schemas.takes(name.partition(".")[0]) and rule.datasets.takes(name):
            yield Copy(source, directory.entry_of(dataset_of(_target(rule, name))), rule, name)


def _target(rule: Replication, name: str) -> DatasetRef:
    for rename in rule.renames:
        name = re.sub(rename.pattern, rename.replacement, name)
    if not identity.dialect_of(rule.target_instance):
        return DatasetRef(rule.target_instance, (name,))
    given = name.split(".")[-len(rule.target_parts) - 1 :]
    parts = *rule.target_parts[: len(rule.target_parts) + 1 - len(given)], *given
    quoted = (True,) * (len(parts) - len(given)) + (rule.exact_target,) * len(given)
    return DatasetRef(rule.target_instance, parts, quoted)

"""The net changes of a migration, to the tables that production or the base knows."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b

from lineal.analysis.diff.changes import Change, name_of
from lineal.analysis.diff.excerpt import stored_dataset
from lineal.analysis.diff.production import Production
from lineal.analysis.diff.sides import Side
from lineal.errors import AmbiguousNameError, InputError, NotFoundError
from lineal.ingest.names import Dataset
from lineal.ingest.statement_claims import resolve_statement
from lineal.model import identity
from lineal.model.diff import EditKind, Migration
from lineal.model.observation import Statement
from lineal.sql.alterations import Alteration, Step, steps_of
from lineal.sql.types import canonical_type
from lineal.store.tables import datasets

Parts = tuple[str, ...]
_NEAR_MISS = 0.9


@dataclass
class _Table:
    """A table that exists before the migration, as the statements so far have left it."""

    dataset: Dataset
    types: dict[str, str | None]
    name: Parts | None
    """None once it is dropped."""
    origins: dict[str, str | None]
    """For each column, its name before the migration; None for a new one."""
    changes: dict[tuple[str | None, str], Change] = field(default_factory=dict)


def migration_changes(
    migration: Migration, production: Production, base: Side, notes: list[str]
) -> list[Change]:
    if not migration.sql.strip():
        raise InputError(f"{migration.name} is empty. Check the path.")
    known = _known_tables(production, base, migration)
    dialect = _dialect(migration, known)
    run = _Run([each for each in known if identity.dialect_of(each.instance) == dialect], production, base)
    for step in steps_of(migration.sql, dialect):
        place = f"{migration.name}, line {step.line}"
        if step.problem:
            # Valid SQL that the parser does not know, such as CREATE PUBLICATION, must not stop the rest.
            is_foreign = "unsupported" in step.problem and step.sql.lower().split()[1:2] != ["table"]
            if step.problem.startswith("unparsed") and not is_foreign:
                raise InputError(f"{place} cannot be read as {dialect} SQL. Mend it, or give --dialect.")
            notes.append(f"{place}: {step.problem}")
        try:
            run.apply(step)
        except (NotFoundError, AmbiguousNameError) as error:
            raise type(error)(f"{place}: {error}") from None
        notes += [f"{place}: {note}" for note in run.notes]
        run.notes.clear()
    return [change for table in run.tables.values() for change in _net(table, dialect)]


def _known_tables(production: Production, base: Side, migration: Migration) -> list[Dataset]:
    lens = production.lens
    rows = lens.fetch(datasets.select(), datasets.c.instance, production.servers())
    present = lens.present([row.id for row in rows])
    known = {each.id: each for each in (*(stored_dataset(r) for r in rows if r.id in present), *base.reports)}
    try:
        instance = migration.instance and identity.instance_from_url(migration.instance)
    except ValueError:
        raise InputError("--instance has a host or port that cannot be read.") from None
    return [
        each
        for each in known.values()
        if identity.dialect_of(each.instance) and instance in (None, each.instance)
    ]


def _dialect(migration: Migration, known: list[Dataset]) -> str:
    dialects = sorted({identity.dialect_of(each.instance) or "" for each in known})
    if not dialects:
        raise InputError(
            f"Lineal knows no table that {migration.name} could change. "
            "Check LINEAL_HOME, LINEAL_ENV and --instance, or ingest some lineage first."
        )
    given = migration.dialect and identity.dialect_of(identity.platform_named(migration.dialect))
    if given in dialects or (len(dialects) == 1 and not migration.dialect):
        return given or dialects[0]
    raise InputError(f"Say which database {migration.name} is for: --dialect {' or '.join(dialects)}.")


class _Run:
    def __init__(self, known: list[Dataset], production: Production, base: Side) -> None:
        self._production, self._base = production, base
        self._known = known
        self._created: dict[Parts, Step] = {}
        self.tables: dict[Dataset, _Table] = {}
        self.notes: list[str] = []

    def apply(self, step: Step) -> None:
        if step.creates:
            self._create(step.creates, step)
        for alteration in step.alterations:
            if alteration.table in self._created and not self._find(alteration.table):
                self._alter_new(alteration)
                continue
            tables = self._find(alteration.table)
            if not tables and not alteration.optional:
                self._note_unknown(alteration.table)
            for table in tables:
                self._alter(table, alteration, step)

    def _find(self, parts: Parts, dropped: bool = False) -> list[_Table]:
        def is_meant(name: Parts | None) -> bool:
            ending = name[-len(parts) :] if name else ()
            return ending == parts or (parts[-1] == "*" and ending[:-1] == parts[:-1])

        for dataset in self._known:
            if dataset not in self.tables and is_meant(dataset.parts):
                types = self._production.schema(dataset.id) or self._base.catalog(dataset)
                self.tables[dataset] = _Table(dataset, types, dataset.parts, {name: name for name in types})
        found = [
            t for t in self.tables.values() if is_meant(t.name or (t.dataset.parts if dropped else None))
        ]
        if len(found) > 1 and parts[-1] != "*":
            names = ", ".join(f"{name_of(each.dataset)} on {each.dataset.instance}" for each in found[:5])
            raise AmbiguousNameError(f"{'.'.join(parts)} may be {names}. Qualify it, or give --instance.")
        return found

    def _note_unknown(self, parts: Parts) -> None:
        """A database has tables that no known job touches, so only a near miss is taken for a slip."""
        name, names = ".".join(parts), {each.parts[-1] for each in self._known} - {parts[-1]}
        if near := difflib.get_close_matches(parts[-1], names, 1, _NEAR_MISS):
            raise NotFoundError(f"There is no table {name}. Did you mean {near[0]}? If not, write IF EXISTS.")
        self.notes.append(f"Lineal knows no table {name}, so what reads it is unknown.")

    def _alter(self, table: _Table, alteration: Alteration, step: Step) -> None:
        _, column, kind, after, optional = alteration
        if column and kind != "added" and column not in table.origins:
            if table.types and not optional:
                near = difflib.get_close_matches(column, table.origins, 1)
                hint = f"Did you mean {near[0]}?" if near else f"It has {', '.join([*table.origins][:10])}."
                raise NotFoundError(f"{name_of(table.dataset)} has no column {column}. {hint}")
            if table.types:
                return
            table.origins[column] = column
        if not column and kind in ("removed", "renamed"):
            new = tuple(after.replace("*", table.dataset.parts[-1]).split(".")) if after else None
            table.name = new and (*(table.name or ())[: -len(new)], *new)
        elif column and kind == "added":
            table.origins.setdefault(column, None)
            table.changes[column, kind] = Change(table.dataset, column, kind, after=after)
        elif column and kind == "removed":
            table.changes[table.origins.pop(column), kind] = Change(table.dataset, column, kind)
        elif column and after and kind == "renamed":
            table.origins[after] = table.origins.pop(column)
        elif (origin := column and table.origins[column]) or not column:
            before = table.types.get(origin or "") if kind == "retyped" else None
            table.changes[origin, kind] = Change(
                table.dataset, origin, kind, before, after, self._digest(step)
            )

    def _digest(self, step: Step) -> bytes:
        words = " ".join(step.sql.lower().split()).encode(errors="replace")
        return blake2b(words, key=self._production.mask_key).digest()

    def _create(self, parts: Parts, step: Step) -> None:
        tables = self._find(parts, dropped=True)
        if not tables:
            self._created[parts] = step
        elif not (tables[0].name and "if not exists" in " ".join(step.sql.lower().split()[:8])):
            self._replace(tables[0], step)

    def _alter_new(self, alteration: Alteration) -> None:
        """A new table matters once it takes the name of one that was dropped or moved away."""
        if alteration.kind == "renamed" and not alteration.column and alteration.after:
            parts = (*alteration.table[:-1], alteration.after.rpartition(".")[2])
            self._created[parts] = step = self._created.pop(alteration.table)
            for table in self.tables.values():
                if table.dataset.parts[-len(parts) :] == parts:
                    self._replace(table, step)

    def _replace(self, table: _Table, step: Step) -> None:
        """A table that is made again keeps the columns whose names it repeats."""
        dataset, types = table.dataset, dict(step.declares) or self._selected(table.dataset, step)
        table.name, digest = dataset.parts, self._digest(step)
        kind: EditKind = "rows" if step.declares else "logic"
        table.changes[None, kind] = Change(dataset, None, kind, fingerprint=digest)
        if not (types and table.types):
            self.notes.append(f"{name_of(dataset)} is made again, and its columns could not be compared.")
            return
        table.origins = {name: name if name in table.types else None for name in types}
        for name, new in types.items():
            if old := new and table.types.get(name):
                table.changes[name, "retyped"] = Change(dataset, name, "retyped", old, new)

    def _selected(self, dataset: Dataset, step: Step) -> dict[str, str | None]:
        database = dataset.parts[0] if len(dataset.parts) > 2 else None
        statement = Statement(step.sql, dataset.instance, database, [*dataset.parts[-2:-1]])
        claims = resolve_statement(statement, self._production.columns, None).claims
        return next((dict.fromkeys(each.columns) for each in claims if each.output and not each.gap), {})


def _net(table: _Table, dialect: str) -> Iterator[Change]:
    dataset = table.dataset
    if table.name is None:
        yield Change(dataset, None, "removed")
        return
    if table.name != dataset.parts:
        yield Change(dataset, None, "renamed", name_of(dataset), ".".join(table.name))
    now = {origin: name for name, origin in table.origins.items() if origin}
    before = [
        *dict.fromkeys([*table.types, *now, *(c for c, kind in table.changes if c and kind == "removed")])
    ]
    for name in before:
        if name in table.origins and table.origins[name] != name:
            # Another column has taken the name, so that readers go on, with other values.
            yield Change(dataset, name, "logic", name, table.origins[name])
        elif name not in now:
            yield Change(dataset, name, "removed", table.types.get(name))
        elif now[name] != name:
            yield Change(dataset, now[name], "renamed", name, now[name])
    for name, origin in table.origins.items():
        if origin is None and name not in before:
            yield table.changes.get((name, "added")) or Change(dataset, name, "added")
    for (column, kind), change in table.changes.items():
        types = {canonical_type(each, dialect) if each else None for each in (change.before, change.after)}
        if (
            kind not in ("added", "removed")
            and column in (None, *now)
            and (kind != "retyped" or len(types) > 1)
        ):
            yield change

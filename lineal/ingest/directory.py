"""Looks up declared NAMEs among the datasets and columns of one environment, many at a time."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, or_, select

from lineal.ingest.names import Dataset, dataset_of
from lineal.model import identity
from lineal.model.flows import End
from lineal.model.observation import DatasetRef
from lineal.sql.names import normalise_column
from lineal.store import bulk, naming
from lineal.store.link_tables import declared_flows
from lineal.store.schema_history import load_histories
from lineal.store.tables import (
    claim_columns,
    claims,
    columns,
    dataset_edges,
    datasets,
    descriptions,
    scopes,
    spans,
)

ANY_CHANGE = ""
"""The word watched by a NAME whose meaning no dataset's name foretells."""
NOTHING_MATCHES = "matches nothing"
SEVERAL_MATCH = "matches several things"
DROPPED = "is a column that has been dropped"


@dataclass
class Entry:
    dataset: Dataset
    name: str
    columns: list[str] | None = None
    """All that it has now, if that is known."""
    spelled: dict[str, list[str]] = field(default_factory=dict)
    """The columns that it has or once had, by their names in lower case."""


class Found(NamedTuple):
    name: str
    entry: Entry
    column: str | None = None


class Outcome(NamedTuple):
    found: Found | None
    problem: str | None
    words: set[str]
    """What to watch for a change of this outcome."""


class Directory:
    def __init__(self, connection: Connection, environment: str, ends: Collection[End]) -> None:
        self._connection = connection
        self._environment = environment
        self._rows: dict[str, list[Any]] = {}
        self._entries: dict[int, Entry | None] = {}
        names = {end.name for end in ends if not end.instance}
        endings = {ending for name in names for spelling in _bare(name) for ending, _ in _readings(spelling)}
        exact = [_dataset(end).id for end in ends if end.instance]
        rows = [row for ending in endings for row in self._ending_in(ending)]
        self._load([*rows, *bulk.fetch_by_id(connection, datasets, exact).values()])

    def look_up(self, end: End, *, but_not: int | None = None) -> Outcome:
        """`but_not` is the asset that asks, which may be named after the table that it shows."""
        if end.instance:
            entry = self.entry_of(_dataset(end))
            matches, words = [Found(entry.name, entry)], {naming.last_word(entry.name)}
        else:
            endings = [ending for spelling in _bare(end.name) for ending, _ in _readings(spelling)]
            words = set(map(naming.last_word, endings))
            matches = self._matches(end, but_not)
            if self._awaits_columns(end, matches):
                words.add(ANY_CHANGE)
        if len(matches) == 1 and end.column:
            matches = _columns_of(matches[0].entry, end.column)
        if len(matches) != 1:
            return Outcome(None, SEVERAL_MATCH if matches else NOTHING_MATCHES, words)
        return Outcome(matches[0], DROPPED if _is_dropped(matches[0]) else None, words)

    def entry_of(self, dataset: Dataset) -> Entry:
        if dataset.id not in self._entries:
            self._load(bulk.fetch_by_id(self._connection, datasets, [dataset.id]).values())
        return self._entries.get(dataset.id) or Entry(dataset, dataset.row()[2])

    def on_instance(self, instance: str, *, with_copies: bool) -> list[Entry]:
        rows = self._connection.execute(datasets.select().where(datasets.c.instance == instance)).all()
        self._load(rows)
        present = self._present({row.id for row in rows}, with_copies)
        return [entry for row in rows if row.id in present and (entry := self._entries[row.id])]

    def _awaits_columns(self, end: End, matches: list[Found]) -> bool:
        """A column can appear in a table that is itself unchanged, through a `select *` further up."""
        if matches:
            return bool(matches[0].column) and ("." not in end.name or not matches[0].entry.columns)
        tables = naming.column_splits(_bare(end.name)[-1])
        return not tables or any(self._named(table) for table, _ in tables)

    def _matches(self, end: End, but_not: int | None) -> list[Found]:
        for spelling in _bare(end.name):
            matches = [
                match
                for ending, column in _readings(spelling)[: 1 if end.column else None]
                for entry in self._named(ending)
                if entry.dataset.id != but_not
                for match in (_columns_of(entry, column) if column else [Found(entry.name, entry)])
            ]
            if not matches and not end.column:
                matches = self._bare_columns(spelling, but_not)
            # A column that is only taken on trust, or is gone, yields to anything that is known to exist.
            known = [each for each in matches if not each.column or each.column in (each.entry.columns or ())]
            if matches:
                return list(naming.closest_spelled(spelling, known or matches))
        return []

    def _bare_columns(self, name: str, but_not: int | None) -> list[Found]:
        having = select(columns.c.dataset_id).where(columns.c.folded == name.lower())
        rows = self._connection.execute(datasets.select().where(datasets.c.id.in_(having))).all()
        self._load(rows)
        entries = [self._entries[row.id] for row in rows if row.id != but_not]
        return [match for entry in entries if entry and entry.columns for match in _columns_of(entry, name)]

    def _named(self, ending: str) -> list[Entry]:
        return [entry for row in self._ending_in(ending) if (entry := self._entries[row.id])]

    def _ending_in(self, ending: str) -> list[Any]:
        if ending not in self._rows:
            rows = naming.datasets_ending_in(self._connection, ending)
            if not rows and "://" in ending:
                instance, _, name = ending.rpartition("/")
                named = naming.datasets_ending_in(self._connection, name)
                rows = [row for row in named if row.instance.lower() == instance.lower()]
            self._rows[ending] = rows
        return self._rows[ending]

    def _load(self, rows: Collection[Any]) -> None:
        new = {row.id: row for row in rows if row.id not in self._entries}
        if not new:
            return
        self._entries |= dict.fromkeys(new)
        present = self._present(set(new), with_copies=True)
        fields = self._fields({key for key in present if new[key].instance == identity.ASSETS})
        for dataset_id, history in load_histories(self._connection, present, self._environment).items():
            row, now = new[dataset_id], history.columns_at()
            entry = Entry(Dataset(row.id, row.instance, (row.name,)), row.name, list(now) if now else None)
            if row.instance == identity.ASSETS:
                entry.columns = list(dict.fromkeys([*(now or ()), *fields[dataset_id]]))
            earlier = [
                *(column.name for version in history.versions for column in version.columns),
                *(name for definition in history.definitions for name in definition.names),
            ]
            for names in (earlier, entry.columns or ()):
                spelled = defaultdict(list)
                for name in dict.fromkeys(names):
                    spelled[name.lower()].append(name)
                entry.spelled |= spelled
            self._entries[dataset_id] = entry

    def _present(self, wanted: set[int], with_copies: bool) -> set[int]:
        """Being named in a declaration does not keep a dataset alive; being made by a replication does."""
        undeclared = spans.c.job_id.not_in(select(declared_flows.c.id))
        made = or_(undeclared, claims.c.output_type.is_not(None)) if with_copies else undeclared
        source = dataset_edges.c.source_id
        found: set[int] = set()
        for query, key in (
            (self._described(select(descriptions.c.dataset_id)), descriptions.c.dataset_id),
            (self._held(select(claims.c.output_id), claims.c.id).where(made), claims.c.output_id),
            (self._held(select(source), dataset_edges.c.claim_id).where(undeclared), source),
        ):
            found |= {row[0] for row in bulk.fetch(self._connection, query, key, wanted - found)}
        return found

    def _fields(self, asset_ids: set[int]) -> dict[int, list[str]]:
        fields: dict[int, list[str]] = defaultdict(list)
        query = self._described(select(descriptions.c.dataset_id, descriptions.c.content))
        for dataset_id, content in bulk.fetch(self._connection, query, descriptions.c.dataset_id, asset_ids):
            fields[dataset_id] += [note["name"] for note in json.loads(content)["columns"]]
        query = select(columns.c.dataset_id, columns.c.name)
        query = query.join(claim_columns, claim_columns.c.column_id == columns.c.id)
        query = self._held(query, claim_columns.c.claim_id)
        query = query.where(spans.c.job_id.not_in(select(declared_flows.c.id)))
        for dataset_id, name in bulk.fetch(self._connection, query, columns.c.dataset_id, asset_ids):
            fields[dataset_id].append(name)
        return fields

    def _held(self, query: bulk.Query, claim_id: Any) -> bulk.Query:
        here = spans.c.environment == self._environment
        return query.join(spans, spans.c.claim_id == claim_id).where(here, spans.c.valid_to.is_(None))

    def _described(self, query: bulk.Query) -> bulk.Query:
        return query.join(scopes, scopes.c.id == descriptions.c.scope_id).where(
            scopes.c.environment == self._environment, descriptions.c.at >= scopes.c.described_at
        )


def column_in(entry: Entry, name: str) -> list[str]:
    """The dataset's spellings of a column. One whose columns nobody has seen is taken to have it."""
    if entry.columns is None:
        dialect = identity.dialect_of(entry.dataset.instance)
        return [normalise_column(name, dialect, quoted=False) if dialect else name]
    spellings = entry.spelled.get(name.lower(), [])
    return [name] if name in spellings else spellings


def _columns_of(entry: Entry, name: str) -> list[Found]:
    return [Found(f"{entry.name}.{column}", entry, column) for column in column_in(entry, name)]


def _is_dropped(found: Found) -> bool:
    return bool(found.column and found.entry.columns and found.column not in found.entry.columns)


def _bare(name: str) -> list[str]:
    return naming.spellings(name.strip())


def _readings(name: str) -> list[tuple[str, str | None]]:
    return [(name, None), *naming.column_splits(name)]


def _dataset(end: End) -> Dataset:
    return dataset_of(DatasetRef(end.instance or "", tuple(end.parts)))

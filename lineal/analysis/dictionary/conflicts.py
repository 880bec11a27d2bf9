"""Columns that share a name but not an origin, and columns whose sources disagree on the type."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.analysis.notes import KnownColumn, known_columns, still_there
from lineal.analysis.relationships import referring_columns
from lineal.model import identity
from lineal.model.dictionary import Conflicts, Meaning, Namesakes, TypeConflict, TypedSource
from lineal.sql.types import canonical_type
from lineal.store import bulk
from lineal.store.schema_history import load_histories
from lineal.store.tables import column_edges, columns, datasets

_OWN_TO_EACH_TABLE = ("id", "created_at", "updated_at")


def conflicts(lens: Lens, name: str | None = None) -> Conflicts:
    """Among the columns of this name, or among all."""
    if name:
        known = known_columns(lens, columns.c.folded, [name.lower()])
    else:
        query = select(columns.c.id, columns.c.dataset_id, columns.c.name)
        known = list(map(KnownColumn._make, lens.connection.execute(query)))
    origins = _Origins(lens, known)
    asked = still_there(lens, [column for column in known if origins.shows(column)])
    by_name = defaultdict(list)
    for column in asked:
        if name or column.name.lower() not in _OWN_TO_EACH_TABLE:
            by_name[column.name.lower()].append(column)
    found = (
        Namesakes(name=key, meanings=origins.meanings(each)) for key, each in by_name.items() if each[1:]
    )
    namesakes = sorted((each for each in found if each.meanings[1:]), key=lambda each: each.name)
    return Conflicts(namesakes=namesakes, types=origins.type_conflicts(asked))


class _Origins:
    """A column is its source again if it is a copy of it, or keeps its name, as in `lower(a) as a`."""

    def __init__(self, lens: Lens, known: list[KnownColumn]) -> None:
        self._lens = lens
        self._referred: dict[int, list[int]] = defaultdict(list)
        for target, places in referring_columns(lens).items():
            for place in places:
                self._referred[place.id].append(target)
        targets = {key for each in self._referred.values() for key in each}
        self._columns = {
            column.id: column for column in (*known, *known_columns(lens, columns.c.id, targets))
        }
        self._sources: dict[int, set[int]] = defaultdict(set)
        level = list(self._columns)
        while level:
            level = self._load(level)
        visible = lens.present({column.dataset_id for column in self._columns.values()})
        self._datasets = bulk.fetch_by_id(lens.connection, datasets, visible)

    def shows(self, column: KnownColumn) -> bool:
        return column.dataset_id in self._datasets

    def meanings(self, namesakes: list[KnownColumn]) -> list[Meaning]:
        """The columns, grouped by what connects them upstream. A foreign key means what it refers to."""
        neighbours = defaultdict(set)
        waiting = [column.id for column in namesakes]
        seen = set(waiting)
        for key in waiting:
            for source in (*self._sources.get(key, ()), *self._referred.get(key, ())):
                neighbours[key].add(source)
                neighbours[source].add(key)
                if source not in seen:
                    seen.add(source)
                    waiting.append(source)
        own, found = {column.id for column in namesakes}, []
        while seen:
            group = [seen.pop()]
            for key in group:
                group += (met := neighbours[key] & seen)
                seen -= met
            roots = (key for key in group if key not in self._sources)
            found.append(Meaning(origins=self._names(roots), columns=self._names(own.intersection(group))))
        return sorted(found, key=lambda each: (-len(each.columns), each.columns))

    def type_conflicts(self, asked: list[KnownColumn]) -> list[TypeConflict]:
        joined = {
            column: [self._columns[key] for key in sources if self.shows(self._columns[key])]
            for column in asked
            if len(sources := self._sources.get(column.id, ())) > 1
        }
        lens, feeding = self._lens, {source.dataset_id for each in joined.values() for source in each}
        histories = load_histories(lens.connection, feeding, lens.environment)
        schemas = {key: history.columns_at(lens.as_of) or {} for key, history in histories.items()}
        found = []
        for column, its_sources in joined.items():
            types = {
                each: type_ for each in its_sources if (type_ := schemas[each.dataset_id].get(each.name))
            }
            if len({self._kind(*each) for each in types.items()}) > 1:
                typed = [TypedSource(column=self._name(each), type=type_) for each, type_ in types.items()]
                typed.sort(key=lambda each: each.column)
                found.append(TypeConflict(column=self._name(column), sources=typed))
        return sorted(found, key=lambda each: each.column)

    def _load(self, column_ids: list[int]) -> list[int]:
        """Returns the sources that were not known yet."""
        edges = column_edges.c
        query = select(edges.target_id, edges.subtype, columns.c.id, columns.c.dataset_id, columns.c.name)
        query = self._lens.held(query.join(columns, columns.c.id == edges.source_id), edges.claim_id)
        query = query.where(edges.relation == "direct", edges.source_id != edges.target_id)
        new = []
        for target, subtype, key, dataset_id, name in self._lens.fetch(query, edges.target_id, column_ids):
            if subtype == "identity" or name.lower() == self._columns[target].name.lower():
                self._sources[target].add(key)
                if key not in self._columns:
                    self._columns[key] = KnownColumn(key, dataset_id, name)
                    new.append(key)
        return new

    def _kind(self, column: KnownColumn, type_: str) -> str:
        """Lengths and precisions may differ."""
        dialect = identity.dialect_of(self._datasets[column.dataset_id].instance) or ""
        base, _ = canonical_type(type_, dialect)
        return "varchar" if base in ("text", "string", "char") else base

    def _name(self, column: KnownColumn) -> str:
        return f"{self._datasets[column.dataset_id].name}.{column.name}"

    def _names(self, column_ids: Iterable[int]) -> list[str]:
        return sorted(map(self._name, filter(self.shows, (self._columns[key] for key in column_ids))))

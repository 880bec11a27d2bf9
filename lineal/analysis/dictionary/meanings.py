"""A column's description, tags and glossary terms. Descriptions are inherited along unchanged columns."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import select

from lineal.analysis.declarations import declared
from lineal.analysis.facts import DatasetFacts, describe
from lineal.analysis.lens import Lens
from lineal.analysis.notes import Annotations, KnownColumn
from lineal.analysis.patterns import names_match
from lineal.model.declared import Annotation
from lineal.store.tables import column_edges, columns


class Note(NamedTuple):
    description: str | None
    tags: list[str]
    inherited_from: str | None = None


class Meanings:
    def __init__(self, lens: Lens) -> None:
        declarations = declared(lens)
        self.glossary = declarations.glossary
        self.annotations = Annotations(
            each for each in declarations.annotations if each.description or each.tags
        )
        self.facts: dict[int, DatasetFacts] = {}
        """Of the datasets met so far that the viewer may see."""
        self._lens = lens
        self._notes: dict[int, dict[str, list[Note]]] = {}

    def load(self, dataset_ids: Iterable[int]) -> None:
        new = set(dataset_ids).difference(self._notes)
        self._notes |= {key: defaultdict(list) for key in new}
        for key, fact in describe(self._lens, new - self._lens.hidden(new)).items():
            self.facts[key] = fact
            for note in fact.description.get("columns", ()):
                self._notes[key][note["name"].lower()].append(Note(note["description"], note["tags"]))

    def of_dataset(self, fact: DatasetFacts) -> Note:
        own = Note(fact.description.get("text"), fact.description.get("tags", []))
        return _merged([own], self.annotations.of_dataset(fact.name))

    def of_columns(self, wanted: Collection[KnownColumn]) -> dict[int, Note]:
        notes: dict[int, Note] = {}
        known: dict[int, KnownColumn] = {}
        sources: dict[int, list[int]] = {}
        level = set(wanted)
        while level:
            self.load(column.dataset_id for column in level)
            known |= {column.id: column for column in level}
            notes |= {column.id: self._own(column) for column in level}
            copied = self._copied([column.id for column in level if not notes[column.id].description])
            sources |= {key: [source.id for source in each] for key, each in copied.items()}
            level = {source for each in copied.values() for source in each if source.id not in known}
        writers = _nearest_described(sources, [key for key, note in notes.items() if note.description])

        def inherited(key: int) -> Note:
            # The branches of a union may say different things, and then neither speaks for it.
            if len({notes[each].description for each in writers.get(key, ())}) != 1:
                return notes[key]
            name, origin = min((self.full_name(known[each]), each) for each in writers[key])
            return Note(notes[origin].description, notes[key].tags, name)

        return {column.id: inherited(column.id) for column in wanted}

    def terms_of(self, name: str) -> list[str]:
        return [term.name for term in self.glossary if any(names_match(each, name) for each in term.columns)]

    def full_name(self, column: KnownColumn) -> str:
        return f"{self.facts[column.dataset_id].name}.{column.name}"

    def _own(self, column: KnownColumn) -> Note:
        if not (fact := self.facts.get(column.dataset_id)):
            return Note(None, [])
        given = self._notes[fact.id].get(column.name.lower(), [])
        return _merged(given, self.annotations.of_column(fact.name, column.name))

    def _copied(self, column_ids: list[int]) -> dict[int, set[KnownColumn]]:
        """The sources of those columns that no job does anything to."""
        edges = column_edges.c
        query = select(edges.target_id, edges.subtype, columns.c.id, columns.c.dataset_id, columns.c.name)
        query = self._lens.held(query.join(columns, columns.c.id == edges.source_id), edges.claim_id)
        query = query.where(edges.relation == "direct")
        sources, changed = defaultdict(set), set()
        for target, subtype, *source in self._lens.fetch(query, edges.target_id, column_ids):
            sources[target].add(KnownColumn(*source))
            if subtype != "identity":
                changed.add(target)
        return {key: each for key, each in sources.items() if key not in changed}


def _merged(given: list[Note], annotations: list[Annotation]) -> Note:
    """As with owners: an annotation that gives the very name, then the sources, then patterns."""
    exact = [each for each in annotations if "*" not in each.match + (each.column or "")]
    ranked: list[Note | Annotation] = [*exact, *given, *annotations]
    description = next((each.description for each in ranked if each.description), None)
    return Note(description, list(dict.fromkeys(tag for each in ranked for tag in each.tags)))


def _nearest_described(sources: dict[int, list[int]], described: list[int]) -> dict[int, set[int]]:
    """For each copy, the first described column on each of its ways up."""
    copies = defaultdict(list)
    for key, its_sources in sources.items():
        for source in its_sources:
            copies[source].append(key)
    found: dict[int, set[int]] = defaultdict(set)
    waiting = [(key, key) for key in described]
    while waiting:
        key, origin = waiting.pop()
        for copy in copies.get(key, ()):
            if origin not in found[copy]:
                found[copy].add(origin)
                waiting.append((copy, origin))
    return found

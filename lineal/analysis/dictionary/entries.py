"""Lists and searches the dictionary."""

import json
import re
from collections.abc import Collection

from sqlalchemy import func, select

from lineal.analysis.column_lineage import column_lineage
from lineal.analysis.dictionary.meanings import Meanings, Note
from lineal.analysis.facts import DatasetFacts
from lineal.analysis.lens import Lens
from lineal.analysis.notes import KnownColumn
from lineal.analysis.patterns import names_match
from lineal.analysis.privacy.tracking import tags_reaching
from lineal.analysis.walk import Place
from lineal.model.dictionary import Dictionary, Entry, GlossaryTerm
from lineal.store.ids import public_id
from lineal.store.tables import claims, column_edges, columns, datasets, descriptions

_BATCH = 50


def dictionary(lens: Lens, place: Place | None, text: str, limit: int) -> Dictionary:
    """The entries of a dataset, of a column or of everything, that have each word of the text."""
    meanings, words = Meanings(lens), text.lower().split()
    waiting = (
        [place.dataset_id] if place else _likely_datasets(lens, meanings, max(words, key=len, default=""))
    )
    seen = set(waiting)
    found: list[Entry] = []
    while waiting and len(found) <= limit:
        batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
        matches = [each for each in _entries(lens, meanings, lens.present(batch)) if _has(words, each)]
        found += [each for each in matches if not place or public_id(place.id) in (each.id, each.dataset_id)]
        if words and not place:
            heirs = _heirs(lens, [int(each.id, 16) for each in matches if each.description]) - seen
            seen |= heirs
            waiting += sorted(heirs)
    entries = sorted(found[:limit], key=lambda each: (each.dataset, each.dataset_id))
    reaching = tags_reaching(lens, {int(each.dataset_id, 16) for each in entries})
    for entry in entries:
        entry.tags += sorted(reaching[int(entry.id, 16)].difference(map(str.lower, entry.tags)))
    used = {name for entry in entries for name in entry.terms}
    terms = [
        GlossaryTerm(name=term.name, definition=term.definition)
        for term in meanings.glossary
        if term.name in used or (not place and _in(words, term.name, term.definition))
    ]
    return Dictionary(entries=entries, terms=terms, truncated=len(found) > limit)


def _entries(lens: Lens, meanings: Meanings, dataset_ids: Collection[int]) -> list[Entry]:
    meanings.load(dataset_ids)
    facts = sorted((meanings.facts[key] for key in dataset_ids), key=lambda fact: fact.name)
    listed = column_lineage(lens, facts)
    notes = meanings.of_columns(
        [KnownColumn(c.id, key, c.name) for key, each in listed.items() for c in each]
    )

    def entry(fact: DatasetFacts, key: int, column: str | None, type_: str | None, note: Note) -> Entry:
        return Entry(
            id=public_id(key),
            dataset_id=public_id(fact.id),
            dataset=fact.name,
            column=column,
            type=type_,
            terms=meanings.terms_of(f"{fact.name}.{column}" if column else fact.name),
            **note._asdict(),
        )

    entries = []
    for fact in facts:
        entries.append(entry(fact, fact.id, None, fact.type, meanings.of_dataset(fact)))
        entries += [entry(fact, each.id, each.name, each.type, notes[each.id]) for each in listed[fact.id]]
    return entries


def _has(words: list[str], entry: Entry) -> bool:
    return _in(words, entry.column or entry.dataset, entry.description, *entry.terms, *entry.tags)


def _in(words: list[str], *texts: str | None) -> bool:
    joined = " ".join(filter(None, texts)).lower()
    return all(word in joined for word in words)


def _likely_datasets(lens: Lens, meanings: Meanings, word: str) -> list[int]:
    """Those in whose own names and notes the word may stand, by name."""
    connection = lens.connection
    names = dict(connection.execute(select(datasets.c.id, datasets.c.name).order_by(datasets.c.name)).all())
    if not word:
        return list(names)
    # Descriptions are JSON, where the two cases of a letter beyond ASCII have unrelated escapes.
    stored = json.dumps(max(re.findall("[ -~]*", word), key=len))[1:-1]
    noted = func.lower(descriptions.c.content).contains(stored, autoescape=True)
    likely = set(connection.scalars(select(descriptions.c.dataset_id).where(noted)))
    named = columns.c.folded.contains(word, autoescape=True)
    likely.update(connection.scalars(select(columns.c.dataset_id).where(named).distinct()))
    terms = [each for term in meanings.glossary if word in term.name.lower() for each in term.columns]
    tables = [*terms, *(each.rpartition(".")[0] or "*" for each in terms)]

    def is_declared(name: str) -> bool:
        notes = meanings.annotations.of_dataset(name) + meanings.annotations.of_columns(name)
        is_noted = any(_in([word], each.description, *each.tags) for each in notes)
        return is_noted or any(names_match(each, name) for each in tables)

    return [key for key, name in names.items() if key in likely or word in name.lower() or is_declared(name)]


def _heirs(lens: Lens, column_ids: list[int]) -> set[int]:
    edges = column_edges.c
    query = select(claims.c.output_id).join(column_edges, edges.claim_id == claims.c.id)
    query = lens.held(query, edges.claim_id).where(edges.subtype == "identity")
    return {row[0] for row in lens.fetch(query, edges.source_id, column_ids)}

"""Which tags mean personal data, and which columns people gave them to."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sqlalchemy import select

from lineal.analysis.declarations import declared
from lineal.analysis.lens import Lens
from lineal.analysis.notes import Annotations, KnownColumn, known_columns, still_there
from lineal.analysis.patterns import names_match
from lineal.analysis.walk import Place
from lineal.store.ids import column_id
from lineal.store.schema_history import load_histories
from lineal.store.tables import columns, datasets, descriptions

_WORDS = "pii|phi|pci|spi|gdpr|hipaa|ccpa|personal|sensitive|confidential"
_PERSONAL = re.compile(rf"\b(?:{_WORDS})\b")
_DENIED = re.compile(rf"\b(?:no|non|not) (?:{_WORDS})\b|\b(?:{_WORDS}) (?:false|no|none|free|nonsensitive)$")
_FEW_DATASETS = 500
Wanted = Callable[[str], bool]


@lru_cache(maxsize=4096)
def is_personal(tag: str) -> bool:
    """True of `pii`, `pii:email` and `contains_phi`, but not of `non_pii` or `pii:false`."""
    words = " ".join(re.findall("[a-z]+", tag))
    return bool(_PERSONAL.search(words)) and not _DENIED.search(words)


def covers(general: str, tag: str) -> bool:
    """`pii` covers itself and kinds of it, like `pii:email`."""
    return tag == (folded := general.strip().lower()) or tag.startswith((f"{folded}:", f"{folded}."))


@dataclass
class Tagged:
    places: dict[Place, set[str]] = field(default_factory=lambda: defaultdict(set))
    names: dict[int, str] = field(default_factory=dict)
    """Of the columns, since some are named by nothing but their tag."""
    other_tags: set[str] = field(default_factory=set)


@dataclass
class _Stated:
    whole: set[str] = field(default_factory=set)
    by_name: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    by_pattern: list[tuple[str, set[str]]] = field(default_factory=list)


def find_tagged(lens: Lens, wanted: Wanted, within: Collection[int] | None) -> Tagged:
    """The places that people tagged, in these datasets or in all. Tags are folded to lower case."""
    tagged = Tagged()
    stated: dict[int, _Stated] = defaultdict(_Stated)

    def picked(tags: Iterable[str]) -> set[str]:
        return set(filter(wanted, (tag.strip().lower() for tag in tags)))

    for dataset_id, scope_id, content in _tagged_descriptions(lens, within):
        description = json.loads(content)
        if tags := picked(description["tags"]):
            stated[dataset_id].whole |= tags
        for note in description["columns"]:
            if not note["tags"]:
                continue
            if tags := picked(note["tags"]):
                stated[dataset_id].by_name[note["name"].lower()] |= tags
            elif scope_id not in lens.rights.hidden_scopes:
                tagged.other_tags.update(note["tags"])
    _add_annotations(lens, picked, within, stated)
    _place(lens, stated, tagged)
    return tagged


def _tagged_descriptions(lens: Lens, within: Collection[int] | None) -> Iterable[Any]:
    own = descriptions.c
    query = lens.described(select(own.dataset_id, own.scope_id, own.content))
    query = query.where(own.content.contains('"tags":["'))
    return lens.connection.execute(query) if within is None else lens.fetch(query, own.dataset_id, within)


def _add_annotations(
    lens: Lens,
    picked: Callable[[Iterable[str]], set[str]],
    within: Collection[int] | None,
    stated: dict[int, _Stated],
) -> None:
    tagging = [each for each in declared(lens).annotations if picked(each.tags)]
    if not tagging:
        return
    annotations, query = Annotations(tagging), select(datasets.c.id, datasets.c.name)
    rows = lens.connection.execute(query) if within is None else lens.fetch(query, datasets.c.id, within)
    for dataset_id, name in rows:
        for each in annotations.of_dataset(name):
            stated[dataset_id].whole |= picked(each.tags)
        for each in annotations.of_columns(name):
            stated[dataset_id].by_pattern.append((each.column or "", picked(each.tags)))


def _place(lens: Lens, stated: dict[int, _Stated], tagged: Tagged) -> None:
    found: dict[KnownColumn, set[str]] = {}
    for column in _candidates(lens, stated):
        said = stated[column.dataset_id]
        tags = set(said.by_name.get(column.name.lower(), ()))
        tags.update(*(each for pattern, each in said.by_pattern if names_match(pattern, column.name)))
        if tags or said.whole:
            found[column] = tags
    found = {column: found[column] for column in still_there(lens, found)}
    found |= _of_unseen_columns(lens, stated, found)
    # A dataset's tag is about all of its columns, unless some of them say that they are the ones.
    rest = {dataset_id: said.whole.copy() for dataset_id, said in stated.items() if said.whole}
    for column, tags in found.items():
        if whole := rest.get(column.dataset_id):
            whole -= {general for general in whole if any(covers(general, tag) for tag in tags)}
    for column, tags in found.items():
        if all_tags := tags.union(rest.get(column.dataset_id, ())):
            tagged.places[Place(column.id, column.dataset_id)] = all_tags
            tagged.names[column.id] = column.name
    for dataset_id in rest.keys() - {column.dataset_id for column in found}:
        tagged.places[Place.of_dataset(dataset_id)] = rest[dataset_id]


def _candidates(lens: Lens, stated: dict[int, _Stated]) -> list[KnownColumn]:
    """The columns that a tag may be about. Going by their names spares reading all the others."""
    noted = {column_id(key, name): key for key, said in stated.items() for name in said.by_name}
    found = known_columns(lens, columns.c.id, noted)
    spelled_otherwise = {noted[key] for key in noted.keys() - {column.id for column in found}}
    whole = spelled_otherwise.union(key for key, said in stated.items() if said.whole)
    matched = {key for key, said in stated.items() if said.by_pattern}
    if len(matched) <= _FEW_DATASETS:
        return found + known_columns(lens, columns.c.dataset_id, whole | matched)
    patterns = {pattern for key in matched for pattern, _ in stated[key].by_pattern}
    every = lens.connection.scalars(select(columns.c.folded).distinct())
    names = [name for name in every if any(names_match(each, name) for each in patterns)]
    found += (each for each in known_columns(lens, columns.c.folded, names) if each.dataset_id in matched)
    return found + known_columns(lens, columns.c.dataset_id, whole)


def _of_unseen_columns(
    lens: Lens, stated: dict[int, _Stated], found: Collection[KnownColumn]
) -> dict[KnownColumn, set[str]]:
    """A note is taken on trust where nobody has seen the dataset's columns."""
    seen = {(column.dataset_id, column.name.lower()) for column in found}
    unseen = [(key, name) for key, said in stated.items() for name in said.by_name if (key, name) not in seen]
    histories = load_histories(lens.connection, {key for key, _ in unseen}, lens.environment)
    return {
        KnownColumn(column_id(key, name), key, name): stated[key].by_name[name]
        for key, name in unseen
        if not histories[key].columns_at(lens.as_of)
    }

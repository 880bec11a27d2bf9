"""The declassifications at which tags stop."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from lineal.analysis.lens import Lens
from lineal.analysis.notes import Annotations, known_columns
from lineal.analysis.privacy.tags import covers
from lineal.model.declared import Annotation
from lineal.store import bulk
from lineal.store.tables import columns, datasets


class Mark(NamedTuple):
    """A tag at a column, or at a whole dataset."""

    id: int
    dataset_id: int
    tag: str
    masked: bool = False
    possible: bool = False


class Stops:
    def __init__(self, lens: Lens, annotations: Iterable[Annotation]) -> None:
        self._lens = lens
        self._given = [each for each in annotations if each.declassifies]
        self._annotations = Annotations(self._given)
        self._loaded: set[int] = set()
        self._rules: dict[int, list[Annotation]] = {}
        """By dataset or column."""

    def among(self, marks: Collection[Mark]) -> set[Mark]:
        if self._given and (new := {mark.dataset_id for mark in marks} - self._loaded):
            self._load(new)
        return {mark for mark in marks if self.rule_for(mark)} if self._rules else set()

    def rule_for(self, mark: Mark) -> Annotation | None:
        for key in mark[:2]:
            for rule in self._rules.get(key, ()):
                if any(covers(general, mark.tag) for general in rule.declassifies):
                    return rule
        return None

    def _load(self, dataset_ids: set[int]) -> None:
        self._loaded |= dataset_ids
        rows = bulk.fetch_by_id(self._lens.connection, datasets, dataset_ids)
        self._rules |= {key: self._annotations.of_dataset(row.name) for key, row in rows.items()}
        by_column = [key for key, row in rows.items() if self._annotations.of_columns(row.name)]
        for key, dataset_id, name in known_columns(self._lens, columns.c.dataset_id, by_column):
            self._rules[key] = self._annotations.of_column(rows[dataset_id].name, name)

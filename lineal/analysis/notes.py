"""What people wrote about datasets and columns, from their sources and from declared annotations."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select

from lineal.analysis.lens import Lens
from lineal.analysis.patterns import AnnotationIndex, names_match
from lineal.model.declared import Annotation
from lineal.store.schema_history import load_histories
from lineal.store.tables import claim_columns, column_edges, columns


class KnownColumn(NamedTuple):
    id: int
    dataset_id: int
    name: str


class Annotations:
    """Finds the annotations of a dataset or a column, the most specific first."""

    def __init__(self, annotations: Iterable[Annotation]) -> None:
        given = list(annotations)
        self._of_datasets = AnnotationIndex(each for each in given if not each.column)
        self._of_columns = AnnotationIndex(_about_columns(given))

    def of_dataset(self, dataset: str) -> list[Annotation]:
        return self._of_datasets.matching(dataset)

    def of_columns(self, dataset: str) -> list[Annotation]:
        return self._of_columns.matching(dataset)

    def of_column(self, dataset: str, column: str) -> list[Annotation]:
        return [each for each in self.of_columns(dataset) if names_match(each.column or "", column)]


def _about_columns(annotations: list[Annotation]) -> Iterator[Annotation]:
    for each in annotations:
        table, _, last = each.match.rpartition(".")
        if each.column:
            yield each
        elif table and last != "*":
            # A NAME may be a column's.
            yield replace(each, match=table, column=last)


def known_columns(lens: Lens, key: ColumnElement[Any], values: Collection[Any]) -> list[KnownColumn]:
    """The columns with these keys that any source has ever named."""
    query = select(columns.c.id, columns.c.dataset_id, columns.c.name)
    return list(map(KnownColumn._make, lens.fetch(query, key, values)))


def still_there(lens: Lens, known: Collection[KnownColumn]) -> list[KnownColumn]:
    """Those that a job writes or reads, or that their dataset's schema has."""
    unseen = {column.id for column in known}
    for key in (claim_columns.c.column_id, column_edges.c.source_id):
        query = lens.held(select(key), key.table.c.claim_id).distinct()
        unseen -= {row[0] for row in lens.fetch(query, key, unseen)}
    doubted = {column.dataset_id for column in known if column.id in unseen}
    histories = load_histories(lens.connection, doubted, lens.environment)
    schemas = {key: history.columns_at(lens.as_of) or {} for key, history in histories.items()}
    return [each for each in known if each.id not in unseen or each.name in schemas[each.dataset_id]]

"""Settles a reported name into a dataset of the store."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from lineal.model import identity
from lineal.model.observation import Column, DatasetRef
from lineal.sql.names import normalise_column, normalise_table
from lineal.sql.result import TableName
from lineal.store.ids import column_id, id_of


class Dataset(NamedTuple):
    id: int
    instance: str
    parts: tuple[str, ...]

    def column_name(self, spelling: str) -> str:
        dialect = identity.dialect_of(self.instance)
        return normalise_column(spelling, dialect) if dialect else spelling

    def by_name(self, columns: Iterable[Column]) -> dict[str, Column]:
        return {self.column_name(column.name): column for column in columns}

    def row(self) -> tuple[int, str, str, str, str]:
        name = identity.full_name(self.instance, self.parts)
        is_path = self.instance != identity.ASSETS and not identity.dialect_of(self.instance)
        label = name.rpartition("/")[2] if is_path else self.parts[-1]
        return self.id, self.instance, name, label or name, name.lower()[::-1]


@lru_cache(maxsize=65536)
def dataset_of(ref: DatasetRef) -> Dataset:
    dialect = identity.dialect_of(ref.instance)
    return _dataset(ref.instance, normalise_table(ref.parts, ref.quoted, dialect) if dialect else ref.parts)


@lru_cache(maxsize=65536)
def dataset_in_sql(instance: str, name: TableName) -> Dataset:
    if not name.is_file:
        return _dataset(instance, name.parts)
    ref = identity.dataset_from_uri(name.parts[0])
    return _dataset(identity.FILES if ref.instance == identity.ASSETS else ref.instance, ref.parts)


@lru_cache(maxsize=65536)
def column_row(dataset_id: int, name: str) -> tuple[int, int, str, str]:
    return column_id(dataset_id, name), dataset_id, name, name.lower()


def _dataset(instance: str, parts: tuple[str, ...]) -> Dataset:
    return Dataset(id_of("dataset", instance, *parts), instance, parts)

"""Finds datasets by any part of their names, which no plain index of a database can."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from sqlalchemy import Connection, func, select

from lineal.analysis.lens import Lens, once_per_lens
from lineal.store.keys import one_of
from lineal.store.stamps import kept_until_changed
from lineal.store.tables import datasets

_BREAK = "\x1f"
_PIECES = 4
_FEW = 50
_ALL_ENDINGS = select(func.aggregate_strings(datasets.c.ending, _BREAK))
_SOME_ENDINGS = _ALL_ENDINGS.where(one_of(datasets.c.id))
_NAMED = datasets.select().where(one_of(datasets.c.ending)).order_by(datasets.c.name, datasets.c.instance)


class NameIndex:
    """Names in lower case, the shortest first. They are one text, which `find` reads in a millisecond."""

    def __init__(self, endings: str | None) -> None:
        self._names = sorted(sorted((endings or "")[::-1].split(_BREAK)), key=len)
        self._text = _BREAK.join(["", *self._names, ""])

    def containing(self, part: str) -> Iterator[str]:
        text, end = self._text, 0
        while (at := text.find(part, end + 1)) > 0 and (end := text.find(_BREAK, at)) > 0:
            yield text[text.rfind(_BREAK, 0, at) + 1 : end]

    def matching(self, typed: str) -> Iterator[str]:
        """Those that end in the text, then the others that contain it."""
        rest = self.containing(typed)
        first = list(islice(rest, _FEW))
        # A rare text has had its one reading of all names by now.
        ending = first if len(first) < _FEW else self.containing(typed + _BREAK)
        yield from (name for name in ending if name.endswith(typed))
        yield from (name for name in chain(first, rest) if not name.endswith(typed))

    def like(self, typed: str) -> Iterator[str]:
        """All, starting with those that hold the most pieces of this name, as a slip spoils few pieces."""
        size = max(2, -(-len(typed) // _PIECES))
        pieces = [typed[max(0, end - size) : end] for end in range(len(typed), 0, -size)]
        shared = Counter(chain.from_iterable(map(self.containing, pieces)))
        yield from sorted(sorted(shared, key=len), key=shared.__getitem__, reverse=True)
        yield from (name for name in self._names if name not in shared)


@once_per_lens
def name_index(lens: Lens) -> NameIndex:
    """Has the names of all present datasets, and others: `first_present` tells them apart."""
    if lens.few_datasets is None:
        return _of_all(lens.connection)
    return NameIndex(lens.run(_SOME_ENDINGS, keys=lens.few_datasets).scalar())


@kept_until_changed("datasets")
def _of_all(connection: Connection) -> NameIndex:
    return NameIndex(connection.scalar(_ALL_ENDINGS))


def named(lens: Lens, names: Iterable[str]) -> list[Any]:
    """Rows of the datasets with these names from the index, in their order."""
    ranks = {name[::-1]: rank for rank, name in enumerate(names)}
    return sorted(lens.rows(_NAMED, ranks), key=lambda row: ranks[row.ending])


def first_present(lens: Lens, names: Iterator[str], count: int) -> list[Any]:
    found: dict[int, Any] = {}
    size = count
    while len(found) < count and (batch := list(islice(names, size))):
        rows = named(lens, batch)
        present = lens.present([row.id for row in rows])
        found |= {row.id: row for row in rows if row.id in present}
        size *= 2
    return list(found.values())[:count]

"""The rules by which a NAME picks datasets and columns, for questions and for declarations alike."""

import re
from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection, bindparam

from lineal.store.tables import datasets

_QUOTES = dict.fromkeys(map(ord, '"`[]'))
LAST_LETTER = chr(0x10FFFF)
_BY_ENDING = datasets.select().where(
    datasets.c.ending >= bindparam("low"), datasets.c.ending < bindparam("high")
)


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=_Named)


def spellings(typed: str) -> list[str]:
    """The name as it is, then without SQL's quotes."""
    return list(dict.fromkeys((typed, typed.translate(_QUOTES))))


def column_splits(name: str) -> list[tuple[str, str]]:
    """Every way to read the name as a dataset and a column. A nested column has dots of its own."""
    return [(name[:dot], name[dot + 1 :]) for dot, letter in enumerate(name) if letter == "."]


def last_word(name: str) -> str:
    """What a dataset's name has in common with each of its endings."""
    return re.split(r"[./]", name.lower())[-1]


def datasets_ending_in(connection: Connection, ending: str) -> list[Any]:
    """Rows of the datasets whose name ends in these whole words, in any letter case."""
    if not ending:
        return []
    start = ending.lower()[::-1]
    rows = connection.execute(_BY_ENDING, {"low": start, "high": start + LAST_LETTER})
    return [row for row in rows if ending[0] == "/" or row.ending[len(start) :][:1] in ("", ".", "/")]


def closest_spelled(typed: str, matches: Sequence[Named]) -> Sequence[Named]:
    """A whole name wins over an ending, and one in the same letter case over another."""
    return (
        [match for match in matches if match.name == typed]
        or [match for match in matches if match.name.lower() == typed.lower()]
        or matches
    )

"""Column types across platforms."""

import re
from functools import lru_cache

from lineal.sql.types import canonical_type

_QUOTED = re.compile(r"""'[^'\\]*'|"[^"\\]*\"""")
_BRACKETED = re.compile(r"\([\w ,.]*\)|\[\d*\]|<[\w ,.:]*>")
_PLAIN_TYPE = re.compile(
    r"[\w.]+(?: +(?:_|varying|precision|with|without|local|time|zone|unsigned|to|year|month|day|hour|minute"
    r"|second))*",
    re.IGNORECASE,
)


def same_type(old: str | None, old_dialect: str, new: str | None, new_dialect: str) -> bool:
    """An unknown type differs from none."""
    if not old or not new:
        return True
    new_there = spelled(new, new_dialect, old_dialect) or new
    if canonical_type(old, old_dialect) == canonical_type(new_there, old_dialect):
        # The labels of an enumeration are part of the type, letter case included.
        return re.findall("'[^']*'", old) == re.findall("'[^']*'", new_there)
    return old_dialect != new_dialect and spelled(old, old_dialect, old_dialect) == new_there


@lru_cache(maxsize=4096)
def spelled(type_: str | None, dialect: str, wanted: str) -> str | None:
    """The type in another dialect. None if it is unknown, or if the text is more than a type."""
    if not type_ or not _is_only_a_type(type_):
        return None
    if dialect == wanted:
        return type_
    # The API server should not load the SQL parser for a question that few ask.
    from sqlglot import exp
    from sqlglot.errors import SqlglotError

    try:
        return exp.DataType.build(type_, dialect=dialect).sql(wanted)
    except SqlglotError:
        return None


def _is_only_a_type(text: str) -> bool:
    text, found = _QUOTED.sub("_", text), 1
    while found:
        text, found = _BRACKETED.subn(" _", text)
    return _PLAIN_TYPE.fullmatch(text) is not None

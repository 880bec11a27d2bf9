"""Each dialect's rules of letter case, so that catalogs and statements agree on a name."""

import posixpath
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

Fold = Callable[[str], str]


class CaseRules(NamedTuple):
    table: Fold
    quoted_table: Fold
    column: Fold
    quoted_column: Fold


@cache
def case_rules(dialect: str) -> CaseRules:
    from sqlglot.dialects.dialect import Dialect

    known = Dialect.get(dialect) or Dialect
    strategy = known.NORMALIZATION_STRATEGY.name
    is_mysql = any(base.__name__ == "MySQL" for base in known.__mro__)
    if is_mysql or strategy == "CASE_INSENSITIVE_EXCEPT_TABLES":
        return CaseRules(str, str, str.lower, str.lower)
    if strategy == "CASE_SENSITIVE":
        return CaseRules(str, str, str, str)
    fold = str.upper if strategy.endswith("UPPERCASE") else str.lower
    quoted = fold if strategy.startswith("CASE_INSENSITIVE") else str
    return CaseRules(fold, quoted, fold, quoted)


def normalise_table(parts: Sequence[str], quoted: Sequence[bool] | None, dialect: str) -> tuple[str, ...]:
    """`quoted` is None for parts that are spelled exactly as the catalog holds them."""
    rules = case_rules(dialect)
    if quoted is None:
        return tuple(map(rules.quoted_table, parts))
    return tuple(
        rules.quoted_table(part) if is_quoted else rules.table(part)
        for part, is_quoted in zip(parts, quoted, strict=True)
    )


def normalise_column(name: str, dialect: str, quoted: bool = True) -> str:
    rules = case_rules(dialect)
    return rules.quoted_column(name) if quoted else rules.column(name)


def normalise_path(location: str) -> str:
    """One spelling for `./data/a.csv` and `data//a.csv`. URLs and stages stay as they are."""
    is_path = location and ":" not in location and not location.startswith("@")
    return posixpath.normpath(location) if is_path else location

"""Each dialect's rules of letter case, so that catalogs and statements agree on a name."""

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple

Fold = Callable[[str], str]


class CaseRules(NamedTuple):
    table: Fold
    quoted_table: Fold
    column: Fold
    quoted_column: Fold


def _cut(name: str) -> str:
    """PostgreSQL keeps 63 bytes of a name."""
    return (
        name
        if len(name) < 64 and name.isascii()
        else name.encode(errors="replace")[:63].decode(errors="ignore")
    )


def _lower_and_cut(name: str) -> str:
    return name.lower() if len(name) < 64 and name.isascii() else _cut(name.lower())


# Stored ids follow from these, so they must not move with a release of sqlglot. A test compares the two.
_DIALECTS_BY_RULES = {
    CaseRules(str.lower, str.lower, str.lower, str.lower): (
        "athena databricks duckdb dune hive presto redshift solr spark spark2 sqlite teradata trino tsql"
    ),
    CaseRules(str, str, str.lower, str.lower): "bigquery doris mysql singlestore starrocks",
    CaseRules(str.upper, str, str.upper, str): "exasol oracle snowflake",
    CaseRules(_lower_and_cut, _cut, _lower_and_cut, _cut): "postgres",
    CaseRules(str, str, str, str): "clickhouse fabric",
}
_RULES = {dialect: rules for rules, dialects in _DIALECTS_BY_RULES.items() for dialect in dialects.split()}
_LOWER_UNLESS_QUOTED = CaseRules(str.lower, str, str.lower, str)


def case_rules(dialect: str) -> CaseRules:
    return _RULES.get(dialect, _LOWER_UNLESS_QUOTED)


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

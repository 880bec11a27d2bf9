"""Measures a table and its columns with one query."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from lineal.errors import InputError
from lineal.model.observation import Column, ColumnProfile, DatasetRef, DatasetReport
from lineal.sources.warehouse.database import Database, fetch, quoted
from lineal.sources.warehouse.inventory import Table

MARK = "lineal_profile"
"""Tells these queries from people's in a query history."""
MAX_COLUMNS = 500
"""Of one table. Three figures for each must fit PostgreSQL's 1,664 items in a select list."""
_SHARES = (0.1, 0.5, 0.9)
_NUMERIC = re.compile(
    r"(?:u?(?:tiny|small|medium|big|huge)?int(?:eger|\d)?|numeric|decimal|real|float\d?"
    r"|double(?: precision)?)(?: ?\([\d, ]+\))?",
    re.IGNORECASE,
)
_COMPARABLE_IN_POSTGRES = re.compile(r"(?:text|char|bool|date|time|uuid)[^\[]*")

MayKeepValues = Callable[[DatasetRef, str], bool]


def check_profiled(database: Database) -> None:
    if database.platform not in ("postgres", "duckdb", "sqlite"):
        raise InputError("Profiles work on PostgreSQL, DuckDB and SQLite. Scan this database without them.")


def profile_tables(
    database: Database, tables: list[Table], may_keep_values: MayKeepValues, failures: list[str]
) -> Iterator[DatasetReport]:
    """Quantiles are values, so they are not even asked for where `may_keep_values` says no."""
    with database.connected() as connection:
        for table in tables:
            if table.description.type == "view":
                continue
            try:
                with database.reading(connection) as cursor:
                    report = _profile(cursor, database.platform, table, may_keep_values)
                yield report
            except Exception as error:  # Drivers share no root exception, and their messages quote rows.
                failures.append(
                    f"{'.'.join(table.ref.parts)} could not be profiled ({type(error).__name__})."
                )


def _profile(cursor: Any, platform: str, table: Table, may_keep_values: MayKeepValues) -> DatasetReport:
    columns = (table.columns or [])[:MAX_COLUMNS]
    source = quoted(table.ref.instance, *table.ref.parts)
    items = [f"count(*) as {MARK}"]
    for place, column in enumerate(columns):
        figures = _figures(platform, source, column, may_keep_values(table.ref, column.name))
        items += [f"{figure} as f{place}_{index}" for index, figure in enumerate(figures)]
    rows, *answers = fetch(cursor, f"select {', '.join(items)} from {source}")[0]
    filled, distinct, quantiles = (answers[start::3] for start in range(3))
    profiles = [
        ColumnProfile(column.name, (rows - count) / rows if rows else None, kinds, _finite(values))
        for column, count, kinds, values in zip(columns, filled, distinct, quantiles, strict=True)
    ]
    return DatasetReport(table.ref, row_count=rows, profiles=profiles)


def _figures(platform: str, source: str, column: Column, with_values: bool) -> Iterator[str]:
    name, is_number = quoted(platform, column.name), bool(_NUMERIC.fullmatch(column.type or ""))
    yield f"count({name})"
    # PostgreSQL cannot compare json, xml or points.
    as_text = platform == "postgres" and not (
        is_number or _COMPARABLE_IN_POSTGRES.fullmatch(column.type or "")
    )
    yield f"count(distinct {name}{'::text' if as_text else ''})"
    if not (is_number and with_values):
        yield "null"
    elif platform == "postgres":
        yield f"percentile_cont(array{list(_SHARES)}) within group (order by {name}::float8)"
    elif platform == "duckdb":
        yield f"quantile_cont({name}::double, {list(_SHARES)})"
    else:
        yield _sqlite_quantiles(source, name)


def _sqlite_quantiles(source: str, name: str) -> str:
    """SQLite has no such function, and lets any column hold text. Each row weighs by its nearness in rank."""
    sums = (f"sum(value * max(0, 1 - abs(place - {share} * last)))" for share in _SHARES)
    return f"""(
        select {" || ',' || ".join(sums)} from (
            select {name} as value, row_number() over (order by {name}) - 1 as place,
                   count(*) over () - 1 as last
            from {source} where typeof({name}) in ('integer', 'real')))"""


def _finite(values: str | list[float] | None) -> list[float] | None:
    numbers = [float(each) for each in (values.split(",") if isinstance(values, str) else values or ())]
    return numbers if numbers and all(map(math.isfinite, numbers)) else None

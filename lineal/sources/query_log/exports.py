"""Reads exports of Snowflake's QUERY_HISTORY, BigQuery's JOBS and Databricks' system.query.history."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from lineal.errors import InputError
from lineal.sources.query_log.history import Execution, History
from lineal.sources.query_log.rows import Row, is_json, read_rows
from lineal.sources.query_log.times import seconds_of

_FAILED = "failed or unfinished"
_NULLS = frozenset({"", "null", "NULL", "\\N", "None", "{}"})
_DESTINATION = ("project_id", "dataset_id", "table_id")


class Format(NamedTuple):
    platform: str
    sql: str
    status: str
    read: Callable[[Row], Execution | str]
    """A row's execution, or why it is left out."""


def read_exports(paths: list[Path]) -> History:
    firsts = [next(_rows(path), (0, {}))[1] for path in paths]
    formats = [_format_of(path, row) for path, row in zip(paths, firsts, strict=True)]
    if len(set(formats)) > 1:
        raise InputError("The files are from different platforms. Ingest each platform's on their own.")
    left_out: Counter[str] = Counter()
    executions = chain.from_iterable(_executions(path, formats[0], left_out) for path in paths)
    return History(formats[0].platform, executions, left_out)


def _rows(path: Path) -> Iterator[tuple[int, Row]]:
    return read_rows(path, _COLUMNS, [each.sql for each in _FORMATS])


def _format_of(path: Path, row: Row) -> Format:
    if not row:
        raise InputError(f"{path} has no rows of a query history. Check the export's columns and its filter.")
    # BigQuery's JSON leaves out what is null, as the query of a load job is.
    found = next((each for each in _FORMATS if each.sql in row), _BIGQUERY if "state" in row else None)
    if found is None:
        raise InputError(
            f"{path} has no query_text, statement_text or query. Export the column with the SQL."
        )
    needed = [found.status]
    if found is _BIGQUERY and not is_json(path) and "error_result_reason" not in row:
        needed.append("error_result")
    if missing := [column for column in needed if column not in row]:
        raise InputError(f"{path} has no column {missing[0]}, which tells failed queries. Export it too.")
    return found


def _executions(path: Path, kind: Format, left_out: Counter[str]) -> Iterator[Execution]:
    for line, row in _rows(path):
        try:
            outcome = kind.read(row)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        if isinstance(outcome, str):
            left_out[outcome] += any(row.values())
        elif outcome.sql:
            yield outcome
        else:
            left_out["without SQL"] += 1


def _snowflake(row: Row) -> Execution | str:
    if _text(row, "execution_status").upper() != "SUCCESS":
        return _FAILED
    context = _text(row, "database_name") or None, _text(row, "schema_name") or None
    return Execution(_text(row, "query_text"), _text(row, "user_name"), *context, _time(row))


def _databricks(row: Row) -> Execution | str:
    if _text(row, "execution_status").upper() != "FINISHED":
        return _FAILED
    return Execution(_text(row, "statement_text"), _text(row, "executed_by"), at=_time(row))


def _bigquery(row: Row) -> Execution | str:
    if _text(row, "state").upper() != "DONE" or _field(row, "error_result", "reason"):
        return _FAILED
    sql, kind = _text(row, "query"), _text(row, "statement_type").upper()
    if kind == "SCRIPT":
        return "scripts, whose statements are rows of their own"
    if kind == "SELECT" and sql:
        project, dataset, table = (_field(row, "destination_table", name) for name in _DESTINATION)
        # Results that nobody asked to keep go to a dataset whose name starts with an underscore.
        if project and table and not dataset.startswith("_"):
            sql = f"create table `{project}.{dataset}.{table.partition('$')[0]}` as\n{sql}"
    return Execution(sql, _text(row, "user_email"), _text(row, "project_id") or None, at=_time(row))


def _text(row: Row, column: str) -> str:
    value = row.get(column)
    text = "" if value is None else str(value).strip()
    return "" if len(text) < 5 and text in _NULLS else text


def _field(row: Row, column: str, name: str) -> str:
    """A field of a record, which CSV flattens or holds as JSON."""
    record: Any = row.get(column)
    if isinstance(record, str) and (text := _text(row, column)):
        try:
            record = json.loads(text)
        except ValueError:
            # Whatever an error's cell holds, the query failed.
            return text if column == "error_result" else ""
    if isinstance(record, dict):
        return _text(record.get(column, record), name)
    return _text(row, f"{column}_{name}")


def _time(row: Row) -> float | None:
    text = _text(row, "start_time") or _text(row, "creation_time") or _text(row, "end_time")
    return seconds_of(text) if text else None


_BIGQUERY = Format("bigquery", "query", "state", _bigquery)
_FORMATS = (
    Format("snowflake", "query_text", "execution_status", _snowflake),
    Format("databricks", "statement_text", "execution_status", _databricks),
    _BIGQUERY,
)
_COLUMNS = frozenset(
    {
        *(column for each in _FORMATS for column in (each.sql, each.status)),
        *("start_time", "creation_time", "end_time", "user_name", "user_email", "executed_by"),
        *(
            "database_name",
            "schema_name",
            "project_id",
            "statement_type",
            "error_result",
            "error_result_reason",
        ),
        *("destination_table", *(f"destination_table_{name}" for name in _DESTINATION)),
    }
)

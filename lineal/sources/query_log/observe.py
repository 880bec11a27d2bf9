"""Turns a history into jobs: one for each write of each user, and one for all that a user reads."""

import time
from collections import defaultdict
from collections.abc import Iterable

from lineal.model.observation import DatasetReport, JobReport, Lineage, Observation, Run, Scope, Statement
from lineal.model.onlookers import QUERY_HISTORY
from lineal.sources.query_log.history import History
from lineal.sources.query_log.scratch_tables import ScratchTables
from lineal.sources.query_log.shapes import Shape, shapes_in
from lineal.sql.result import TableName

_SYSTEM_SCHEMAS = frozenset({"information_schema", "pg_catalog"})
_SYSTEM_DATABASES = {"snowflake": "snowflake", "databricks": "system"}
_NO_DATA = "touching no lasting table"
_UNPARSED = "SQL that could not be read"
_INCOMPLETE = "naming a table without its database or schema"


def observe_history(history: History, instance: str, default_database: str | None = None) -> Observation:
    now = time.time()
    shapes = shapes_in(history, default_database)
    scratch = ScratchTables(shapes, history.platform, history.catalog)
    jobs = []
    reads: dict[str, list[tuple[Statement, float | None]]] = defaultdict(list)
    for shape in shapes:
        faults = []
        for user, at in shape.users.items():
            sql, inputs = scratch.script(shape, user)
            statement = Statement(sql, instance, shape.database, shape.search_path, variant=shape.key)
            outputs = [table for table in shape.writes if not scratch.is_gone(table, user, shape)]
            is_idle = not outputs and (
                not inputs or any(scratch.is_gone(each, user, shape) for each in inputs)
            )
            if fault := _NO_DATA if is_idle else _fault(outputs, inputs, history.platform):
                faults.append(fault)
            elif outputs:
                jobs.append(_write_job(shape, outputs[-1], user, statement, at))
            elif not shape.writes:
                reads[user].append((statement, at))
        if len(faults) == len(shape.users):
            history.left_out[_UNPARSED if shape.is_unparsed else faults[0]] += shape.rows
    jobs += [_reader_job(user, statements) for user, statements in sorted(reads.items())]
    tables = history.catalog.tables if history.catalog else {}
    schemas = [DatasetReport(ref, columns, candidate=True) for ref, columns in tables.items()]
    scope = Scope(f"{QUERY_HISTORY}:{instance}", f"the query history of {instance}")
    return Observation(QUERY_HISTORY, now, scope, jobs, schemas)


def _fault(outputs: list[TableName], inputs: Iterable[TableName], platform: str) -> str | None:
    if any(_is_system(table, platform) for table in outputs or inputs):
        return _NO_DATA
    # Stored under a part of its name, a table would be a second one beside itself.
    is_incomplete = any(len(table.parts) < 3 and not table.is_file for table in (*outputs, *inputs))
    return _INCOMPLETE if is_incomplete else None


def _is_system(table: TableName, platform: str) -> bool:
    parts = ".".join(table.parts).lower().split(".")
    return parts[0] == _SYSTEM_DATABASES.get(platform) or not _SYSTEM_SCHEMAS.isdisjoint(parts[:-1])


def _write_job(
    shape: Shape, table: TableName, user: str, statement: Statement, at: float | None
) -> JobReport:
    key = f"{shape.key}:{user}"
    name = f"{shape.writes[table]} {'.'.join(table.parts)} by {user or 'an unnamed user'}"
    run = Run(f"{key}:{at}", "success", "query history", at, at) if at else None
    return JobReport(key, name, "write", run=run, lineage=Lineage("complete", [statement]))


def _reader_job(user: str, reads: list[tuple[Statement, float | None]]) -> JobReport:
    """The job has no code, so its claims coexist. One expires when the user has long stopped making it."""
    lineage = Lineage(
        "complete", [statement for statement, _ in reads], at=max(at or 0 for _, at in reads) or None
    )
    name = f"queries by {user or 'unnamed users'}"
    return JobReport(f"reads:{user}", name, "reader", owners=[user] if user else None, lineage=lineage)

"""Turns recorded SQL, and the SQL that an operator holds, into statements for ingest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from airflow_plugin.capture.recording import SESSION_STATE, Execution, Recording
from airflow_plugin.capture.sessions import Session
from lineal.model.observation import Statement

_RENAME = re.compile(r"\brename\s+(?:to|table)\b|\bswap\s+with\b", re.I)


@dataclass
class Transfer:
    """Queries whose rows an operator inserts, unchanged, into a table of another session."""

    source: Session
    queries: list[str]
    destination: Session
    table: str
    columns: list[str] | None
    spans_processes: bool
    """It defers after each page, so that no process sees all the rows."""

    def is_part(self, execution: Execution) -> bool:
        """Whether this is the operator's own reading or inserting, which `statements` stands for."""
        if execution.session is self.source and any(query in execution.sql for query in self.queries):
            return True
        return self._is_insert(execution)

    def statements(self, executions: list[Execution]) -> list[Statement]:
        columns = self.columns and [name.strip('"`[]') for name in self.columns]
        target = self.destination.table(self.table)
        statements = [
            replace(
                self.source.statement(query),
                target=target,
                target_mode="insert_by_position",
                target_columns=columns,
            )
            for query in self.queries
        ]
        if not self.spans_processes:
            statements[-1].rows = sum(each.rows or 0 for each in executions if self._is_insert(each))
        return statements

    def _is_insert(self, execution: Execution) -> bool:
        # Rows that a hook inserts are reported outside any call of `run`.
        is_inserted_rows = not isinstance(execution.batch, list)
        return execution.session is self.destination and is_inserted_rows and self.table in execution.sql


def texts_of(sql: object) -> list[str]:
    texts = sql if isinstance(sql, list | tuple) else [sql]
    return [text for text in texts if isinstance(text, str) and text.strip()]


def holds_sql(task: Any) -> bool:
    return hasattr(task, "get_db_hook") and bool(texts_of(getattr(task, "sql", None)))


def is_plain_transfer(task: Any) -> bool:
    # By name, since the provider may not be installed.
    is_transfer = any(base.__name__ == "GenericTransfer" for base in type(task).__mro__)
    # A processor may reshape the rows, which leaves only lineage between the tables.
    return is_transfer and not getattr(task, "_rows_processor", None)


def transfer_of(task: Any, recording: Recording) -> Transfer | None:
    source, destination = recording.session(task.source_hook), recording.session(task.destination_hook)
    if not source or not destination or not (queries := texts_of(task.sql)):
        return None
    columns = task.insert_args.get("target_fields")
    spans_processes = bool(task.page_size and getattr(task, "deferrable", True))
    table = task.destination_table
    return Transfer(source, queries, destination, table, list(columns) if columns else None, spans_processes)


def planned_executions(task: Any, recording: Recording) -> list[Execution]:
    """The SQL that a SQL operator holds, whether or not it ran."""
    texts = texts_of(task.sql)
    # The operator's own hook has fetched its connection already.
    session = recording.session(vars(task).get("_hook") or task.get_db_hook())
    return [Execution(session, text, None, texts) for text in texts] if session else []


def all_ran(planned: list[Execution], executions: list[Execution]) -> bool:
    """Whether the last of the planned SQL is known to have run. The hook may have split or trimmed it."""

    def squeezed(sql: str) -> str:
        return "".join(sql.split()).rstrip(";")

    last = squeezed(planned[-1].sql)
    return any(last.endswith(squeezed(each.sql)) for each in executions)


def scripts(executions: list[Execution]) -> Iterator[Statement]:
    """One statement for each execution, so that each keeps its row count, unless one needs another.

    Temporary tables and search paths last for a connection. A table built under one name and then
    renamed can be followed only within one script.
    """
    for _, in_session in groupby(executions, lambda each: each.session):
        together = list(in_session)
        if any(_RENAME.search(each.sql) for each in together):
            yield _joined(together)
            continue
        for _, in_batch in groupby(together, lambda each: id(each.batch)):
            batch = list(in_batch)
            if any(SESSION_STATE.search(each.sql) for each in batch):
                yield _joined(batch)
            else:
                yield from (each.session.statement(each.sql, each.rows) for each in batch)


def _joined(executions: list[Execution]) -> Statement:
    # The line break ends a trailing comment.
    script = "\n;\n".join(each.sql.rstrip().rstrip(";") for each in executions)
    return executions[0].session.statement(script, executions[-1].rows)

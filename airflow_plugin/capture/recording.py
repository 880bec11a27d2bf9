"""Notes what one task does while it runs. Kept cheap, since it is called for each statement and write."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from airflow_plugin.capture.sessions import Session, hook_key, session_of
from lineal.model.observation import DatasetRef, Lineage

MAX_STATEMENTS = 2000
MAX_SQL_CHARACTERS = 8_000_000
MAX_PATHS = 2000
"""For reads, and again for writes."""
EXACT_STATEMENTS = 100
"""Past this many, statements that differ only in their values count as one."""

SESSION_STATE = re.compile(
    r"\b(?:temp(?:orary)?\s+(?:table|view)|search_path|set\s+schema|attach\s)|(?:^|;)\s*use\s|\s#\w", re.I
)
"""SQL that changes what the next statements on its connection mean."""

# A literal after FROM, TO or a reader's bracket names a file, and so is not a mere value.
VALUE = re.compile(r"((?:\b(?:from|to)\s+|\bread_\w+\(\s*)'[^']*')|'(?:[^']|'')*'|\b\d+\b", re.I)


@dataclass
class Execution:
    session: Session
    sql: str
    rows: int | None
    batch: object
    """The same object for statements that ran on one connection."""


@dataclass
class Recording:
    executions: list[Execution] = field(default_factory=list)
    inputs: dict[DatasetRef, None] = field(default_factory=dict)
    outputs: dict[DatasetRef, None] = field(default_factory=dict)
    gap: str | None = None
    told: list[Lineage] = field(default_factory=list)
    """What the task's code said through the Python API."""
    _sessions: dict[Hashable, Session | None] = field(default_factory=dict)
    _repeatable: dict[tuple[Session, str], Execution] = field(default_factory=dict)
    _stateful_batch: object = None
    _characters: int = 0

    def session(self, hook: Any, database: str | None = None, schema: str | None = None) -> Session | None:
        key = hook_key(hook), database, schema
        if key not in self._sessions:
            session = self._sessions[key] = session_of(hook)
            if session:
                session.database = database or session.database
                session.search_path = [schema] if schema else session.search_path
        return self._sessions[key]

    def add_sql(self, session: Session, sql: str, rows: int | None, batch: object) -> None:
        is_exact = len(self.executions) < EXACT_STATEMENTS
        key = session, sql if is_exact else VALUE.sub(r"\1?", sql)
        if earlier := self._repeatable.get(key) if batch is not self._stateful_batch else None:
            earlier.rows = None if rows is None or earlier.rows is None else earlier.rows + rows
            return
        if len(self.executions) >= MAX_STATEMENTS or self._characters + len(sql) > MAX_SQL_CHARACTERS:
            self.gap = (
                f"the task ran over {MAX_STATEMENTS} statements or {MAX_SQL_CHARACTERS} characters of SQL"
            )
            return
        execution = Execution(session, sql, rows, batch)
        self.executions.append(execution)
        self._characters += len(sql)
        if SESSION_STATE.search(sql):
            self._stateful_batch = batch
        if batch is not self._stateful_batch:
            self._repeatable[key] = execution

    def add_told(self, lineage: Lineage) -> None:
        self.told.append(lineage)
        self.gap = self.gap or lineage.gap
        for is_written, refs in ((False, lineage.inputs), (True, lineage.outputs)):
            for ref in refs:
                self.add_dataset(ref, is_written)

    def add_dataset(self, ref: DatasetRef, is_written: bool) -> None:
        refs = self.outputs if is_written else self.inputs
        if len(refs) < MAX_PATHS or ref in refs:
            refs[ref] = None
        else:
            self.gap = f"the task read or wrote over {MAX_PATHS} files"

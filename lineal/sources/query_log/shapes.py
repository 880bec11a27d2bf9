"""Groups executions by shape: statements that differ only in their literals. Each is resolved once."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import blake2b

from lineal.sources.catalog import Catalog, names_in
from lineal.sources.query_log.history import Execution, History
from lineal.sources.query_log.literals import skeleton, without_numbers
from lineal.sources.warehouse.profiles import MARK
from lineal.sql.names import normalise_table
from lineal.sql.result import Session, StatementLineage, TableName
from lineal.sql.script import resolve_script

_BY_DBT = re.compile(r'"app": ?"dbt"|__dbt_(?:tmp|backup)|dbt_internal_', re.IGNORECASE)
_RENAME = re.compile(r"\s*alter\b.*\brename\s+to\b", re.IGNORECASE | re.DOTALL)
_WRITES = ("create", "insert", "update", "delete", "merge")


@dataclass(eq=False)
class Shape:
    key: str
    sql: str
    """Without comments, and with no literals but those that name a column or a file."""
    database: str | None
    search_path: list[str]
    reads: set[TableName] = field(default_factory=set)
    writes: dict[TableName, str] = field(default_factory=dict)
    """With the action, for each table that gets or loses rows."""
    creates: set[TableName] = field(default_factory=set)
    temporary: set[TableName] = field(default_factory=set)
    removes: set[TableName] = field(default_factory=set)
    users: dict[str, float | None] = field(default_factory=dict)
    """When each last ran it."""
    rows: int = 0
    is_unparsed: bool = False


def shapes_in(history: History, default_database: str | None) -> list[Shape]:
    shaper = _Shaper(history.platform, history.catalog, default_database)
    for execution in history.executions:
        sql = execution.sql
        if ("dbt" in sql or "DBT" in sql) and _BY_DBT.search(sql):
            history.left_out["run by dbt"] += 1
            continue
        shape = shaper.shape_of(execution)
        shape.rows += 1
        if (execution.at or 0) >= (shape.users.get(execution.user) or 0):
            shape.users[execution.user] = execution.at
    return sorted(shaper.shapes.values(), key=lambda shape: shape.key)


class _Shaper:
    def __init__(self, dialect: str, catalog: Catalog | None, default_database: str | None) -> None:
        self._dialect = dialect
        self._catalog = catalog or Catalog()
        self._default_database = default_database and normalise_table([default_database], [False], dialect)[0]
        self._schemas: dict[str, list[str]] = defaultdict(list)
        self._columns = {}
        for ref, columns in self._catalog.tables.items():
            self._schemas[ref.parts[-1]].append(ref.parts[-2])
            self._columns[ref.parts] = [column.name for column in columns]
        self._seen: dict[
            tuple[str | None, str | None, str], tuple[set[str], dict[frozenset[str], Shape]]
        ] = {}
        """By session and skeleton: the literals that proved to matter, and the shape for each set of them."""
        self.shapes: dict[str, Shape] = {}

    def shape_of(self, execution: Execution) -> Shape:
        text, literals = skeleton(execution.sql, self._dialect)
        naming, known = self._seen.setdefault((execution.database, execution.schema, text), (set(), {}))
        if shape := known.get(frozenset(naming.intersection(literals))):
            return shape
        shape, kept = self._resolve(execution)
        # What is kept in another form, as SQL inside a string is, could be any of them.
        naming.update(kept if kept.issubset(literals) else literals)
        shape = known[frozenset(naming.intersection(literals))] = self.shapes.setdefault(shape.key, shape)
        return shape

    def _resolve(self, execution: Execution) -> tuple[Shape, set[str]]:
        dialect, database = self._dialect, execution.database or self._default_database
        search_path = [execution.schema] if execution.schema else self._search_path(execution.sql)
        session = Session(
            dialect, lambda name: self._columns.get(name.parts), database, tuple(search_path), lambda _: "***"
        )
        script = resolve_script(execution.sql, session)
        sql = without_numbers(script.masked, dialect)
        text, literals = skeleton(sql, dialect)
        kept = {each for each in literals if each.strip("'\"") not in ("***", "0", "") and each[0] != "$"}
        tables = {each for effect in script.statements for each in (*effect.inputs, effect.target) if each}
        identity = repr((text.lower().rstrip("; ").split(), sorted(kept), sorted(tables)))
        shape = Shape(blake2b(identity.encode(), digest_size=8).hexdigest(), sql, database, search_path)
        # What Lineal's own profiles read is nobody's dependency.
        for statement in () if MARK in text else script.statements:
            _note(shape, statement)
        return shape, kept

    def _search_path(self, sql: str) -> list[str]:
        """The history does not keep the session's, but a name that only one schema has needs none."""
        holders = (self._schemas.get(name) or self._schemas.get(name.lower()) for name in names_in(sql))
        only = [schemas[0] for schemas in holders if schemas and len(schemas) == 1] if self._schemas else []
        return list(dict.fromkeys([*(self._catalog.search_path or ()), *only]))


def _note(shape: Shape, statement: StatementLineage) -> None:
    shape.reads |= statement.inputs - shape.creates
    shape.is_unparsed |= (statement.gap or "").startswith("unparsed")
    if (target := statement.target) is None:
        return
    if statement.action == "drop":
        shape.removes.add(target)
    if statement.action == "create":
        shape.creates.add(target)
        shape.removes.discard(target)
        if statement.is_temporary:
            shape.temporary.add(target)
        if _RENAME.match(shape.sql):
            shape.removes |= statement.inputs
    moves_rows = statement.action != "create" or statement.inputs or statement.columns
    if statement.action in _WRITES and moves_rows:
        shape.writes[target] = statement.action

"""Tells the tables that did not last, so that lineage passes through them and leaves them out."""

from collections import defaultdict
from collections.abc import Iterator

from lineal.sources.catalog import Catalog
from lineal.sources.query_log.shapes import Shape
from lineal.sources.warehouse.database import quoted
from lineal.sql.result import TableName

MAX_FEEDERS = 100
"""Statements that one step is followed back through."""


class ScratchTables:
    """Sessions are not known, so a user is taken to read from a table what they put in it."""

    def __init__(self, shapes: list[Shape], platform: str, catalog: Catalog | None) -> None:
        self._platform = platform
        self._existing = {ref.parts for ref in catalog.tables} if catalog else None
        self._temporary: set[tuple[str, TableName]] = set()
        self._feeders: dict[tuple[str, TableName], list[Shape]] = defaultdict(list)
        self._made: dict[TableName, float] = defaultdict(float)
        self._removed: dict[TableName, float] = defaultdict(float)
        for shape in sorted(shapes, key=lambda each: not each.creates):
            for user, at in shape.users.items():
                self._temporary.update((user, table) for table in shape.temporary)
                for table in shape.creates | shape.writes.keys():
                    self._feeders[user, table].append(shape)
                    self._made[table] = max(self._made[table], at or 0)
                for table in shape.removes:
                    self._removed[table] = max(self._removed[table], at or 0)

    def is_gone(self, table: TableName, user: str, shape: Shape) -> bool:
        if table.is_file:
            return False
        if (user, table) in self._temporary or (table in shape.removes and table in shape.creates):
            return True
        if self._existing is not None:
            return table.parts not in self._existing
        return self._removed[table] > self._made[table]

    def script(self, shape: Shape, user: str) -> tuple[str, set[TableName]]:
        """The statement after those that filled the scratch tables it reads, and what else they all read."""
        passed: set[TableName] = set()
        steps = list(self._after_feeders(shape, user, {shape}, passed))
        # The resolver leaves out a table that its script both makes and drops.
        drops = [f"drop table {quoted(self._platform, *table.parts)}" for table in sorted(passed)]
        sql = "\n;\n".join([*(step.sql.strip().rstrip(";") for step in steps), *drops])
        return sql, {table for step in steps for table in step.reads} - passed

    def _after_feeders(
        self, shape: Shape, user: str, seen: set[Shape], passed: set[TableName]
    ) -> Iterator[Shape]:
        for table in sorted(shape.reads):
            feeders = self._feeders.get((user, table), [])
            if feeders and table in feeders[0].creates and self.is_gone(table, user, shape):
                passed.add(table)
                for feeder in feeders:
                    if feeder not in seen and len(seen) <= MAX_FEEDERS:
                        seen.add(feeder)
                        yield from self._after_feeders(feeder, user, seen, passed)
        yield shape

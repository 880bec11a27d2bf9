"""The script that would turn the first side into the second."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from lineal.analysis.schema_changes import ColumnChange
from lineal.analysis.schemas.column_types import spelled
from lineal.analysis.schemas.pairs import Pair
from lineal.model import identity
from lineal.model.schemas import TableSchema
from lineal.sources.catalog import names_in
from lineal.sources.warehouse.database import quoted
from lineal.sql.types import canonical_type

_TRANSACTIONAL = ("postgres", "duckdb", "sqlite")
_RETYPE = {
    "mysql": "MODIFY COLUMN {} {}",
    "oracle": "MODIFY {} {}",
    "tsql": "ALTER COLUMN {} {}",
    "postgres": "ALTER COLUMN {} TYPE {}",
}
_LOSES_DATA = "-- Loses data."


def script(pairs: list[Pair], before: str, after: str) -> str:
    """A section for each database in which something differs."""
    lines = []
    for (instance, database), group in groupby(
        pairs, lambda pair: (pair.table.instance, pair.table.parts[:-2])
    ):
        if body := _Script(instance, list(group)).lines():
            is_atomic = identity.dialect_of(instance) in _TRANSACTIONAL
            lines += ["", _comment(f"On {' '.join((instance, *database))}")]
            lines += ["BEGIN;", *body, "COMMIT;"] if is_atomic else body
    heading = f"Turns {before} into {after}. Review it first." if lines else "Nothing differs."
    return "\n".join([_comment(heading), *lines]) + "\n"


class _Script:
    def __init__(self, instance: str, pairs: list[Pair]) -> None:
        self._instance = instance
        self._dialect = identity.dialect_of(instance) or ""
        self._pairs = pairs
        self._referred_to = {parts for pair in pairs if pair.old for parts in pair.old.refers_to}

    def lines(self) -> list[str]:
        replaced = self._replaced()
        # A view that cannot be made again is better kept.
        gone = [pair.old for pair in replaced if pair.old and self._can_replace(pair)]
        made = {pair.new.parts: pair for pair in replaced if pair.new}
        schemas = {pair.table.parts[-2:-1] for pair in made.values()} - {()}
        schemas -= {pair.old.parts[-2:-1] for pair in self._pairs if pair.old}
        lines = [f"CREATE SCHEMA IF NOT EXISTS {self._quoted(*each)};" for each in sorted(schemas)]
        lines += [line for table in reversed(_in_order(gone)) for line in self._drop(table)]
        whole = set(map(id, replaced))
        lines += [line for pair in self._pairs if id(pair) not in whole for line in self._alter(pair)]
        for table in _in_order([pair.new for pair in made.values() if pair.new]):
            lines += self._create(made[table.parts], table)
        return lines

    def _replaced(self) -> list[Pair]:
        """What is dropped or made as a whole, which takes the views over it along."""
        readers = defaultdict(list)
        for pair in self._pairs:
            for word in _words(pair.old) if pair.old else ():
                readers[word].append(pair)
        found = {id(pair): pair for pair in self._pairs if _is_replaced(pair)}
        waiting = [pair for pair in self._pairs if pair.old and (pair.changes or id(pair) in found)]
        for pair in waiting:
            for reader in readers.pop(pair.table.parts[-1].lower(), ()):
                if id(reader) not in found and self._definition(reader):
                    found[id(reader)] = reader
                    waiting.append(reader)
        return list(found.values())

    def _can_replace(self, pair: Pair) -> bool:
        return not pair.new or pair.new.kind == "table" or bool(self._definition(pair))

    def _drop(self, table: TableSchema) -> list[str]:
        if table.kind != "table":
            return [f"DROP {table.kind.upper()} {self._name(table)};"]
        cascade = " CASCADE" if table.parts in self._referred_to and self._dialect == "postgres" else ""
        return [_LOSES_DATA, f"DROP TABLE {self._name(table)}{cascade};"]

    def _create(self, pair: Pair, new: TableSchema) -> list[str]:
        name = self._name(pair.table)
        if new.kind == "table":
            return self._create_table(name, new)
        if not (sql := self._definition(pair)):
            return [_comment(f"Build the {new.kind} {name} with its job. Its query is not known here.")]
        sql = sql.strip().rstrip(";")
        is_whole = sql[:6].lower() == "create"
        return [f"{sql};" if is_whole else f"CREATE {new.kind.upper()} {name} AS\n{sql};"]

    def _definition(self, pair: Pair) -> str | None:
        """A query that gives the second side's view, and that this database can run."""
        if not pair.new:
            return None
        if (
            pair.new.dialect == self._dialect
            and pair.new.parts[-2:] == pair.table.parts[-2:]
            and pair.new.definition
        ):
            return pair.new.definition
        return pair.old.definition if pair.old and not _is_replaced(pair) else None

    def _create_table(self, name: str, table: TableSchema) -> list[str]:
        types = {
            column: spelled(each, table.dialect, self._dialect) for column, each in table.columns.items()
        }
        if untyped := [column for column, type_ in types.items() if not type_]:
            return [_comment(f"Create {name} yourself. No type is known for {', '.join(untyped)}.")]
        items = [f"{self._quoted(column)} {type_}" for column, type_ in types.items()]
        spellings = {column.lower(): column for column in types}
        key = [self._quoted(spellings.get(column.lower(), column)) for column in table.primary_key]
        items += [f"PRIMARY KEY ({', '.join(key)})"] if key else []
        return [f"CREATE TABLE {name} (", ",\n".join(f"    {item}" for item in items), ");"]

    def _alter(self, pair: Pair) -> Iterator[str]:
        if not (pair.old and pair.new and pair.changes):
            return
        if self._needs_rebuilding(pair, pair.old) and (lines := self._rebuild(pair, pair.new)):
            yield from lines
            return
        # Adding comes first, since a table cannot lose its last column.
        for change in sorted(pair.changes, key=lambda each: each.change == "removed"):
            if change.change == "removed":
                yield _LOSES_DATA
            if action := self._action(change, pair.new.dialect):
                yield f"ALTER TABLE {self._name(pair.old)} {action};"
            else:
                yield _comment(
                    f"Change {pair.old.name}.{change.column} yourself. Its type is not known here."
                )

    def _action(self, change: ColumnChange, dialect: str) -> str | None:
        column = self._quoted(change.column)
        if change.change == "removed":
            return f"DROP COLUMN {column}"
        if change.change == "renamed":
            return f"RENAME COLUMN {self._quoted(change.before or '')} TO {column}"
        if not (type_ := spelled(change.after, dialect, self._dialect)):
            return None
        if change.change == "added":
            return f"ADD {'' if self._dialect in ('tsql', 'oracle') else 'COLUMN '}{column} {type_}"
        action = _RETYPE.get(self._dialect, "ALTER COLUMN {} SET DATA TYPE {}").format(column, type_)
        # A cast to a shorter text would cut values silently.
        is_cast = self._dialect == "postgres" and canonical_type(type_, "postgres")[0] not in (
            "char",
            "varchar",
        )
        return f"{action} USING {column}::{type_}" if is_cast else action

    def _needs_rebuilding(self, pair: Pair, old: TableSchema) -> bool:
        """SQLite retypes nothing. DuckDB retypes no key column, and drops none up to the key's last."""
        retyped = {pair.old_names.get(each.column) for each in pair.changes if each.change == "retyped"}
        if self._dialect == "sqlite" and retyped:
            return True
        names = list(old.columns)
        last = max((at + 1 for at, name in enumerate(names) if name in old.primary_key), default=0)
        touches_key = retyped.intersection(old.primary_key) or set(names[:last]).difference(
            pair.old_names.values()
        )
        return self._dialect in ("duckdb", "sqlite") and bool(touches_key)

    def _rebuild(self, pair: Pair, new: TableSchema) -> list[str]:
        *outer, label = pair.table.parts[-2:]
        name, copy = self._name(pair.table), self._quoted(*outer, f"{label}__new")
        if not (made := self._create_table(copy, new))[1:]:
            return []
        targets, sources = (
            ", ".join(map(self._quoted, each)) for each in (pair.old_names, pair.old_names.values())
        )
        return [
            _comment(
                f"{name} cannot be altered in place. Add its defaults, other constraints and indexes again."
            ),
            *made,
            *([f"INSERT INTO {copy} ({targets}) SELECT {sources} FROM {name};"] if targets else []),
            *([_LOSES_DATA] if any(each.change == "removed" for each in pair.changes) else []),
            f"DROP TABLE {name};",
            f"ALTER TABLE {copy} RENAME TO {self._quoted(label)};",
        ]

    def _name(self, table: TableSchema) -> str:
        return self._quoted(*table.parts[-2:])

    def _quoted(self, *parts: str) -> str:
        return quoted(self._instance, *parts)


def _is_replaced(pair: Pair) -> bool:
    return (
        not (pair.old and pair.new)
        or pair.is_redefined
        or (pair.table.kind != "table" and bool(pair.changes))
    )


def _words(table: TableSchema) -> set[str]:
    return {word.lower() for word in names_in(table.definition or "")}


def _in_order(tables: list[TableSchema]) -> list[TableSchema]:
    """Each after those that it reads or refers to."""
    numbers = defaultdict(list)
    for number, table in enumerate(tables):
        numbers[table.parts[-1].lower()].append(number)
    needs = {
        number: {
            other
            for word in _words(table).union(parts[-1].lower() for parts in table.refers_to)
            for other in numbers.get(word, ())
            if other != number and (table.definition or not tables[other].definition)
        }
        for number, table in enumerate(tables)
    }
    return [tables[number] for number in _sorted(needs)]


def _sorted(needs: Mapping[int, set[int]]) -> list[int]:
    while True:
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            first, second, *_ = error.args[1]
            needs[second].discard(first)


def _comment(text: str) -> str:
    return f"-- {' '.join(text.split())}"

"""A schema as people write it: table names, each with a list of columns or with `{column: type}`."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from lineal.errors import InputError
from lineal.sql.names import normalise_column, normalise_path, normalise_table
from lineal.sql.result import TableName

_PART = re.compile(r'"([^"]*)"|`([^`]*)`|\[([^]]*)\]|([^.]+)')
_FILE = re.compile(r"/|^@|\.(?:csv|tsv|parquet|jsonl?|ndjson|xlsx|avro|gz)$")
_EXAMPLE = 'Write it like {"shop.orders": ["id", "total"]}.'


@dataclass
class SchemaFile:
    dialect: str
    _columns: dict[TableName, list[str]] = field(default_factory=dict)
    _by_ending: dict[tuple[str, ...], list[TableName]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, file: str, dialect: str) -> Self:
        tables = _load(text, file)
        if not isinstance(tables, dict):
            raise InputError(f"{file} does not map table names to columns. {_EXAMPLE}")
        schema = cls(dialect)
        for table, columns in tables.items():
            is_flat = isinstance(columns, list | dict) and all(isinstance(name, str) for name in columns)
            if (
                not table
                or not is_flat
                or (isinstance(columns, dict) and any(isinstance(t, dict | list) for t in columns.values()))
            ):
                raise InputError(f"{file}: {table!r} has no list of column names. {_EXAMPLE}")
            schema._add(table, list(columns))
        return schema

    def _add(self, table: str, columns: list[str]) -> None:
        # A name in one letter case is taken as unquoted, unless that would make it another column's.
        spellings = Counter(name.lower() for name in columns)
        names = [
            normalise_column(
                name.strip('"'),
                self.dialect,
                name[:1] == '"' or _is_mixed(name) or spellings[name.lower()] > 1,
            )
            for name in columns
        ]
        if _FILE.search(table):
            self._columns[TableName((normalise_path(table),), is_file=True)] = names
        found = list(_PART.finditer(table))
        parts = [part[part.lastindex or 0] for part in found]
        quoted = [part.lastindex != 4 or _is_mixed(part[0]) for part in found]
        name = TableName(normalise_table(parts, quoted, self.dialect))
        if name in self._columns:
            name = TableName(normalise_table(parts, None, self.dialect))
        self._columns[name] = names
        for start in range(len(parts)):
            self._by_ending.setdefault(_lowered(name.parts[start:]), []).append(name)

    def _find(self, name: TableName) -> TableName | None:
        """The table itself, or else the only one whose name ends like it, or that it ends like."""
        if name in self._columns or name.is_file:
            return name
        for start in range(len(name.parts)):
            ending = _lowered(name.parts[start:])
            matches = [m for m in self._by_ending.get(ending, ()) if not start or len(m.parts) == len(ending)]
            if matches:
                return matches[0] if len(matches) == 1 else None
        return None

    def columns_of(self, name: TableName) -> Sequence[str] | None:
        return self._columns.get(self._find(name) or name)

    def full_name(self, name: TableName) -> str:
        known = self._find(name) or name
        return ".".join(known.parts[: -len(name.parts)] + name.parts)


def _load(text: str, file: str) -> object:
    import yaml

    try:
        return json.loads(text) if file.lower().endswith(".json") else yaml.load(text, yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"{file} is not valid JSON or YAML: {error}. {_EXAMPLE}") from error


def _is_mixed(name: str) -> bool:
    return name not in (name.lower(), name.upper())


def _lowered(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(part.lower() for part in parts)

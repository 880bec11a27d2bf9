"""`lineal sql`: the lineage of SQL files, without a store."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lineal.cli.output import JsonOption, console, printable
from lineal.errors import InputError
from lineal.files import read_text, text_of
from lineal.model.subtypes import DIRECT_KINDS

if TYPE_CHECKING:
    from rich.table import Table

    from lineal.sql.result import ColumnName, StatementLineage
    from lineal.sql.schema_file import SchemaFile

_DIALECT_NAMES = {
    "postgresql": "postgres",
    "mssql": "tsql",
    "sqlserver": "tsql",
    "t-sql": "tsql",
    "mariadb": "mysql",
    "generic": "",
}


def sql(
    files: Annotated[
        list[Path], typer.Argument(help="SQL files, each a script of its own; - reads standard input.")
    ],
    dialect: Annotated[str, typer.Option(help="Such as postgres, duckdb, snowflake, bigquery or tsql.")],
    schema: Annotated[
        Path | None, typer.Option(help="JSON or YAML that maps table names to their columns.")
    ] = None,
    database: Annotated[str | None, typer.Option(help="The database of names that give none.")] = None,
    search_path: Annotated[
        str, typer.Option(help="Schemas of names that give none, with commas between.")
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Show the column lineage of SQL files. Uses no store."""
    from lineal.sql.names import normalise_table
    from lineal.sql.result import Session
    from lineal.sql.schema_file import SchemaFile
    from lineal.sql.script import resolve_script

    dialect = _dialect(dialect)
    tables = SchemaFile.parse(_read(schema), str(schema), dialect) if schema else SchemaFile(dialect)
    names = [database or "", *filter(None, map(str.strip, search_path.split(",")))]
    own_database, *schemas = normalise_table(names, [False] * len(names), dialect)
    session = Session(dialect, tables.columns_of, own_database or None, tuple(schemas))
    entries = [
        _entry(file, statement, tables)
        for file in files
        for statement in resolve_script(_read(file), session).statements
    ]
    if as_json:
        print(json.dumps(entries, indent=2))
    else:
        _show(entries)


def _dialect(name: str) -> str:
    from difflib import get_close_matches

    from sqlglot.dialects import DIALECT_MODULE_NAMES

    dialect = _DIALECT_NAMES.get(name.lower(), name.lower())
    if dialect and dialect not in DIALECT_MODULE_NAMES:
        known = get_close_matches(dialect, DIALECT_MODULE_NAMES) or sorted(DIALECT_MODULE_NAMES)
        raise InputError(f"The dialect {name!r} is unknown. Use one of: {', '.join(known)}.")
    return dialect


def _read(file: Path) -> str:
    return text_of(sys.stdin.buffer.read(), "Standard input") if str(file) == "-" else read_text(file)


def _entry(file: Path, statement: "StatementLineage", tables: "SchemaFile") -> dict[str, Any]:
    def name(column: "ColumnName") -> str:
        return f"{tables.full_name(column.table)}.{column.column}"

    def kinds(pairs: "Iterable[tuple[ColumnName, str]]") -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column, kind in sorted((name(column), kind) for column, kind in pairs):
            found.setdefault(column, []).append(kind)
        return found

    columns = {
        column.name: {
            "direct": sorted(set(map(name, column.direct))),
            "indirect": list(kinds(column.indirect)),
            "reason": column.reason,
            "expression": column.expression,
            "kinds": kinds([*column.direct.items(), *column.indirect]),
        }
        for column in statement.columns
    }
    return {
        "file": str(file),
        "action": statement.action,
        "target": statement.target and tables.full_name(statement.target),
        "inputs": sorted(set(map(tables.full_name, statement.inputs))),
        "columns": columns,
        "indirect": list(kinds(statement.indirect)),
        "kinds": kinds(statement.indirect),
        "references": sorted(set(map(name, statement.references))),
        "reason": statement.gap or statement.reference_gap,
    }


def _show(entries: list[dict[str, Any]]) -> None:
    out = console()
    shown = [entry for entry in entries if entry["action"] != "other" or entry["reason"]]
    if not shown:
        out.print("No statement reads or writes a table.")
    for entry in shown:
        out.print(printable(f"{entry['file']}: {entry['action']} {entry['target'] or ''}"), style="bold")
        if entry["inputs"]:
            out.print(printable(f"Reads {', '.join(entry['inputs'])}"))
        if entry["columns"]:
            out.print(_table(entry["columns"]))
        if entry["indirect"]:
            out.print(printable(f"Rows depend on {_steering(entry, ', ')}"))
        if entry["reason"]:
            out.print(printable(f"Incomplete: {entry['reason']}"), style="yellow")
        out.print()


def _table(columns: dict[str, Any]) -> "Table":
    from rich.table import Column, Table
    from rich.text import Text

    headings = ("Column", "Comes from", "Steered by", "Expression")
    table = Table(*(Column(heading, overflow="fold") for heading in headings))
    for name, column in columns.items():
        sources = "\n".join(filter(None, [*column["direct"], column["reason"]]))
        cells = (name, sources, _steering(column, "\n"), column["expression"] or "")
        table.add_row(*(Text(printable(cell)) for cell in cells))
    return table


def _steering(item: dict[str, Any], separator: str) -> str:
    return separator.join(
        f"{name} ({', '.join(kind for kind in item['kinds'][name] if kind not in DIRECT_KINDS)})"
        for name in item["indirect"]
    )


COMMANDS = {"sql": sql}

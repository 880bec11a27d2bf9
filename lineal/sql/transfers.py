"""COPY, LOAD DATA and EXPORT DATA: between tables and files."""

from sqlglot import exp

from lineal.sql.from_clause import file_of
from lineal.sql.reading import Reading, Write
from lineal.sql.result import TableName
from lineal.sql.scope import Scope
from lineal.sql.set_operations import union_by_name
from lineal.sql.targets import existing_target, fill
from lineal.sql.values import CONSTANT, Relation, open_relation, unknown

_FROM_CLIENT = "the rows come from the client"
_FROM_PROGRAM = "the rows come from a program"


def copy(node: exp.Copy, scope: Scope) -> None:
    reading, other = scope.reading, node.args["files"][0]
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    listed = [reading.name(column) for column in node.this.expressions] if table is not node.this else []
    if any(isinstance(column, exp.Parameter) for column in node.this.expressions):
        target = existing_target(table, reading)
        target.gap = "LOAD DATA sets columns through variables"
        _read(other, scope)
        fill("insert", target, reading)
    elif not node.args.get("kind"):
        _export(_rows(table, listed, scope), _location(other, scope), reading)
    elif isinstance(table, exp.Table) and (file := file_of(table, scope)):
        _export(_rows(other, [], scope), file, reading)
    elif isinstance(other, exp.Subquery):
        by_name = reading.rules.family == "spark"
        _load(table, listed, reading.query(other, scope), reading, by_name)
    else:
        options = {option.name.lower() for option in node.args.get("params") or ()}
        by_name = reading.rules.family == "spark" or "match_by_column_name" in options
        files = [_read(file, scope) for file in node.args["files"]]
        _load(table, listed, union_by_name(files), reading, by_name)


def _location(node: exp.Expr, scope: Scope) -> TableName | None:
    if isinstance(node, exp.Table):
        return file_of(node, scope)
    return scope.reading.file_name(node) if node.is_string or node.args.get("quoted") else None


def _read(node: exp.Expr, scope: Scope) -> Relation:
    reading = scope.reading
    if file := _location(node, scope):
        return reading.read(file)
    reading.has_client_values = node.name.lower() != "program"
    reason = _FROM_CLIENT if reading.has_client_values else _FROM_PROGRAM
    return open_relation(reason, lambda _: unknown(reason))


def _rows(node: exp.Expr, listed: list[str], scope: Scope) -> Relation:
    rows = scope.reading.query(node, scope)
    if not listed:
        return rows
    return Relation(
        listed, [scope.reading.refer(rows.find(name) or CONSTANT) for name in listed], rows=rows.rows
    )


def _export(rows: Relation, file: TableName | None, reading: Reading) -> None:
    reading.record(Write("create", file, rows, "file") if file else Write("query", None, rows))
    if file and not rows.gap:
        reading.catalog.set_columns(file, rows.names)


def _load(
    table: exp.Expr, listed: list[str], rows: Relation, reading: Reading, by_name: bool = False
) -> None:
    target = existing_target(table, reading)
    if by_name and not listed:
        target.assign_by_name(rows, only_shared=True)
    else:
        target.assign_by_position(rows, listed)
    target.rows.append((rows.rows, "identity"))
    fill("insert", target, reading)


def loaded(file: TableName, declared: list[str], reading: Reading) -> Relation:
    """A file's columns under the names that an external table declares."""
    rows = reading.read(file)
    return Relation(declared, [rows.find(name) or CONSTANT for name in declared]) if declared else rows


def load_data(node: exp.LoadData, scope: Scope) -> None:
    reading = scope.reading
    locations = [node.args["inpath"]] if node.args.get("inpath") else _option(node.args.get("files"), "uris")
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    listed = [reading.name(column) for column in node.this.expressions]
    _load(
        table, listed, union_by_name([reading.read(reading.file_name(file)) for file in locations]), reading
    )


def export_data(node: exp.Export, scope: Scope) -> None:
    reading = scope.reading
    files = [reading.file_name(file) for file in _option(node.args.get("options"), "uri")]
    _export(reading.query(node.this, scope), files[0] if files else None, reading)


def _option(options: exp.Expr | None, name: str) -> list[exp.Expr]:
    values = [o.args["value"] for o in (options.expressions if options else ()) if o.name.lower() == name]
    return [
        item
        for value in values
        for item in (value.expressions if isinstance(value, exp.Array) else [value])
        if item.is_string
    ]

"""Statements that change the session: USE, SET, DECLARE and ATTACH."""

import re
from pathlib import PurePosixPath

from sqlglot import exp

from lineal.sql.catalog import Folded
from lineal.sql.expressions import defined
from lineal.sql.reading import Reading, Write
from lineal.sql.scope import Scope
from lineal.sql.targets import create
from lineal.sql.values import CONSTANT, Relation, Value, derive, either

_SCHEMA_SETTINGS = ("search_path", "schema", "dataset_id")


def use(node: exp.Use, scope: Scope) -> None:
    reading, catalog, kind = scope.reading, scope.reading.catalog, node.text("kind").upper()
    if node.this is None or kind not in ("", "DATABASE", "SCHEMA", "CATALOG"):
        return
    parts, rules = reading.table_parts(node.this), reading.rules
    is_database = kind == "CATALOG" or (rules.family in ("snowflake", "tsql") and kind != "SCHEMA")
    if len(parts) > 1:
        catalog.database = parts[0]
        catalog.set_search_path([parts])
    elif is_database or (rules.family == "duckdb" and parts[0] in (*catalog.attached, catalog.database)):
        catalog.database = parts[0]
        catalog.set_search_path([(rules.default_schema,)] if rules.default_schema else [])
    else:
        catalog.set_search_path([parts, (parts[0], "main")] if rules.family == "duckdb" else [parts])


def attach(node: exp.Attach, scope: Scope) -> None:
    name = node.this.alias or PurePosixPath(node.this.name).stem
    scope.reading.catalog.attached.add(name.lower())


def set_values(node: exp.Set, scope: Scope) -> None:
    reading = scope.reading
    for item in node.expressions:
        if not isinstance(assignment := item.this, exp.EQ):
            continue
        left, right = assignment.this, assignment.expression
        if left.name.lower().lstrip("@") in _SCHEMA_SETTINGS:
            _set_search_path(right, reading)
        elif isinstance(left, exp.Tuple):
            row = reading.query(right, scope) if isinstance(right, exp.Subquery) else None
            for position, variable in enumerate(left.expressions):
                value = row.at(position) if row else defined(right.expressions[position], scope)
                _remember(variable, value or CONSTANT, reading)
        elif (
            reading.source.is_procedural
            or right.find(exp.Query, exp.Parameter, exp.Placeholder)
            or left.name.lower() in reading.catalog.variables
        ):
            _remember(left, defined(right, scope), reading)


def _set_search_path(value: exp.Expr, reading: Reading) -> None:
    reading.source.keep(value)
    schemas: list[tuple[str, ...]] = []
    for entry in value.expressions or [value.unnest()]:
        if entry.is_string or isinstance(entry, exp.Var):
            paths = [exp.to_table(name, dialect=reading.rules.dialect) for name in _listed(entry.name)]
            schemas += [reading.table_parts(path) for path in paths]
        else:
            schemas.append((reading.name(entry),))
    if schemas := [schema for schema in schemas if schema not in (("$user",), ("default",), ("pg_temp",))]:
        reading.catalog.set_search_path(schemas)


def _listed(text: str) -> list[str]:
    return [name for name in re.split(r"\s*,\s*", text.strip()) if name and "$" not in name]


def declare(node: exp.Declare, scope: Scope) -> None:
    reading = scope.reading
    for item in node.expressions:
        kind, default = item.args.get("kind"), item.args.get("default")
        for variable in item.this if isinstance(item.this, list) else [item.this]:
            if isinstance(kind, exp.Schema):
                names = [
                    reading.name(column) for column in kind.expressions if isinstance(column, exp.ColumnDef)
                ]
                name = reading.table_name(exp.Table(this=variable.copy()))
                create(name, Relation(names, [CONSTANT] * len(names)), reading).columns = Relation((), ())
            else:
                _remember(variable, defined(default, scope) if default else CONSTANT, reading)


def select_variables(node: exp.Select, scope: Scope) -> None:
    """T-SQL's `SELECT @a = x FROM t`."""
    query = node.copy()
    variables = [item.this for item in node.expressions]
    query.set("expressions", [item.expression for item in query.expressions])
    fill_variables(variables, query, scope)


def fill_variables(variables: list[exp.Expr], query: exp.Expr, scope: Scope) -> None:
    row = scope.reading.query(query, scope)
    for variable, value in zip(variables, row.values, strict=False):
        _remember(variable, derive([(value, "identity"), (row.rows, "identity")]), scope.reading)


def _remember(variable: exp.Expr, value: Value, reading: Reading) -> None:
    """Adds to what the variable may hold, since the assignment may sit in a branch."""
    is_bare = reading.rules.family in ("bigquery", "postgres", "redshift", "spark") and not isinstance(
        variable, exp.Parameter
    )
    name = variable.name.lower() if is_bare else f"@{variable.name.lower()}"
    value = either([value, reading.variable(name) or CONSTANT])
    reading.catalog.variables[name] = Folded(
        Relation([name], [value]), set(reading.inputs), set(reading.references)
    )
    if reading.inputs and not reading.writes:
        reading.record(Write("query"))

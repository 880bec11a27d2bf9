"""Sends a parsed statement to the code that resolves its kind."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from lineal.sql import definitions, session_statements, transfers
from lineal.sql.catalog import Catalog
from lineal.sql.limits import Unresolvable
from lineal.sql.parsing import Parsed
from lineal.sql.projections import with_unique_names
from lineal.sql.queries import resolve_query, with_ctes
from lineal.sql.quoted_strings import hide_strings
from lineal.sql.reading import Reading, Write
from lineal.sql.salvage import salvage
from lineal.sql.scope import Scope
from lineal.sql.trees import MALFORMED
from lineal.sql.writes import WRITERS

_RESOLVERS: dict[type, Callable[[Any, Scope], None]] = {
    exp.Create: definitions.create_table,
    exp.Cache: definitions.create_table,
    exp.Alter: definitions.alter_table,
    exp.Drop: definitions.drop_tables,
    exp.TruncateTable: definitions.truncate,
    exp.Copy: transfers.copy,
    exp.LoadData: transfers.load_data,
    exp.Export: transfers.export_data,
    exp.Use: session_statements.use,
    exp.Set: session_statements.set_values,
    exp.Declare: session_statements.declare,
    exp.Attach: session_statements.attach,
    exp.Commit: lambda *_: None,
}


def resolve_statement(statement: Parsed, catalog: Catalog) -> list[Write]:
    """At least one write. Whatever goes wrong becomes the reason of a gap."""
    reading, problem = Reading(statement.source, catalog, resolve_query), statement.problem
    if statement.tree is not None:
        try:
            _resolve(statement.tree, Scope(reading))
        except Unresolvable as error:
            problem = str(error)
        except RecursionError:
            problem = "nested too deeply"
        except MALFORMED:
            problem = "unparsed: unsupported syntax"
    if problem:
        reading = Reading(statement.source, catalog, resolve_query)
        salvage(statement.tokens, problem, reading)
    if reading.rules.family == "sqlite":
        hide_strings(statement.tokens, statement.tree is not None and not problem, statement.source)
    return reading.writes or [Write("other")]


def _resolve(tree: exp.Expr, scope: Scope) -> None:
    reading = scope.reading
    if resolver := _RESOLVERS.get(type(tree)):
        resolver(tree, with_ctes(tree, scope))
    elif type(tree) in WRITERS:
        if tree.args.get("conflict") and tree.expression and not tree.args.get("with_"):
            # MySQL's upsert may name the common table expressions of its query.
            tree.set("with_", tree.expression.args.pop("with_", None))
        resolve_query(tree, scope)
    elif not isinstance(tree, exp.Query | exp.Values | exp.Pivot | exp.Table):
        raise Unresolvable("unparsed: not a statement")
    elif isinstance(into := _first_select(tree).args.get("into"), exp.Into):
        if reading.source.is_procedural or isinstance(into.this.this, exp.Parameter):
            session_statements.fill_variables(into.expressions or [into.this.this], tree, scope)
        else:
            definitions.select_into(tree, into, scope)
    elif reading.rules.family == "tsql" and isinstance(tree, exp.Select) and _sets_variables(tree):
        session_statements.select_variables(tree, scope)
    else:
        reading.record(Write("query", None, with_unique_names(resolve_query(tree, scope), reading)))


def _first_select(query: exp.Expr) -> exp.Expr:
    while isinstance(query, exp.SetOperation):
        query = query.this
    return query


def _sets_variables(select: exp.Select) -> bool:
    return all(
        isinstance(item, exp.EQ) and isinstance(item.this, exp.Parameter) for item in select.expressions
    )

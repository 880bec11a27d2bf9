"""What the statements of a migration do to tables that exist."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from lineal.model.diff import EditKind
from lineal.sql.catalog import Catalog
from lineal.sql.dialects import rules_of
from lineal.sql.fingerprints.formulas import type_name
from lineal.sql.limits import Unresolvable
from lineal.sql.parsing import Parsed, parse_text
from lineal.sql.queries import resolve_query
from lineal.sql.reading import Reading
from lineal.sql.result import Session
from lineal.sql.sqlglot_mode import set_resolving
from lineal.sql.words import Words

_MAY_ALTER_COLUMNS = re.compile(
    r"ALTER TABLE .* (?:(?:ADD|DROP) (?!CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|INDEX|KEY|NOT |DEFAULT)"
    r"|TYPE |MODIFY |CHANGE )"
)


class Alteration(NamedTuple):
    table: tuple[str, ...]
    """As far as the statement names it. Ends in `*` for all the tables of a schema."""
    column: str | None
    kind: EditKind
    after: str | None = None
    """The new name or type."""
    optional: bool = False
    """IF EXISTS, or IF NOT EXISTS."""


class Step(NamedTuple):
    line: int
    sql: str
    alterations: list[Alteration]
    problem: str | None = None
    creates: tuple[str, ...] | None = None
    declares: tuple[tuple[str, str | None], ...] = ()
    """The names and types that a CREATE lists."""


def steps_of(sql: str, dialect: str) -> list[Step]:
    rules = rules_of(dialect)
    catalog = Catalog(Session(dialect, lambda _: None), rules, frozenset())
    set_resolving(True)
    try:
        return [_step(each, catalog) for each in parse_text(sql, rules, None)[1]]
    finally:
        set_resolving(False)


def _step(statement: Parsed, catalog: Catalog) -> Step:
    tokens, tree = statement.tokens, statement.tree
    line = tokens[0].line if tokens else statement.source.text.count("\n") + 1
    sql = statement.source.text[tokens[0].start : tokens[-1].end + 1] if tokens else ""
    reading = Reading(statement.source, catalog, resolve_query)
    try:
        if tree is None:
            found = list(_by_words(statement, reading))
            missed = "not understood" if _MAY_ALTER_COLUMNS.match(Words(tokens).line) else None
            return Step(line, sql, found, None if found else statement.problem or missed)
        if isinstance(tree, exp.Alias | exp.Condition):
            return Step(line, sql, [], "unparsed")
        if isinstance(tree, exp.Create) and tree.text("kind").upper() in ("TABLE", "VIEW"):
            listed = [c for c in tree.this.expressions if isinstance(c, exp.ColumnDef | exp.Identifier)]
            declares = tuple((reading.name(c), _type(c.args.get("kind"), reading)) for c in listed)
            return Step(line, sql, [], None, reading.table_parts(_table_of(tree)), declares)
        return Step(line, sql, list(_alterations(tree, reading)))
    except (Unresolvable, AttributeError, LookupError, TypeError) as error:
        return Step(line, sql, [], str(error) if isinstance(error, Unresolvable) else "unsupported syntax")


def _table_of(tree: exp.Expr) -> exp.Expr:
    table: exp.Expr = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
    return table


def _by_words(statement: Parsed, reading: Reading) -> Iterator[Alteration]:
    """What the parser passes over, since it has no lineage or is not supported."""
    words, fold = Words(statement.tokens[:200]), reading.rules.case.table
    names = [fold(token.text) for token in statement.tokens[:200] if token.text not in (".", ",")]
    optional = " IF EXISTS " in words.line
    named = names[4:] if optional else names[2:]
    if words.line.startswith("DROP SCHEMA ") and words.line.endswith(" CASCADE "):
        is_list = ", " in words.line
        for parts in [(name,) for name in named[:-1]] if is_list else [tuple(named[:-1])]:
            yield Alteration((*parts, "*"), None, "removed", optional=optional)
    elif words.line.startswith("ALTER SCHEMA ") and " RENAME TO " in words.line:
        yield Alteration((*named[:-3], "*"), None, "renamed", f"{named[-1]}.*", optional)
    elif words.line.startswith(("ALTER TABLE ", "ALTER VIEW ")) and " SET SCHEMA " in words.line:
        yield Alteration(tuple(named[:-3]), None, "renamed", f"{named[-1]}.{named[-4]}", optional)


def _alterations(tree: exp.Expr, reading: Reading) -> Iterator[Alteration]:
    is_relation, optional = tree.text("kind").upper() in ("TABLE", "VIEW"), bool(tree.args.get("exists"))
    if isinstance(tree, exp.Drop) and is_relation:
        for table in tree.args["tables"]:
            yield Alteration(reading.table_parts(table), None, "removed", optional=optional)
    elif isinstance(tree, exp.TruncateTable):
        yield from (Alteration(reading.table_parts(table), None, "rows") for table in tree.expressions)
    elif isinstance(tree, exp.Update):
        for column in (c for each in tree.expressions for c in each.this.find_all(exp.Column)):
            yield Alteration(reading.table_parts(tree.this), reading.name(column), "logic")
    elif isinstance(tree, exp.Insert | exp.Delete | exp.Merge):
        yield Alteration(reading.table_parts(_table_of(tree)), None, "rows")
    elif isinstance(tree, exp.Alter) and is_relation:
        for action in tree.args.get("actions") or ():
            for part in action.expressions if isinstance(action, exp.Schema) else [action]:
                for column, kind, after in _actions(part, tree, reading):
                    lenient = optional or bool(part.args.get("exists"))
                    yield Alteration(reading.table_parts(tree.this), column, kind, after, lenient)


def _actions(
    action: exp.Expr, tree: exp.Expr, reading: Reading
) -> Iterator[tuple[str | None, EditKind, str | None]]:
    # sqlglot reads PostgreSQL's `RENAME a TO b` as a new table name with an option.
    if isinstance(action, exp.AlterRename) and (option := tree.find(exp.ToTableProperty)):
        yield reading.name(action.this), "renamed", reading.name(option.this)
    elif isinstance(action, exp.AlterRename):
        yield None, "renamed", ".".join(reading.table_parts(action.this))
    elif isinstance(action, exp.RenameColumn):
        yield reading.name(action.this), "renamed", reading.name(action.args["to"])
    elif isinstance(action, exp.Drop) and action.text("kind").upper() == "COLUMN":
        yield from ((reading.name(column), "removed", None) for column in action.args["tables"])
    elif isinstance(action, exp.ColumnDef):
        yield reading.name(action), "added", _type(action.args.get("kind"), reading)
    elif isinstance(action, exp.AlterColumn) and action.args.get("dtype"):
        yield reading.name(action.this), "retyped", _type(action.args["dtype"], reading)
    elif isinstance(action, exp.ModifyColumn):
        old, new = reading.name(action.args.get("rename_from") or action.this), reading.name(action.this)
        yield old, "retyped", _type(action.this.args.get("kind"), reading)
        if old != new:
            yield old, "renamed", new
    elif isinstance(action, exp.SwapTable | exp.DropPartition):
        yield None, "rows", None
    elif isinstance(action, exp.Query):
        yield None, "logic", None


def _type(kind: exp.Expr | None, reading: Reading) -> str | None:
    return type_name(kind, reading.rules.name) if kind else None

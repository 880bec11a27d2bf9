"""What each database calls a select item that has no alias."""

import re

from sqlglot import exp

from lineal.sql.reading import Reading

_NAMED_BY_TEXT = ("", "duckdb", "mysql", "oracle", "snowflake", "spark", "sqlite")
_FUNCTION_NAME = re.compile(r"\w+(?=\(|\[|$)")
_KEEPS_POSTGRES_NAME = (
    exp.Paren,
    exp.Cast,
    exp.Bracket,
    exp.Collate,
    exp.Window,
    exp.Filter,
    exp.WithinGroup,
)
_POSTGRES_TYPES = {
    "int": "int4",
    "bigint": "int8",
    "smallint": "int2",
    "boolean": "bool",
    "decimal": "numeric",
}


def default_name(node: exp.Expr, position: int, reading: Reading) -> str | None:
    """None in BigQuery, which numbers such columns among themselves."""
    family = reading.rules.family
    if family in ("postgres", "redshift"):
        return _postgres_name(node, reading) or _postgres_fallback(node.unnest())
    if (name := _inherited_name(node, reading)) or family == "bigquery":
        return name
    text = reading.source.printed(node) if family in _NAMED_BY_TEXT else None
    if not text:
        return f"_col{position}"
    if family in ("duckdb", "spark") and isinstance(node, exp.Binary):
        text = f"({text})"
    counted = {"duckdb": "count_star()", "spark": "count(1)"}.get(family, "count(*)")
    return reading.rules.case.column(text.replace("count(*)", counted))


def _inherited_name(node: exp.Expr, reading: Reading) -> str | None:
    while isinstance(node, (exp.Paren, exp.Cast) if reading.rules.family == "spark" else exp.Paren):
        node = node.this
    if isinstance(node, exp.Dot):
        node = node.expression
    if isinstance(node, exp.Parameter) and node.name.isdigit() and reading.rules.family == "snowflake":
        return f"${node.name}"
    if isinstance(node, exp.DynamicIdentifier) and node.this.is_string:
        node = exp.to_column(node.name, dialect=reading.rules.dialect)
    is_name = isinstance(node, exp.Column | exp.Identifier) and not isinstance(node.this, exp.Literal)
    return reading.name(node) if is_name else None


def _postgres_name(node: exp.Expr | None, reading: Reading) -> str | None:
    while isinstance(node, (*_KEEPS_POSTGRES_NAME, exp.Case, exp.Dot)):
        node = node.args.get({exp.Case: "default", exp.Dot: "expression"}.get(type(node), "this"))
    if isinstance(node, exp.Subquery):
        return _postgres_name(next(iter(node.unnest().expressions), None), reading)
    if isinstance(node, exp.Alias | exp.Column | exp.Identifier):
        return reading.name(node.args.get("alias") or node)
    if isinstance(node, exp.AtTimeZone):
        return "timezone"
    return _called(node, reading) if node else None


def _called(node: exp.Expr, reading: Reading) -> str | None:
    """The function's name as it was written, since sqlglot prints synonyms alike."""
    start, source = node.meta_get("start", -1), reading.source
    if not isinstance(node, exp.Func):
        return None
    if start >= 0:
        found = _FUNCTION_NAME.match(source.text[start : node.meta_get("end") + 1].strip('"'))
    else:
        found = None if isinstance(node, exp.Binary) else _FUNCTION_NAME.match(source.printed(node) or "")
    name = found[0].lower() if found else None
    return "btrim" if name == "trim" else name


def _postgres_fallback(node: exp.Expr) -> str:
    if isinstance(node, exp.Cast):
        name = node.to.sql("postgres").lower().partition("(")[0]
        return _POSTGRES_TYPES.get(name, name)
    return "case" if isinstance(node, exp.Case) else "?column?"

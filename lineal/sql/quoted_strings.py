"""SQLite takes a word in double quotes for a string if no column has that name."""

import re

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from lineal.sql.source import Source
from lineal.sql.words import word

_NAME_LIKE = re.compile(r"\w[\w ]*")
_NEEDS_COLUMN = (exp.Ordered, exp.Group, exp.Where, exp.AggFunc, exp.Add, exp.Sub, exp.Mul, exp.Div)
_BESIDE_NAMES = frozenset({"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "VIEW", "EXISTS", "WITH", "."})


def may_be_string(column: exp.Expr, source: Source) -> bool:
    if source.rules.family != "sqlite" or type(column) is not exp.Column or column.args.get("table"):
        return False
    return _is_in_double_quotes(column.this, source)


def _is_in_double_quotes(name: exp.Expr | None, source: Source) -> bool:
    start = name.meta_get("start", -1) if type(name) is exp.Identifier else -1
    return start >= 0 and source.text[start] == '"'


def looks_like_string(column: exp.Expr, source: Source) -> bool:
    """Without a schema, a word counts as a column only if something in the statement shows it to be one."""
    parent = column.parent
    if isinstance(parent, exp.Predicate) and column.arg_key != "this":
        # Whoever quotes columns quotes both sides.
        return not (isinstance(parent.this, exp.Column) and parent.this.this.args.get("quoted"))
    is_result = isinstance(parent, exp.If | exp.Case) and column.arg_key != "this"
    is_operand = not isinstance(parent, exp.Select | exp.Alias | exp.Ordered | exp.Group | exp.Predicate)
    if is_result or (is_operand and not _NAME_LIKE.fullmatch(column.name)):
        return True
    names = _certain_columns(column.root(), source)
    return names is not None and column.name.lower() not in names


def _certain_columns(statement: exp.Expr, source: Source) -> set[str] | None:
    """None if the statement quotes a table, as tools do that quote every name."""
    if "columns" not in statement.meta:
        quotes_all = any(_is_in_double_quotes(table.this, source) for table in statement.find_all(exp.Table))
        names = {keyword.lower() for keyword in source.rules.tokenizer.KEYWORDS} | {"group", "order"}
        for column in statement.find_all(exp.Column):
            is_subject = isinstance(column.parent, exp.Predicate) and column.arg_key == "this"
            if is_subject or isinstance(column.parent, _NEEDS_COLUMN) or not may_be_string(column, source):
                names.add(column.name.lower())
        statement.meta["columns"] = None if quotes_all else names
    certain: set[str] | None = statement.meta["columns"]
    return certain


def make_string(column: exp.Expr, source: Source) -> None:
    """Masks the word in the text, and in whatever is printed from the tree."""
    source.hidden.add(column.this.meta_get("start"))
    column.set("this", exp.Literal.string(column.name))


def hide_strings(tokens: list[Token], is_resolved: bool, source: Source) -> None:
    """Masks defaults and, in a statement that is not resolved, every such word that names no table."""
    words = ["", *map(word, tokens), ""]
    for before, token, after in zip(words, tokens, words[2:], strict=False):
        is_name = is_resolved or before in _BESIDE_NAMES or after in (".", "AS")
        if word(token) == source.text[token.start] == '"' and (before == "DEFAULT" or not is_name):
            source.hidden.add(token.start)

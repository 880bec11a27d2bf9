"""SQLite takes a word in double quotes for a string if no column has that name."""

import re

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from lineal.sql.source import Source
from lineal.sql.words import word

_NAME_LIKE = re.compile(r"\w[\w ]*")
_BESIDE_NAMES = frozenset({"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "VIEW", "EXISTS", "WITH", "."})


def may_be_string(column: exp.Expr, source: Source) -> bool:
    if source.rules.family != "sqlite" or type(column) is not exp.Column or column.args.get("table"):
        return False
    start = column.this.meta_get("start", -1)
    return start >= 0 and source.text[start] == '"' and type(column.this) is exp.Identifier


def looks_like_string(column: exp.Expr, source: Source) -> bool:
    """Without a schema, only its place and spelling tell. Whoever quotes columns quotes both sides."""
    parent = column.parent
    if isinstance(parent, exp.Predicate) and column.arg_key != "this":
        return not (isinstance(parent.this, exp.Column) and parent.this.this.args.get("quoted"))
    is_result = isinstance(parent, exp.If | exp.Case) and column.arg_key != "this"
    is_operand = not isinstance(parent, exp.Select | exp.Alias | exp.Ordered | exp.Group | exp.Predicate)
    return is_result or (is_operand and not _NAME_LIKE.fullmatch(column.name))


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

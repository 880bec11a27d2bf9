"""Snowflake's `first ->> second`, in which `FROM $1` reads the result of the statement before."""

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import Rules
from lineal.sql.limits import MAX_STATEMENT_TOKENS
from lineal.sql.words import made_up, word

_QUERIES = ("SELECT", "WITH", "(")


def piped_statements(tokens: list[Token], rules: Rules) -> list[list[Token]]:
    """Each query that a later statement reads becomes its subquery."""
    stages: list[list[Token]] = [[]]
    read: set[int] = set()
    for token in tokens:
        stage = stages[-1]
        if token.token_type is TokenType.DARROW:
            stages.append([])
        elif (earlier := _query_read(token, stages)) is not None:
            stage[-1:] = [*made_up("(", rules), *stages[earlier], *made_up(")", rules)]
            read.add(earlier)
        else:
            stage.append(token)
    return [stage for position, stage in enumerate(stages) if stage and position not in read]


def _query_read(number: Token, stages: list[list[Token]]) -> int | None:
    """The stage that the token names, if it ends a `FROM $n`. In a select list, `$n` is a column."""
    stage = stages[-1]
    if not number.text.isdecimal() or len(stage) < 2 or word(stage[-1]) != "$" or not _is_in_from(stage):
        return None
    earlier = len(stages) - 1 - int(number.text[:9])
    is_query = 0 <= earlier < len(stages) - 1 and stages[earlier] and word(stages[earlier][0]) in _QUERIES
    return earlier if is_query and len(stage) + len(stages[earlier]) < MAX_STATEMENT_TOKENS else None


def _is_in_from(stage: list[Token]) -> bool:
    if word(stage[-2]) != ",":
        return word(stage[-2]) in ("FROM", "JOIN", "USING")
    depth = 0
    for text in map(word, reversed(stage[-200:])):
        depth += (text == ")") - (text == "(")
        if depth < 0 or (depth == 0 and text in ("FROM", "SELECT", "GROUP_BY", "ORDER_BY")):
            return text == "FROM"
    return False

"""Takes runs of plain columns, such as `a, t.b, c AS d,`, out of select lists before parsing.

They are most of what analytical SQL lists, and building a tree for each costs more than resolving it.
"""

import re

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.source import Source

STAND_IN = "\0"
"""How the name starts that takes a run's place."""

_LANDMARK = re.compile(r"[()SFK]|(?<=[S,])(?:v(?:\.v)?(?:Av)?,){2,}+")


def without_plain_columns(tokens: list[Token], kinds: str, source: Source) -> list[Token]:
    """Files each run in `source.plain_columns`, under the name of its stand-in."""
    if "T<" in kinds or "|" in kinds or STAND_IN in source.text:
        return tokens
    shortened: list[Token] = []
    in_select_list, outer, done = False, [], 0
    for found in _LANDMARK.finditer(kinds):
        kind = found[0]
        if kind == "(":
            outer.append(in_select_list)
            in_select_list = False
        elif kind == ")":
            in_select_list = outer.pop() if outer else False
        elif len(kind) == 1:
            in_select_list = kind == "S"
        elif in_select_list:
            start, end = found.span()
            run = tokens[start : end - 1]
            # Some bare words are functions, and BigQuery's quoted names may hold dots.
            text = source.text[run[0].start : run[-1].end + 1].upper()
            if not any(map(text.__contains__, source.rules.not_plain)):
                name = f"{STAND_IN}{len(source.plain_columns)}"
                source.plain_columns[name] = run, kind[:-1]
                shortened += tokens[done:start]
                shortened.append(Token(TokenType.IDENTIFIER, name, start=-1, end=-1))
                done = end - 1
    return shortened + tokens[done:] if done else tokens

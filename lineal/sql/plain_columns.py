"""Takes runs of plain columns, such as `a, t.b, c AS d,`, out of select lists before parsing.

They are most of what analytical SQL lists, and building a tree for each costs more than resolving it.
"""

import re
from collections.abc import Iterator

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.source import Source

STAND_IN = "\0"
"""How the name starts that takes a run's place."""

_ITEM = r"v(?:\.v)?(?:Av)?(?=[,F])"
_LANDMARK = re.compile(rf"\([^()S]*+\)|[()SFK]|(?<=[S,])({_ITEM}(?:,{_ITEM})+)")


def without_plain_columns(tokens: list[Token], kinds: str, source: Source) -> list[Token]:
    """Files each run in `source.plain_columns`, under the name of its stand-in."""
    if "T<" in kinds or "|" in kinds or STAND_IN in source.text:
        return tokens
    shortened: list[Token] = []
    done = 0
    for start, end in _runs(kinds):
        run = tokens[start:end]
        # Some bare words are functions, and BigQuery's quoted names may hold dots.
        text = source.text[run[0].start : run[-1].end + 1].upper()
        if not any(map(text.__contains__, source.rules.not_plain)):
            name = f"{STAND_IN}{len(source.plain_columns)}"
            source.plain_columns[name] = run, kinds[start:end]
            shortened += tokens[done:start]
            shortened.append(Token(TokenType.IDENTIFIER, name, 1, 1, -1, -1))
            done = end
    return shortened + tokens[done:] if done else tokens


def _runs(kinds: str) -> Iterator[tuple[int, int]]:
    in_select_list, outer = False, []
    for found in _LANDMARK.finditer(kinds):
        kind = found[0]
        if found.lastindex:
            if in_select_list:
                yield found.span()
        elif kind == "(":
            outer.append(in_select_list)
            in_select_list = False
        elif kind == ")":
            in_select_list = outer.pop() if outer else False
        elif len(kind) == 1:
            in_select_list = kind == "S"

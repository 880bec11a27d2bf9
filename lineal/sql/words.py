"""A statement's tokens as a line of words, which regular expressions can search and rearrange."""

import re

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import Rules

NAME = r"(?:[#@] )*[\w\"$@#]+ (?:(?:\. |- )+[\w\"$*]+ )*"
"""A table's name. Like every pattern here, it ends with the space after its last word."""


def word(token: Token) -> str:
    """The token in upper case; `'` for any string and `"` for any quoted name."""
    kind = token.token_type
    if kind is TokenType.IDENTIFIER:
        return '"'
    return "'" if kind.name.endswith("STRING") else "_".join(token.text.upper().split()) or "_"


class Words:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.line = "".join([f"{word(token)} " for token in tokens])

    def between(self, start: int, end: int) -> list[Token]:
        first = self.line.count(" ", 0, start)
        return self.tokens[first : first + self.line.count(" ", start, end)]

    def expand(self, found: re.Match[str], template: str, rules: Rules) -> list[Token]:
        """The tokens of `template`, in which `\\1` stands for those of the match's first group."""
        tokens: list[Token] = []
        for position, piece in enumerate(re.split(r"\\(\d)", template)):
            if position % 2 == 0:
                tokens += made_up(piece, rules)
            elif found[int(piece)]:
                tokens += self.between(*found.span(int(piece)))
        return tokens

    def replaced(self, pattern: re.Pattern[str], template: str, rules: Rules) -> list[Token]:
        tokens: list[Token] = []
        position = done = 0
        for found in pattern.finditer(self.line):
            first = done + self.line.count(" ", position, found.start())
            tokens += self.tokens[done:first] + self.expand(found, template, rules)
            position, done = found.end(), first + found[0].count(" ")
        return tokens + self.tokens[done:]


def made_up(text: str, rules: Rules) -> list[Token]:
    """Tokens that stand nowhere in the source."""
    tokens = rules.readers.tokenizer.tokenize(text) if text.strip() else []
    return [Token(token.token_type, token.text, start=-1, end=-1) for token in tokens]

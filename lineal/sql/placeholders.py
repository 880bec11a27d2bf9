"""Keeps `$1,$2` and `$a||$b` from opening a dollar quote. sqlglot takes all up to the next `$` for a tag."""

import re

from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

_STAND_IN = "\ufdd0"
"""A code point that Unicode keeps out of texts. Like `$` it is one letter long, so positions stay true."""
_PLACEHOLDER = re.compile(r"\$(?<![\w$]\$)(?=\w)(?![^\W\d]\w*+\$)")


def reading_placeholders(base: type[Tokenizer]) -> type[Tokenizer]:
    if not base.HEREDOC_TAG_IS_IDENTIFIER:
        return base

    def tokenize(self: Tokenizer, sql: str) -> list[Token]:
        text, count = _PLACEHOLDER.subn(_STAND_IN, sql)
        try:
            return base.tokenize(self, text)
        finally:
            for token in self.tokens if count else ():
                token.text = token.text.replace(_STAND_IN, "$")

    single_tokens = {**base.SINGLE_TOKENS, _STAND_IN: TokenType.PARAMETER}
    return type("Tokenizer", (base,), {"SINGLE_TOKENS": single_tokens, "tokenize": tokenize})

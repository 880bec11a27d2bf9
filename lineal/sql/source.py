"""A tokenised text: its masked form, its shape, and the wording of its expressions."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property
from itertools import islice
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import Rules
from lineal.sql.masking import Mask, mask_template, quote, without_credentials

if TYPE_CHECKING:
    from lineal.sql.item_forms import Form

T = TokenType
_KIND_OF_TYPE: dict[int, str] = {
    **{kind: "'" for kind in T if kind.name.endswith("STRING")},
    **dict.fromkeys((T.L_PAREN, T.L_BRACKET, T.L_BRACE), "("),
    **dict.fromkeys((T.R_PAREN, T.R_BRACKET, T.R_BRACE), ")"),
    **dict.fromkeys((T.ARROW, T.DARROW, T.HASH_ARROW, T.DHASH_ARROW), "j"),
    **dict.fromkeys((T.STRUCT, T.MAP), "T"),
    **dict.fromkeys((T.DISTINCT, T.ALL), "D"),
    **dict.fromkeys((T.VAR, T.IDENTIFIER), "v"),
    **dict.fromkeys((T.USING, T.LATERAL), "U"),
    T.JOIN: "J",
    T.WITH: "W",
    T.STAR: "*",
    T.COMMA: ",",
    T.SEMICOLON: ";",
    T.NUMBER: "1",
    T.SELECT: "S",
    T.ALIAS: "A",
    T.DOT: ".",
    T.FROM: "F",
    T.LT: "<",
    T.PIPE_GT: "|",
    T.HINT: "h",
    T.COLON: ":",
    T.EQ: "=",
    T.CASE: "C",
    T.END: "E",
    T.UESCAPE: "'",
    T.STAGE_PATH: "u",
    T.URI_START: "u",
}
_KINDS = [_KIND_OF_TYPE.get(code) or chr(128 + code) for code in range(max(T) + 1)]
"""Each type that has no letter above gets a character of its own."""
_LITERAL = re.compile("['1]")
_EDITED = re.compile("['hu]")
_JSON_PATH = re.compile(r"\$(?:\.[A-Za-z_\"*]|\[)[\w.\[\]*\" -]*")
_EXPANDING_WORDS = {
    "": ("columns", "unnest", "explode"),
    "duckdb": ("columns", "unnest"),
    "postgres": ("unnest",),
    "spark": ("explode", "inline", "stack"),
}
_MAX_PRINTED_NODES = 300
_START, _TEXT, _FIRST = attrgetter("start"), attrgetter("text"), itemgetter(0)

Edit = tuple[int, int, str]
Span = tuple[int, int]


class Run(NamedTuple):
    """Select items in a row that the parser has not seen."""

    tokens: list[Token]
    start: int
    forms: list[Form]


class Import(NamedTuple):
    """`name AS (SELECT * FROM table)`, with which most dbt models open. The parser has not seen it."""

    name: Token
    table: list[Token]


class Source:
    def __init__(self, text: str, tokens: list[Token], rules: Rules, mask: Mask | None) -> None:
        self.text = text
        self.tokens = tokens
        self.rules = rules
        self.mask = mask
        self.kinds = kinds_of(tokens)
        """One character for each token, so that searches run at the speed of a regular expression."""
        self.kept: set[int] = set()
        """Where the literals start that lineage depends on."""
        self.kept_names: set[str] = set()
        """The names of struct fields, whose place in the text the parser forgets."""
        self.hidden: set[int] = set()
        """Where tokens start that must be masked, whatever they look like."""
        self.embedded: dict[int, list[Source]] = {}
        """The scripts inside string literals, by where they start."""
        self.runs: dict[str, Run] = {}
        """By the name of the column that stands in for them."""
        self.imports: dict[int, list[Import]] = {}
        """By where the common table expression starts that follows them."""
        self._has_word: dict[str, bool] = {}
        self.is_procedural = False
        """In a DO block, SELECT INTO fills variables."""
        self.unreadable = ""
        """The text after `text` that is no valid SQL, and may be the inside of a string."""

    @classmethod
    def of(cls, text: str, rules: Rules, mask: Mask | None) -> Source:
        """Raises TokenError."""
        return cls(text, rules.readers.tokenizer.tokenize(text), rules, mask)

    def keep(self, node: exp.Expr) -> None:
        """Exempts from masking the literals in a node, which name columns or files."""
        self.kept.update(part.meta_get("start", -1) for part in node.find_all(exp.Literal, exp.Identifier))

    def keep_alias(self, name: exp.Expr) -> None:
        """Some dialects take a string for an alias."""
        start = name.meta_get("start", -1)
        if start >= 0 and self.kinds.startswith("'", bisect_left(self.tokens, start, key=_START)):
            self.kept.add(start)

    def masked(self) -> str:
        text = self._spliced(0, len(self.text))
        if not self.unreadable:
            return text
        return text + (quote(self.mask(self.unreadable), self.rules.name) if self.mask else self.unreadable)

    def shape(self) -> str:
        words = list(map(_TEXT, self.tokens))
        for literal in _LITERAL.finditer(self.kinds):
            inner = self.embedded and self.embedded.get(self.tokens[literal.start()].start)
            words[literal.start()] = "\0".join(map(Source.shape, inner)) if inner else "'"
        return "\0".join(words)

    def expression(self, node: exp.Expr | Span) -> str | None:
        """An expression or aliased select item as it was written, on one line and masked."""
        if isinstance(node, tuple):
            return self._written(node)
        span = self._span(node) if type(node) is exp.Alias else None
        return self._written(span) if span else self.printed(node.unalias())

    def _written(self, span: Span) -> str:
        text = self._spliced(*span)
        return " ".join(filter(None, map(str.strip, text.splitlines()))) if "\n" in text else text

    def printed(self, node: exp.Expr) -> str | None:
        """sqlglot's wording of a node, masked. The printer recurses in C, so large trees get none."""
        if next(islice(node.walk(), _MAX_PRINTED_NODES, None), None):
            return None
        try:
            text = self.rules.dialect.generate(
                node, comments=False, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE
            )
        except (SqlglotError, ValueError):
            return None
        if not self.mask:
            return text
        try:
            printed = Source.of(text, self.rules, self.mask)
        except TokenError:
            return mask_template(text, self.rules.name, self.mask)
        if node.find(exp.Lambda):
            printed.hidden = {t.start for t, k in zip(printed.tokens, printed.kinds, strict=True) if k == "'"}
        return printed.masked()

    def _span(self, item: exp.Alias) -> Span | None:
        """The tree holds only the positions of names, so this looks back from the alias."""
        kinds, position = self.kinds, item.args["alias"].meta_get("start")
        if not position:
            return None
        last = bisect_left(self.tokens, position, key=_START)
        if kinds[last + 1 : last + 2] in (":", "="):
            return None
        last -= 2 if kinds[last - 1] == "A" else 1
        first, depth = last, 0
        while first >= 0:
            kind = kinds[first]
            if kind == ")":
                depth += 1
            elif depth:
                depth -= kind == "("
            elif kind in ",S(|;":
                break
            first -= 1
        if first < 0 or kinds[first] in "|;" or self.has_generic_types:
            return None
        if kinds[first] == "S":
            first += kinds[first + 1] == "D"
            if self.tokens[first + 1].token_type in (T.ON, T.TOP, T.ALIAS, T.HINT):
                return None
        return self.tokens[first + 1].start, self.tokens[last].end + 1

    @cached_property
    def may_expand(self) -> bool:
        """Whether some select item may give several columns or rows. Few texts have one."""
        return any(map(self.has_word, _EXPANDING_WORDS.get(self.rules.family, ())))

    def has_word(self, word: str) -> bool:
        """A quick test of whether the text may use a word at all."""
        if word not in self._has_word:
            self._has_word[word] = word in (self.text.lower() if word.isalpha() else self.text)
        return self._has_word[word]

    @cached_property
    def has_generic_types(self) -> bool:
        """The commas of `struct<a int, b int>` stand in no brackets."""
        return "T<" in self.kinds

    def _spliced(self, start: int, end: int) -> str:
        edits = self._edits
        pieces: list[str] = []
        index = bisect_left(edits, start, key=_FIRST)
        while index < len(edits) and edits[index][0] < end:
            begin, stop, replacement = edits[index]
            pieces += (self.text[start:begin], replacement)
            start, index = stop, index + 1
        return "".join(pieces) + self.text[start:end]

    @cached_property
    def _edits(self) -> list[Edit]:
        """Read only once every statement is resolved, since that decides what is kept."""
        tokens, edits = self.tokens, self._comment_edits()
        positions = {found.start() for found in _EDITED.finditer(self.kinds)}
        positions.update(bisect_left(tokens, start, key=_START) for start in (*self.hidden, *self.kept))
        for position in positions:
            if position < len(tokens) and (replacement := self._replacement(position)) is not None:
                edits.append((tokens[position].start, tokens[position].end + 1, replacement))
        return sorted(edits)

    def _comment_edits(self) -> list[Edit]:
        """Only blanks and comments lie between tokens, so each comment mark leads to a gap to clear."""
        tokens, text, edits = self.tokens, self.text, []
        marks = [mark for mark in self.rules.comment_marks if mark.pattern[-1] in text]
        starts = [found.start() for mark in marks for found in mark.finditer(text)]
        for gap in {bisect_left(tokens, start, key=_START) for start in starts}:
            start = tokens[gap - 1].end + 1 if gap else 0
            end = tokens[gap].start if gap < len(tokens) else len(text)
            between = text[start:end]
            if between.strip():
                line = between.rpartition("\n")[2]
                indent = line if not line.strip() else " "
                edits.append((start, end, "\n" * between.count("\n") + indent))
        return edits

    def _replacement(self, position: int) -> str | None:
        token, kind = self.tokens[position], self.kinds[position]
        if kind == "h":
            return " "
        if token.start in self.embedded:
            inner = "".join(source.masked() for source in self.embedded[token.start])
            opening = re.match(r"\$\w*\$", self.text[token.start : token.end])
            return f"{opening[0]}{inner}{opening[0]}" if opening else quote(inner, self.rules.name)
        if self.mask is None:
            return None
        if token.start in self.hidden or (kind == "'" and not self._is_structural(position)):
            value = self.mask(token.text)
        else:
            value = without_credentials(token.text)
        if value == token.text:
            return None
        if kind == "v" and token.start not in self.hidden:
            return exp.to_identifier(value, quoted=True).sql(self.rules.dialect)
        return quote(value, self.rules.name)

    def _is_structural(self, position: int) -> bool:
        token = self.tokens[position]
        if token.start in self.kept or token.text in self.kept_names or self.kinds[position - 1] == "j":
            return True
        return (
            token.text[:1] == "$"
            and self.kinds[position - 1] in ",v"
            and bool(_JSON_PATH.fullmatch(token.text))
        )


def kinds_of(tokens: list[Token]) -> str:
    return "".join([_KINDS[token.token_type] for token in tokens])

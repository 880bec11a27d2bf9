"""Cuts a text into statements, so that a bad one cannot spoil its neighbours."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import attrgetter
from typing import NamedTuple

from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import Rules, word_set
from lineal.sql.masking import Mask
from lineal.sql.pipes import piped_statements
from lineal.sql.source import Source
from lineal.sql.words import Words, made_up, word

QUERY_WORDS = frozenset({"SELECT", "WITH", "(", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT"})
_STATEMENT_WORDS = word_set(
    "SELECT WITH INSERT UPDATE DELETE MERGE CREATE ALTER DROP TRUNCATE DECLARE SET EXEC EXECUTE USE PRINT "
    "IF ELSE WHILE BEGIN END COMMIT ROLLBACK RETURN RAISERROR THROW GO BULK GRANT COPY UPDATE_STATISTICS "
    "OPEN CLOSE DEALLOCATE"
)
_DML_WORDS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"})
_ROUTINE = re.compile(
    r"(?:CREATE|ALTER) (?:(?!TABLE |VIEW |AS |\( )\S+ ){0,8}?(?:PROC|PROCEDURE|FUNCTION|TRIGGER|TASK|EVENT) "
)
_BLOCK_OPENING = re.compile(
    r"BEGIN (?:TRY |CATCH |ATOMIC )?(?!$|TRAN|WORK |ISOLATION |READ |DEFERRED |IMMEDIATE |EXCLUSIVE "
    r"|NAME )|ELSE |LOOP |REPEAT |< < \w+ > > "
    r"|EXPLAIN ANALY[SZ]E (?:VERBOSE )?(?=INSERT |UPDATE |DELETE |MERGE |CREATE )"
)
_ASSIGNMENT = re.compile(r"(?:LET |DECLARE |(?=\w+ := ))(\w+ )(?:\w+ (?:\( [^()]*\) )?)?(?::= |DEFAULT )")
_CONDITION_WORDS = frozenset({"IF", "ELSIF", "ELSEIF", "WHILE", "FOR", "FOREACH", "EXCEPTION", "WHEN"})
_ASSIGNS = ("postgres", "redshift", "snowflake")
_MAX_RESTARTS = 20


class Piece(NamedTuple):
    """One statement's tokens, and their kinds as in `Source.kinds` if they are at hand."""

    tokens: list[Token]
    kinds: str | None = None

    def with_tokens(self, tokens: list[Token]) -> "Piece":
        return self if tokens is self.tokens or tokens == self.tokens else Piece(tokens)


def tokenised(text: str, rules: Rules, mask: Mask | None) -> list[Source]:
    """The text in stretches. Each but the last ends in a statement with a quote that is never closed."""
    sources: list[Source] = []
    while True:
        tokenizer = rules.readers.tokenizer
        try:
            return [*sources, Source(text, tokenizer.tokenize(text), rules, mask)]
        except TokenError:
            tokens = _trusted(tokenizer.tokens)
        finally:
            # Or the tokenizer, which is kept, would keep the text and its tokens too.
            tokenizer.tokenize("")
        start = tokens[-1].end + 1 if tokens else 0
        restart = _next_statement(text, start) if len(sources) < _MAX_RESTARTS else len(text)
        end = start + len(text[start:restart].rstrip().removesuffix(";"))
        source = Source(text[:start], tokens, rules, mask)
        source.unreadable, text = text[start:end] or " ", text[end:]
        sources.append(source)


def _trusted(tokens: list[Token]) -> list[Token]:
    """After a stray quote, strings and code change places, so the last statement's strings are suspect."""
    swallowing = (i for i, token in enumerate(tokens) if ";" in token.text and word(token) in "'\"")
    tokens = tokens[: next(swallowing, len(tokens))]
    ends = [i for i, token in enumerate(tokens) if token.token_type is TokenType.SEMICOLON]
    first_quoted = (i for i in range(ends[-1] if ends else 0, len(tokens)) if word(tokens[i]) == "'")
    return tokens[: next(first_quoted, len(tokens))]


def _next_statement(text: str, start: int) -> int:
    for found in re.compile(r";(?=\s*(?:--[^\n]*\n\s*)*(\w+))").finditer(text, start):
        if found[1].upper() in _STATEMENT_WORDS:
            return found.end()
    return len(text)


def split(source: Source) -> Iterator[Piece]:
    """Each statement, without the control flow around it. The body of a routine stays in one piece."""
    pieces = _at_semicolons(source)
    is_declaring = False
    for piece in pieces:
        head = word(piece.tokens[0])
        if is_declaring and head not in _STATEMENT_WORDS:
            # One DECLARE opens all the declarations of a block.
            piece, head = Piece(made_up("DECLARE", source.rules) + piece.tokens), "DECLARE"
        is_declaring = (
            head == "DECLARE"
            and source.rules.family in _ASSIGNS
            and "CURSOR" not in map(word, piece.tokens[2:6])
        )
        if head in ("CREATE", "ALTER") and _ROUTINE.match(Words(piece.tokens[:12]).line):
            yield from _routine(piece, pieces, source)
        elif source.rules.family == "tsql":
            yield from _batch(piece, pieces, source)
        elif source.rules.family == "snowflake" and source.has_word("->>"):
            for tokens in piped_statements(piece.tokens, source.rules):
                yield from _without_control_flow(piece.with_tokens(tokens), source.rules)
        elif head == "RENAME":
            yield from _renames(piece.tokens)
        elif head in QUERY_WORDS:
            yield piece
        else:
            yield from _without_control_flow(piece, source.rules)


def _at_semicolons(source: Source) -> Iterator[Piece]:
    start = 0
    for kinds in source.kinds.split(";"):
        if kinds:
            is_whole = len(kinds) == len(source.tokens)
            yield Piece(source.tokens if is_whole else source.tokens[start : start + len(kinds)], kinds)
        start += len(kinds) + 1


def _routine(first: Piece, following: Iterator[Piece], source: Source) -> Iterator[Piece]:
    """Defining a routine runs none of it."""
    yield first
    piece: Piece | None = first
    depth = 0
    while piece:
        line = f" {Words(piece.tokens).line}"
        if source.rules.family == "tsql":
            words = line.split()
            if "GO" in words:
                rest = piece.tokens[words.index("GO") + 1 :]
                yield from _batch(Piece(rest), following, source) if rest else ()
                return
        else:
            depth += len(re.findall(r"(?<!END) (?:BEGIN(?! TRAN)|CASE)(?= )", line))
            depth -= len(re.findall(r" END(?= (?!IF |LOOP |WHILE |REPEAT |FOR ))", line))
            if depth <= 0:
                return
        piece = next(following, None)


def _renames(tokens: list[Token]) -> Iterator[Piece]:
    """MySQL's `RENAME TABLE a TO b, c TO a`."""
    start = 2
    for position, token in enumerate([*tokens, None]):
        if token is None or token.token_type is TokenType.COMMA:
            yield Piece(tokens[:2] + tokens[start:position])
            start = position + 1


def _without_control_flow(piece: Piece, rules: Rules) -> Iterator[Piece]:
    tokens = piece.tokens
    while tokens:
        if opening := _BLOCK_OPENING.match(Words(tokens[:6]).line):
            tokens = tokens[opening[0].count(" ") :]
        elif word(tokens[0]) in _CONDITION_WORDS and (end := _condition_end(tokens)):
            yield from _condition(tokens[:end], rules)
            tokens = tokens[end + 1 :]
        elif word(tokens[0]) == "END":
            return
        elif word(tokens[0]) == "\\":
            commands = _psql_commands(tokens)
            yield from (Piece(line[1:]) for line in commands if Words(line[:2]).line == "\\ COPY ")
            tokens = tokens[sum(map(len, commands)) :]
        elif rules.family in _ASSIGNS and (found := _ASSIGNMENT.match((words := Words(tokens[:12])).line)):
            yield Piece(words.expand(found, r"SET \1 =", rules) + tokens[found[0].count(" ") :])
            return
        else:
            yield piece if tokens is piece.tokens else Piece(tokens)
            return


def _psql_commands(tokens: list[Token]) -> list[list[Token]]:
    """The opening lines that start with a backslash. Each is a command that needs no semicolon."""
    lines = (list(line) for _, line in groupby(tokens, attrgetter("line")))
    return list(takewhile(lambda line: word(line[0]) == "\\", lines))


def _top_level(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """The words that stand outside brackets and CASE expressions."""
    depth = cases = 0
    for position, token in enumerate(tokens):
        text = word(token)
        if text == "CASE" or (cases and text == "END"):
            cases += 1 if text == "CASE" else -1
        elif text in "()":
            depth += 1 if text == "(" else -1
            if depth == 0 and not cases:
                yield position, text
        elif depth == 0 and not cases:
            yield position, text


def _condition_end(tokens: list[Token]) -> int | None:
    return next((i for i, text in _top_level(tokens) if text in ("THEN", "DO", "LOOP")), None)


def _condition(tokens: list[Token], rules: Rules) -> Iterator[Piece]:
    """A condition matters only for the tables that it reads."""
    words = [word(token) for token in tokens]
    if "SELECT" in words and words[0].startswith("FOR") and "IN" in words:
        yield Piece(tokens[words.index("IN") + 1 :])
    elif "SELECT" in words:
        yield Piece(made_up("SELECT 1 AS holds WHERE", rules) + tokens[1:])


def _batch(piece: Piece, following: Iterator[Piece], source: Source) -> Iterator[Piece]:
    """T-SQL needs no semicolons: a statement ends where a word cannot continue it."""
    tokens, start, previous = piece.tokens, 0, ""
    seen: list[str] = []
    for position, text in [*_top_level(tokens), (len(tokens), "")]:
        is_word = text in _STATEMENT_WORDS and previous not in (".", "@", "#")
        if position > start and (
            not text
            or (is_word and not _continues(text, previous, seen, tokens[position + 1 : position + 4]))
        ):
            statement = piece if position - start == len(tokens) else Piece(tokens[start:position])
            if seen[:1] in (["IF"], ["WHILE"]):
                yield from _condition(statement.tokens, source.rules)
            elif seen[:1] not in (["GO"], ["ELSE"], ["BEGIN"], ["END"]):
                yield statement
            if _ROUTINE.match(Words(tokens[position : position + 12]).line):
                yield from _routine(Piece(tokens[position:]), following, source)
                return
            start, seen = position, []
        if is_word or text == "VALUES" or position == start:
            seen.append(text)
        previous = text


def _continues(text: str, previous: str, seen: list[str], ahead: list[Token]) -> bool:
    head = seen[0] if seen else ""
    verbs = [verb for verb in seen if verb in _DML_WORDS or verb in ("VALUES", "EXEC", "EXECUTE")]
    if text == "WITH":
        return previous == "AS" or not re.match(r'[\w"]+ (?:AS \( |\( )', Words(ahead).line)
    if text == "IF":
        return (
            head == "DROP" and previous in ("TABLE", "VIEW", "INDEX", "SCHEMA", "PROCEDURE", "FUNCTION")
        ) or previous in ("COLUMN", "CONSTRAINT")
    if text == "SET":
        return verbs[:1] == ["MERGE"] or head == "ALTER" or (verbs == ["UPDATE"] and "SET" not in seen)
    if text == "SELECT" and (
        previous in ("UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "FOR") or verbs == ["INSERT"]
    ):
        return True
    if text in ("EXEC", "EXECUTE"):
        return verbs == ["INSERT"]
    if text in _DML_WORDS:
        return (head == "WITH" and not verbs) or previous in ("THEN", "BULK", "ON", "FOR", "GRANT", ",")
    return text in ("DROP", "ALTER") and (
        previous == "OR"
        or (head == "ALTER" and len(seen) == 1 and Words(ahead).line.startswith(("COLUMN", "CONSTRAINT")))
    )

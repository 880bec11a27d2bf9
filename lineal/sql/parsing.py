"""Parses each statement with sqlglot, within limits that keep its compiled parser from crashing."""

import re
import threading
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from lineal.sql import limits
from lineal.sql.client_text import as_sent
from lineal.sql.dialects import Rules
from lineal.sql.limits import Unresolvable
from lineal.sql.masking import Mask
from lineal.sql.rewrites import (
    reworded,
    with_json_arrows,
    with_names_spelled,
    with_output_as_insert,
    with_strings_restored,
)
from lineal.sql.shortening import shortened
from lineal.sql.source import Source, kinds_of
from lineal.sql.splitting import QUERY_WORDS, Piece, split, tokenised
from lineal.sql.sqlglot_mode import set_resolving
from lineal.sql.trees import parse
from lineal.sql.words import Words, made_up, word

_NO_LINEAGE = re.compile(
    r"(?:BEGIN\w*|START|END|COMMIT|ROLLBACK|ABORT|SAVEPOINT|RELEASE|GRANT|REVOKE|DENY|COMMENT"
    r"|ANALY[SZ]E|VACUUM"
    r"|OPTIMIZE|EXPLAIN|DESC\w*|SHOW|SUMMARIZE|PRAGMA|(?:UN)?LOCK\w*|REFRESH|REINDEX|CLUSTER|"
    r"(?:FORCE )?CHECKPOINT"
    r"|(?:FORCE )?INSTALL|LOAD(?! DATA)|DETACH|RESET\w*|UNSET|DISCARD|DEALLOCATE\w*|(?:UN)?LISTEN"
    r"|NOTIFY|PRINT"
    r"|RAISE\w*|THROW|RETURN|ASSERT|MSCK\w*|UNCACHE|UPDATE_STATISTICS|NULL|BREAK|LEAVE|CONTINUE|EXIT|UNTIL"
    r"|PUT|GET|LIST|REMOVE|RM|ADD_\w+|FLUSH|OPEN|CLOSE|FETCH|PREPARE|WAITFOR|DBCC) "
    r"|(?:CREATE|ALTER|DROP) (?:(?!TABLE |VIEW |AS |\( )\S+ ){0,8}?(?:PROC|PROCEDURE|FUNCTION|TRIGGER"
    r"|TASK|EVENT"
    r"|INDEX|SCHEMA|DATABASE|CATALOG|SEQUENCE|TYPE|ROLE|USER|LOGIN|GROUP|SECRET|EXTENSION|MACRO|STAGE|FORMAT"
    r"|WAREHOUSE|SESSION|SYSTEM|POLICY|SERVER|INTEGRATION|STATISTICS|PRIVILEGES|CREDENTIAL|DOMAIN|KEY|TAG) "
)
_HARMLESS_IF_UNPARSED = re.compile(
    r"(?:SET|DECLARE|USE|ATTACH) (?!.*SELECT )|ALTER (?!.* (?:RENAME|SWAP|SWITCH|EXCHANGE|SELECT|COLUMNS?) )"
)
_EMBEDDING = re.compile(
    r"(?:DO (?:LANGUAGE \w+ )?|EXECUTE IMMEDIATE |EXEC(?:UTE)? (?:\( |(?:SYS \. )?SP_EXECUTESQL ))(' )"
    r"(?:\) )?(?:$|LANGUAGE |USING |, )"
)
_UNLOAD = re.compile(r"UNLOAD \( (' )\) TO (' )")
_SP_RENAME = re.compile(
    r"EXEC(?:UTE)? (?:\w+ \. )*SP_RENAME (?:@ \w+ = )?(' ), (?:@ \w+ = )?(' )(?:, (?:@ \w+ = )?(' ))?$"
)
_SECRET = re.compile(
    r"(?<= )(?:\w*(?:PASSWORD|SECRET|TOKEN|KEY_ID|ACCESS_KEY)|IDENTIFIED BY) (?:= |TO )?([\w\"]+ )(?=$|[,)])"
)
_SUBSCRIPTS = re.compile(rf"(?:\([^()]*\)(?:\.v)*){{{limits.MAX_SUBSCRIPTS + 1}}}")
_TEMPLATE = re.compile(r"(?<![^ ])(?:\{ \{|\{\{[-+]?|\{%[-+]?) ")
_CALLS = frozenset({"CALL", "EXEC", "EXECUTE", "PERFORM", "DO"})
_STEPS = bytes.maketrans(b"(C)E", bytes([1, 1, 255, 255]))
_FLAT = bytes(set(range(256)) - set(b"(C)E"))

# The compiled parser recurses on the C stack, by up to a few hundred bytes for a token.
_TOKENS_ON_ANY_STACK = 1_000
_DEPTH_ON_ANY_STACK = 24
_STACK_BYTES_PER_TOKEN = 2_048
_stack_size_lock = threading.Lock()


@dataclass
class Parsed:
    source: Source
    tokens: list[Token]
    tree: exp.Expr | None = None
    problem: str | None = None
    """Why there is no tree; None as well for a statement that has no lineage."""


def parse_text(
    text: str, rules: Rules, mask: Mask | None, *, shorten: bool = False, depth: int = 0
) -> tuple[list[Source], list[Parsed]]:
    """With `shorten`, the trees leave out parts that the resolver can do without."""
    sources = tokenised(as_sent(text, rules.family), rules, mask)
    statements: list[Parsed] = []
    for source in sources:
        pieces = list(split(source))
        is_cut = source.unreadable and pieces and pieces[-1].tokens[-1] is source.tokens[-1]
        broken = pieces.pop().tokens if is_cut else []
        for piece in pieces:
            statements += _statements(piece, source, shorten, depth)
        if source.unreadable:
            statements.append(Parsed(source, broken, problem="unparsed: a quote or comment is never closed"))
    return sources, statements


def _statements(piece: Piece, source: Source, shorten: bool, depth: int) -> Iterator[Parsed]:
    tokens = piece.tokens
    head = word(tokens[0])
    if head not in QUERY_WORDS and head not in ("INSERT", "UPDATE", "DELETE", "MERGE"):
        words = Words(tokens[:200])
        is_inert = _NO_LINEAGE.match(words.line)
        for secret in _SECRET.finditer(words.line) if is_inert or head in ("SET", "ATTACH") else ():
            source.hidden.add(words.between(*secret.span(1))[0].start)
        if is_inert:
            yield Parsed(source, tokens)
            return
        if depth < limits.MAX_EMBEDDING_DEPTH and (inner := _embedded(words, source, depth)) is not None:
            yield from inner
            return
        if found := _SP_RENAME.match(words.line):
            piece = Piece(_sp_rename(words, found, source))
        elif head in _CALLS:
            yield Parsed(source, tokens, problem="what a procedure or dynamic SQL does is unknown")
            return
    piece = piece.with_tokens(_clarified(piece.tokens, source))
    try:
        yield Parsed(source, tokens, _tree(piece, source, shorten))
    except Unresolvable as error:
        is_harmless = _HARMLESS_IF_UNPARSED.match(Words(tokens).line) if head not in QUERY_WORDS else False
        yield Parsed(source, tokens, problem=None if is_harmless else str(error))


def _clarified(tokens: list[Token], source: Source) -> list[Token]:
    """Rewords what sqlglot would misread."""
    rules, family = source.rules, source.rules.family
    if family == "tsql" and word(tokens[0]) != "SELECT":
        tokens = with_output_as_insert(tokens, rules)
    if family == "postgres" and source.has_word("$"):
        tokens = with_strings_restored(tokens, rules)
    if family == "spark" and source.has_word("identifier"):
        tokens = with_names_spelled(tokens, source)
    if family in ("duckdb", "mysql", "postgres", "redshift", "sqlite") and source.has_word("->"):
        tokens = with_json_arrows(tokens, rules)
    return tokens


def _embedded(words: Words, source: Source, depth: int) -> list[Parsed] | None:
    """The statements of a DO block, an EXECUTE IMMEDIATE or an UNLOAD, which stand in a string."""
    found = _EMBEDDING.match(words.line) or _UNLOAD.match(words.line)
    if not found:
        return None
    (string,) = words.between(*found.span(1))
    source.embedded[string.start], statements = parse_text(
        string.text, source.rules, source.mask, depth=depth + 1
    )
    for inner in source.embedded[string.start]:
        inner.is_procedural = words.line.startswith("DO ")
    if found.re is _UNLOAD and statements and (query := statements[0].tree):
        (file,) = words.between(*found.span(2))
        source.kept.add(file.start)
        statements[0].tree = exp.Copy(this=query, kind=False, files=[exp.Literal.string(file.text)])
    return statements


def _sp_rename(words: Words, found: re.Match[str], source: Source) -> list[Token]:
    strings = [words.between(*found.span(group))[0] for group in (1, 2, 3) if found[group]]
    source.kept.update(string.start for string in strings)
    old, new, kind = [*(string.text for string in strings), "OBJECT"][:3]
    table, _, column = old.rpartition(".")
    text = {
        "OBJECT": f"ALTER TABLE {old} RENAME TO [{new}]",
        "COLUMN": f"ALTER TABLE {table} RENAME COLUMN {column} TO [{new}]",
    }.get(kind.upper(), "COMMIT")
    return made_up(text, source.rules) if not re.search("['\"]|/\\*|\\[[^]]*\\[", text) else words.tokens


def _tree(piece: Piece, source: Source, shorten: bool) -> exp.Expr:
    tokens = piece.tokens
    if len(tokens) > limits.MAX_STATEMENT_TOKENS:
        raise Unresolvable(f"longer than {limits.MAX_STATEMENT_TOKENS:,} tokens")
    kinds = piece.kinds or kinds_of(tokens)
    depth = _depth(kinds)
    # The parser works out the type of everything before each subscript anew.
    if kinds.count(")(") + kinds.count(".v(") >= limits.MAX_SUBSCRIPTS and _SUBSCRIPTS.search(kinds):
        raise Unresolvable(f"more than {limits.MAX_SUBSCRIPTS} subscripts in a row")
    if depth > limits.MAX_BRACKET_DEPTH:
        raise Unresolvable(f"nested more than {limits.MAX_BRACKET_DEPTH} deep")
    # Made-up tokens have no place in the text, which an item without a tree needs.
    short = shortened(tokens, kinds, source) if shorten and piece.kinds else tokens
    if depth <= _DEPTH_ON_ANY_STACK and _open_tokens(kinds, depth) <= _TOKENS_ON_ANY_STACK:
        return _parse_or_reword(short, tokens, source)
    with ThreadPoolExecutor(1, initializer=set_resolving, initargs=(True,)) as thread:
        with _stack_size_lock:
            usual = threading.stack_size((16 + len(tokens) * _STACK_BYTES_PER_TOKEN // 2**20) * 2**20)
            try:
                tree = thread.submit(_parse_or_reword, short, tokens, source)
            except RuntimeError:
                raise Unresolvable("too large for the memory available") from None
            finally:
                threading.stack_size(usual)
        return tree.result()


def _open_tokens(kinds: str, depth: int) -> int:
    """How many tokens can be on the parser's stack at once: a comma ends all that began at its depth."""
    if len(kinds) <= _TOKENS_ON_ANY_STACK or "T<" in kinds or kinds.count("F") > _TOKENS_ON_ANY_STACK // 10:
        return len(kinds)
    return sum(sorted(map(len, kinds.split(",")))[-depth - 1 :])


def _depth(kinds: str) -> int:
    steps = kinds.encode().translate(_STEPS, _FLAT)
    levels = list(accumulate(array("b", steps), initial=0))
    # A stray END or bracket must not hide the depth of what follows it.
    return max(levels) - min(levels)


def _parse_or_reword(short: list[Token], tokens: list[Token], source: Source) -> exp.Expr:
    try:
        return parse(short, source)
    except Unresolvable as error:
        # The reworded statement is whole, so its imports must not be added a second time.
        for token in tokens if source.imports else ():
            source.imports.pop(token.start, None)
        try:
            return parse(reworded(tokens, source.rules) or [], source)
        except Unresolvable:
            if _TEMPLATE.search(Words(tokens).line):
                raise Unresolvable("unparsed: a Jinja template, which must be rendered first") from None
            raise error from None

"""Rewords statements that sqlglot cannot parse, or would misread, into ones with the same lineage."""

import re

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import Rules
from lineal.sql.source import Source
from lineal.sql.words import NAME, Words, made_up, word

_LIST = r"\( [^()]*\) "
_NESTED_LIST = r"\( (?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\) "
_ARGUMENT = rf"(?:{_NESTED_LIST}|\[ [^]]*\] |[^\s(),]+ )++"
_ITEMS = r"(?:[\w\",]+ )+"
_KIND = (
    r"^CREATE (?:OR \w+ )?(?:(?:LOCAL|GLOBAL|PRIVATE) )?((?:TEMP|TEMPORARY|VOLATILE) )?(?:(?!AS "
    r"|\( )\S+ ){0,12}?(TABLE |VIEW )(?:IF NOT EXISTS )?"
)

_REWRITES = [
    # Bind placeholders of the DB-API styles.
    (
        r"(?<= )(?:% \( \w+ \) [SD] |(?<![\w)'\"] )% S |(?<=(?:ECT|AND|HEN|LSE|MIT|SET|IKE|EEN| OR| IN"
        r"|ERE) )% S |\? \d+ |(?<=[(,=] ): \d+ )",
        "?",
    ),
    (r"^REPLACE (?:LOW_PRIORITY |DELAYED )?(?:INTO )?", "INSERT INTO"),
    (
        r"^(INSERT |UPDATE |DELETE )(?:LOW_PRIORITY |HIGH_PRIORITY |DELAYED |QUICK |IGNORE |TOP \( \w+ \) "
        r"(?:PERCENT )?)+",
        r"\1",
    ),
    (r"(?<= )OVERRIDING \w+ VALUE ", ""),
    (r"(?<= )WITH (?:NO DATA|DATA|NO SCHEMA BINDING|(?:\w+ )?CHECK OPTION) $", ""),
    (r"(?<= )(SET |, )((?:[\w\"]+ \. )*[\w\"]+ )([-+*/%&|^] )= ", r"\1 \2 = \2 \3"),
    (r"(?<= )APPLY (?=\( \S+ , )", "list_apply"),
    (r"(?<= )GROUP_BY (?=WINDOW \( )", "GROUP BY (),"),
    (r"(?<= )INSERT BY POSITION ", "INSERT"),
    (r"(?<= )UPDATE BY NAME ", "UPDATE SET *"),
    (rf"(?<![^ ])DELETE FROM ({NAME})(?=OUTPUT )", r"DELETE \1"),
    (rf"(?<= )(, |JOIN )({NAME})(?=(?:AS )?(?:[\w\"]+ )?WITH OFFSET )", r"\1 UNNEST(\2)"),
    # The alias of a join's keys goes last among them, as an array.
    (r"(?<= )USING \( ([^()]*)\) AS ([\w\"]+ )", r"USING (\1, [\2])"),
    (r"(?<= )USING [<>] |(?<= )WHERE CURRENT OF \S+ |(?<= )(?:DEEP|SHALLOW) (?=CLONE )", ""),
    (
        rf"^CREATE (?:OR REPLACE )?(?:SNAPSHOT )?TABLE (?:IF NOT EXISTS )?({NAME})CLONE ({NAME}).*",
        r"CREATE TABLE \1 CLONE \2",
    ),
    (
        rf"^(CREATE (?:\w+ )*?)RECURSIVE VIEW ((?:[\w\"]+ \. )*([\w\"]+ ))({_LIST})AS (.*)",
        r"\1 VIEW \2 AS WITH RECURSIVE \3 \4 AS (\5) SELECT * FROM \3",
    ),
    (rf"(?<![^ ])(WITH )XMLNAMESPACES {_LIST}, ", r"\1"),
    (rf"(?<![^ ])WITH XMLNAMESPACES {_LIST}|^DECLARE \w+ (?:\w+ )*?CURSOR (?:\w+ )*?FOR ", ""),
    (rf"(?<= )OPENROWSET \( BULK (' )[^()]*\) (?:WITH {_NESTED_LIST})?", r"read_files(\1)"),
    (r"(?<= )REMOVE DUPLICATES $", "WHEN NOT MATCHED THEN INSERT ROW"),
    (rf"(?<= )(\|> )DROP ({_ITEMS})", r"\1 SELECT * EXCEPT (\2)"),
    (rf"(?<= )(\|> )RENAME ({_ITEMS})", r"\1 SELECT * RENAME (\2)"),
    (
        rf"(?<= )(\|> )SET ([\w\"]+ )= ((?:{_NESTED_LIST}|(?!\|> )[^\s(),]+ )++)(?!,)",
        r"\1 SELECT * REPLACE (\3 AS \2)",
    ),
    (r"^SET (?:SESSION |LOCAL )?(?:SEARCH_PATH|SCHEMA) (?:TO |= )?(.+)", r"SET search_path = (\1)"),
    (rf"^RENAME (?:TABLE )?({NAME})TO ({NAME})$", r"ALTER TABLE \1 RENAME TO \2"),
    (
        r"^ALTER (?:MATERIALIZED |FOREIGN |DYNAMIC )?(?:TABLE|VIEW) (?:IF EXISTS )?("
        rf"(?:[\w\"]+ \. )*([\w\"]+ ))SET SCHEMA ({NAME})$",
        r"ALTER TABLE \1 RENAME TO \3 . \2",
    ),
    (r"^ALTER (?:MATERIALIZED |FOREIGN |DYNAMIC )(?:TABLE|VIEW) ", "ALTER TABLE"),
    (rf"^ALTER TABLE ({NAME})APPEND FROM ({NAME}).*", r"INSERT INTO \1 SELECT * FROM \2"),
    (rf"^ALTER TABLE ({NAME})SWITCH (?:PARTITION \S+ )?TO ({NAME}).*", r"INSERT INTO \2 SELECT * FROM \1"),
    (rf"^BULK INSERT ({NAME})FROM (' ).*", r"COPY INTO \1 FROM \2"),
    (
        rf"^LOAD DATA (?:\w+ )*?INFILE (' )(?:\w+ )?INTO TABLE ({NAME})[^(]*({_LIST})?.*",
        r"COPY \2 \3 FROM \1",
    ),
    (r"^(.*? )INTO (?:OUTFILE|DUMPFILE) (' )(?:(?!FROM )\S+ )*(.*)", r"COPY (\1 \3) TO \2"),
    (r"^UNLOAD (\( .*\) )TO (' ).*", r"COPY \1 TO \2"),
    (
        r"^INSERT OVERWRITE (?:LOCAL )?DIRECTORY (' ).*?(?<= )((?:SELECT|WITH) .*)",
        r"INSERT OVERWRITE DIRECTORY \1 \2",
    ),
    (r"^(COPY .*? (?:FROM|TO) (?:' |STDIN |STDOUT )).+", r"\1"),
    # A table's options say nothing about lineage, and are where dialects differ most.
    (
        rf"{_KIND}({NAME})({_NESTED_LIST})?(?:{_NESTED_LIST}|[^\s(]+ )*?(?:AS |(?=SELECT ))((?:\( )*"
        r"(?:SELECT|WITH|FROM|VALUES|TABLE) .*)",
        r"CREATE \1 \2 \3 \4 AS \5",
    ),
    (rf"{_KIND}({NAME})({_NESTED_LIST})(?!.* SELECT ).+", r"CREATE \1 \2 \3 \4"),
]
_MAX_TOKENS = 100_000
_MAX_REPEATS = 50
_VARIABLE = rf"(?<= )WITH \( ([\w\"]+ )AS ({_ARGUMENT}), "
_REPEATED = [
    # Redshift's `FROM t, t.array[0].field AS element`.
    (r"(?<= )((?:,|JOIN|FROM) (?:[\w\"]+ \. )+[\w\"]+ )(?:\[ \d+ \] )+(?=\. )", r"\1"),
    # BigQuery's `WITH(a AS 1, b AS a + 1, b * 2)` becomes a subquery for each variable.
    (rf"{_VARIABLE}({_ARGUMENT})\) ", r"(SELECT \3 FROM (SELECT \2 AS \1))"),
    (rf"{_VARIABLE}((?:{_ARGUMENT}, )++{_ARGUMENT})\) ", r"(SELECT WITH(\3) FROM (SELECT \2 AS \1))"),
]
_PLAIN_NAME = re.compile(r"(?:\w++|`[^`]+`|\.)++")
_TAKES_LAMBDA = re.compile(
    r"(?P<owned>\. |(?=COLUMNS))?\b(?:(?:LIST_|ARRAY_)?(?:TRANSFORM|APPLY|FILTER|REDUCE)|COLUMNS) $"
)
_OUTPUT_INTO = re.compile(rf"^(.*? OUTPUT .*? )INTO ({NAME})({_LIST})?(.*)")


def with_output_as_insert(tokens: list[Token], rules: Rules) -> list[Token]:
    """T-SQL's `OUTPUT ... INTO t` is a second write, which sqlglot refuses or reads as a call."""
    return Words(tokens).replaced(
        _OUTPUT_INTO, r"WITH _output AS (\1 \4) INSERT INTO \2 \3 SELECT * FROM _output", rules
    )


def with_strings_restored(tokens: list[Token], rules: Rules) -> list[Token]:
    """pg_stat_statements numbers literals also where only a string may stand: `DATE $1`, `EXTRACT($1`."""
    naming = {TokenType.VAR, *rules.dialect.parser_class.TYPE_TOKENS}
    restored: list[Token] = []
    for token in tokens:
        is_number = token.token_type is TokenType.NUMBER and len(restored) > 2 and word(restored[-1]) == "$"
        if is_number and (restored[-2].token_type in naming or Words(restored[-3:-1]).line == "EXTRACT ( "):
            restored[-1:] = made_up("'?'", rules)
        else:
            restored.append(token)
    return restored


def with_names_spelled(tokens: list[Token], source: Source) -> list[Token]:
    """Spark's `IDENTIFIER('s.t')` may stand for any name, and sqlglot reads it as a call."""
    spelled: list[Token] = []
    for token in tokens:
        spelled.append(token)
        is_call = token.token_type is TokenType.R_PAREN and Words(spelled[-4:]).line == "IDENTIFIER ( ' ) "
        if is_call and _PLAIN_NAME.fullmatch((string := spelled[-2]).text):
            source.kept.add(string.start)
            spelled[-4:] = made_up(string.text, source.rules)
    return spelled


def with_json_arrows(tokens: list[Token], rules: Rules) -> list[Token]:
    """sqlglot reads `f(column -> 'key')` as a lambda, but not `f(+column -> 'key')`."""
    marked: list[Token] = []
    opened: list[int] = []
    for position, token in enumerate(tokens):
        kind = token.token_type
        if kind is TokenType.L_PAREN:
            opened.append(position)
        elif kind is TokenType.R_PAREN:
            del opened[-1:]
        elif kind is TokenType.ARROW and opened and not _is_lambda(tokens, opened[-1], position, rules):
            # The column may stand in brackets of its own.
            length = 3 if word(marked[-1]) == ")" and word(marked[-3:][0]) == "(" else 1
            if len(marked) > length and word(marked[-length - 1]) in ("(", ","):
                marked[-length:-length] = made_up("+", rules)
        marked.append(token)
    return marked


def _is_lambda(tokens: list[Token], bracket: int, arrow: int, rules: Rules) -> bool:
    """Only DuckDB has both. A list comes before its lambda, as an argument or as the owner of a method."""
    call = _TAKES_LAMBDA.search(Words(tokens[max(bracket - 2, 0) : bracket]).line)
    return rules.family == "duckdb" and bool(call and (call["owned"] is not None or arrow > bracket + 2))


def reworded(tokens: list[Token], rules: Rules) -> list[Token] | None:
    """None if no rule applies."""
    if len(tokens) > _MAX_TOKENS:
        return None
    words = original = Words(tokens)
    for _ in range(_MAX_REPEATS):
        before, words = words, _rewritten(words, _REPEATED, rules)
        if words is before:
            break
    words = _rewritten(words, _REWRITES, rules)
    return None if words is original else words.tokens


def _rewritten(words: Words, rewrites: list[tuple[str, str]], rules: Rules) -> Words:
    # Few statements get here, so the patterns are compiled only now.
    for pattern, template in rewrites:
        if re.search(pattern, words.line):
            words = Words(words.replaced(re.compile(pattern), template, rules))
    return words

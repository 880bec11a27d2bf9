"""Rewords statements that sqlglot cannot parse into ones with the same lineage that it can."""

import re

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import Rules
from lineal.sql.words import NAME, Words, made_up, word

_LIST = r"\( [^()]*\) "
_NESTED_LIST = r"\( (?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\) "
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
    (r"(?<= )INSERT BY POSITION ", "INSERT"),
    (r"(?<= )UPDATE BY NAME ", "UPDATE SET *"),
    (rf"(?<![^ ])DELETE FROM ({NAME})(?=OUTPUT )", r"DELETE \1"),
    (rf"(?<= )(, |JOIN )({NAME})(?=(?:AS )?(?:[\w\"]+ )?WITH OFFSET )", r"\1 UNNEST(\2)"),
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
_COMPILED = [(re.compile(pattern), template) for pattern, template in _REWRITES]
_MAX_TOKENS = 100_000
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


def reworded(tokens: list[Token], rules: Rules) -> list[Token] | None:
    """None if no rule applies."""
    if len(tokens) > _MAX_TOKENS:
        return None
    words = original = Words(tokens)
    for pattern, template in _COMPILED:
        if pattern.search(words.line):
            words = Words(words.replaced(pattern, template, rules))
    return None if words is original else words.tokens

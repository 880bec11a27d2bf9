"""Table lineage from the tokens of a statement whose columns cannot be resolved."""

import re

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.dialects import word_set
from lineal.sql.names import normalise_table
from lineal.sql.reading import Reading, Write
from lineal.sql.result import Action, TableName
from lineal.sql.targets import Target, create, fill
from lineal.sql.values import open_relation, unknown
from lineal.sql.words import NAME, Words

_TARGETS: dict[Action, re.Pattern[str]] = {
    "create": re.compile(rf"^CREATE (?:\w+ ){{0,6}}?(?:TABLE|VIEW) (?:IF NOT EXISTS )?({NAME})"),
    "merge": re.compile(rf"(?:^|\) )MERGE (?:INTO )?({NAME})"),
    "insert": re.compile(
        r"(?:(?:^|\) )(?:INSERT|REPLACE) (?:OR \w+ |IGNORE |OVERWRITE )?|^COPY (?!.* TO ))(?:INTO )?"
        rf"(?:TABLE )?({NAME})"
    ),
    "update": re.compile(rf"(?:^|\) )UPDATE (?:ONLY )?({NAME})"),
    "delete": re.compile(rf"(?:^|\) )DELETE (?:FROM )?(?:ONLY )?({NAME})"),
    "alter": re.compile(rf"^ALTER (?:TABLE|VIEW) (?:IF EXISTS )?(?:ONLY )?({NAME})"),
}
_CTE = re.compile(
    r"(?<![^ ])(?:WITH|RECURSIVE|,) ([\w\"]+ )(?:\( [^()]*\) )?AS (?:NOT )?(?:MATERIALIZED )?\( "
)
_NAME = re.compile(NAME)
_CLAUSES = word_set(
    "SELECT WHERE GROUP_BY ORDER_BY HAVING QUALIFY WINDOW LIMIT SET UNION EXCEPT INTERSECT WHEN RETURNING "
    "VALUES"
)
_NOT_TABLES = _CLAUSES | {"LATERAL", "UNNEST", "TABLE", "STDIN", "FROM", "JOIN", "ON", "DUAL", "PROGRAM"}


def salvage(tokens: list[Token], reason: str, reading: Reading) -> None:
    """Records the statement's target and inputs, with `reason` in place of its columns."""
    words = Words(tokens)
    action, target_at, target = _target(words, reading)
    starts = list(_CTE.finditer(words.line))
    positions = _positions(words.line, [found.start(1) for found in starts])
    ctes = {tokens[position].text.lower() for position in positions}
    for position, count in _table_positions(words):
        if position != target_at and not (count == 1 and tokens[position].text.lower() in ctes):
            reading.read(_name(tokens[position : position + count], reading))
    reading.reference_gap = reason
    if target is None:
        reading.record(Write("query" if reading.inputs else "other", gap=reason))
    elif action == "create":
        is_temporary = bool(re.match(r"CREATE (?:\w+ ){0,3}?(?:TEMP|TEMPORARY|VOLATILE) ", words.line))
        kind = "view" if re.match(r"CREATE (?:\w+ ){0,6}?VIEW ", words.line) else "table"
        create(target, open_relation(reason, lambda _: unknown(reason)), reading, is_temporary, kind)  # type: ignore[arg-type]
    else:
        fill(action, Target(target, "", reading.peek(target), reading, gap=reason), reading)
        if action == "alter":
            reading.catalog.set_columns(target, None)


def _positions(line: str, offsets: list[int]) -> list[int]:
    positions, position, previous = [], 0, 0
    for offset in offsets:
        position += line.count(" ", previous, offset)
        positions.append(position)
        previous = offset
    return positions


def _target(words: Words, reading: Reading) -> tuple[Action, int, TableName | None]:
    for action, pattern in _TARGETS.items():
        if (found := pattern.search(words.line)) and found[1].strip() not in (
            "ALL",
            "FIRST",
            "INTO",
            "SELECT",
        ):
            name = _name(words.between(*found.span(1)), reading, is_new=action == "create")
            return action, words.line.count(" ", 0, found.start(1)), name
    return "other", -1, None


def _table_positions(words: Words) -> list[tuple[int, int]]:
    """Where each table after FROM, JOIN or USING starts, and how many tokens its name has."""
    found, offset, previous = [], 0, ""
    # For each open bracket: "" outside a query, "query" in one, "from" in its FROM clause.
    states = ["query"]
    for position, text in enumerate(words.line.split()):
        offset += len(text) + 1
        if text == "(":
            states.append("")
        elif text == ")" and len(states) > 1:
            states.pop()
        elif text in _CLAUSES:
            states[-1] = "query" if states[-1] or text == "SELECT" else ""
        is_opening = text == "JOIN" or (text in ("FROM", "USING") and states[-1] and previous != "DISTINCT")
        if is_opening or (text == "," and states[-1] == "from"):
            states[-1] = "from"
            name = _NAME.match(words.line, offset)
            is_call = name and words.line.startswith("(", name.end())
            if (
                name
                and not is_call
                and name[0].strip() not in _NOT_TABLES
                and name[0][0] not in "0123456789$"
            ):
                found.append((position + 1, name[0].count(" ")))
        previous = text
    return found


def _name(tokens: list[Token], reading: Reading, is_new: bool = False) -> TableName:
    rules = reading.rules
    parts, quoted = [""], [False]
    for token in tokens:
        if token.token_type is TokenType.DOT:
            parts.append("")
            quoted.append(False)
        else:
            parts[-1] += token.text
            quoted[-1] = token.token_type is TokenType.IDENTIFIER
    if rules.family == "bigquery":
        parts = ".".join(parts).split(".")
        quoted = [True] * len(parts)
    parts = [part or rules.default_schema or "" for part in parts]
    return reading.catalog.complete(normalise_table(parts, quoted, rules.name), is_new)

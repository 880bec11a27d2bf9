"""Finds the literals and comments of SQL without parsing it, fast enough to do so for every row."""

import re
from functools import cache

_LISTS = re.compile(r"\?(?:\s*,\s*\?)+")
_ROWS = re.compile(r"(\([^()]*\))(?:\s*,\s*\1)+")
_AT_ORDINAL = re.compile(
    r"\b(?:group|order)\s+by\s(?:(?:(?!\b(?:select|from|having|limit|qualify|in)\b).)*,)?\s*\Z",
    re.IGNORECASE | re.DOTALL,
)
_BEFORE_SQL = re.compile(r"\b(?:execute|immediate)\s+\Z", re.IGNORECASE)
_NUMBER_IN_TEXT = re.compile(r"(?<![\w$])\d{3,}")
_LOOK_BACK = 2000


def skeleton(sql: str, dialect: str) -> tuple[str, list[str]]:
    """The text with `?` for each literal, and those literals. Comments are dropped."""
    pieces = _pattern(dialect).split(sql)
    literals = []
    for place in range(1, len(pieces), 2):
        token = pieces[place]
        if token[0] in "-/#":
            pieces[place] = " "
        elif token[0] not in _name_marks(dialect):
            literals.append(token)
            pieces[place] = "?"
    text = "".join(pieces).strip()
    if "?," in text:
        # A list is the same step however long it is.
        text = _LISTS.sub("?", text)
    return _ROWS.sub(r"\1", text) if "values" in text.lower() else text, literals


def without_numbers(sql: str, dialect: str) -> str:
    """A number may be an account's or a salary, so each becomes 0, unless it is the place of a column."""

    def replace(found: re.Match[str]) -> str:
        token, start = found[0], found.start()
        if token[0] == "'" and _BEFORE_SQL.search(sql, max(0, start - 40), start):
            return _NUMBER_IN_TEXT.sub("0", token)
        if not token[0].isdigit():
            return token
        is_place = len(token) < 3 and _AT_ORDINAL.search(sql, max(0, start - _LOOK_BACK), start)
        return token if is_place else "0"

    return _pattern(dialect).sub(replace, sql)


@cache
def _name_marks(dialect: str) -> str:
    return "`@" if dialect in ("bigquery", "databricks") else '"@'


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    """Starts with one class of characters, for which the engine has a fast scan."""

    def string(mark: str) -> str:
        if dialect == "postgres" or mark in _name_marks(dialect):
            return f"(?<={mark})[^{mark}]*+(?:{mark}{mark}[^{mark}]*+)*+{mark}"
        return rf"(?<={mark})[^{mark}\\]*+(?:(?:\\.|{mark}{mark})[^{mark}\\]*+)*+{mark}"

    # Digits also occur in `t1`, `$1`, `logs.2026_01` and BigQuery's `my-project-123.sales`.
    number = r"""(?<=\d)(?<![\w$]\d)(?<![\w"`]\.\d)(?![\w-]*\.[A-Za-z_`])[\w.]*"""
    endings = [number, *map(string, "'\"`"), r"(?<=-)-[^\n]*", r"(?<=/)\*.*?(?:\*/|\Z)"]
    endings += {
        "bigquery": [r"(?<=#)[^\n]*"],
        # pg_stat_statements numbers what were literals.
        "postgres": [r"(?<=\$)(?<![\w$]\$)\d+"],
        "snowflake": [r"(?<=@)[^\s,;)]+", r"(?<=/)(?<!:/)/[^\n]*"],
    }.get(dialect, [])
    return re.compile(rf"""([0-9'"`/#@$-](?:{"|".join(endings)}))""", re.DOTALL)

"""Passes SQL through Airflow's secret masker."""

import re
from collections.abc import Iterable

from airflow.sdk.log import redact  # type: ignore[attr-defined]

from airflow_plugin.capture.sessions import Session

_LITERAL_OR_WORD = re.compile(r"'[^']*'|[\w$]+")
_STAND_IN = re.compile("\0([0-9]+)\0")


def catalog_names(sessions: Iterable[Session]) -> set[str]:
    names: set[str] = set()
    for session in sessions:
        for ref, columns in session.catalog.tables.items():
            names.update(name.lower() for name in (*ref.parts, *(column.name for column in columns)))
    return names


def mask_secrets(sql: str, public_names: set[str]) -> str:
    """The text without secrets, except within the names of tables and columns, which are stored anyway.

    Otherwise the password `admin` would turn `admin_users` into text that does not parse.
    """
    if redact(sql) == sql:
        return sql
    kept: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        word = match[0]
        if word.lower() not in public_names or redact(word) == word:
            return word
        kept.append(word)
        return f"\0{len(kept) - 1}\0"

    masked = str(redact(_LITERAL_OR_WORD.sub(set_aside, sql.replace("\0", ""))))
    return _STAND_IN.sub(lambda match: kept[int(match[1])], masked)

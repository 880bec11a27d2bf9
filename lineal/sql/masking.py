"""Hides string literals and drops comments in text that cannot be tokenised as SQL."""

import re
from collections.abc import Callable
from functools import cache

Mask = Callable[[str], str]

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@]*:.*@(?=[^@]*$)")
_URL_QUERY = re.compile(r"\?[^/=]*=.*|\?[^/.]*$|#.*", re.S)
_NAMING_CALL = re.compile(r"\b(?:ref|source)\s*\([^()]*\Z")
_SQLITE_NAME = r'(?P<name>(?i:\b(?:from|join|into|update|table|view|as)\s+|\.)"[^"\n]*"|"[^"\n]*"(?=\.))'
_QUOTED = re.compile(r"""(['"])((?:\\.|(?!\1)[^\\])*)(?:\1|\\?\Z)""", re.S)


def without_credentials(location: str) -> str:
    """A file's URL without its password, signature or other query string."""
    if "://" not in location:
        return location
    scheme, _, path = location.partition("://")
    if scheme.lower() in ("http", "https") or "=" in path.partition("?")[2]:
        location = _URL_QUERY.sub("", location)
    return _URL_CREDENTIALS.sub("", location)


def quote(value: str, dialect: str) -> str:
    """A string literal that the dialect reads as `value`."""
    if "'" not in value and "\\" not in value:
        return f"'{value}'"
    if _has_backslash_escapes(dialect):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "'" + value.replace("'", "''") + "'"


def mask_template(text: str, dialect: str, mask: Mask) -> str:
    """Masks the strings of a Jinja SQL template, or of broken SQL, and drops its comments.

    A string that is never closed runs to the end. Strings in Jinja tags are masked too, except the
    arguments of `ref` and `source`.
    """

    def replace(found: re.Match[str]) -> str:
        kind, written = found.lastgroup, found[0]
        if kind == "name":
            return written
        if kind == "comment":
            return "\n" * written.count("\n") or ("" if written.startswith(("--", "#", "//")) else " ")
        if kind == "jinja":
            return _QUOTED.sub(lambda string: _mask_jinja_string(string, mask), written)
        value = found[kind or 0]
        masked = mask(value)
        return written if masked == value else quote(masked, dialect)

    return _lexer(dialect).sub(replace, text)


def _mask_jinja_string(string: re.Match[str], mask: Mask) -> str:
    if _NAMING_CALL.search(string.string, max(0, string.start() - 200), string.start()):
        return string[0]
    return f"{string[1]}{mask(string[2])}{string[1]}"


@cache
def _has_backslash_escapes(dialect: str) -> bool:
    from lineal.sql.dialects import rules_of

    return "\\" in rules_of(dialect).tokenizer.STRING_ESCAPES


@cache
def _lexer(dialect: str) -> re.Pattern[str]:
    from lineal.sql.dialects import rules_of

    tokenizer = rules_of(dialect).tokenizer
    quotes = [q for q in tokenizer.QUOTES if isinstance(q, str)]
    line_comments = "|".join(re.escape(c) for c in tokenizer.COMMENTS if isinstance(c, str))
    # A tag inside a string may hold quotes of its own: '{{ macros.ds_format(ds, '%Y') }}'.
    tag = r"\{\{(?:(?!\{\{).){0,500}?\}\}|\{%(?:(?!\{%).){0,500}?%\}"

    def string(group: str, mark: str, escapes: bool, prefix: str = "") -> str:
        doubled = f"{mark}{mark}|" if len(mark) == 1 else ""
        escaped = r"\\.|" if escapes else ""
        return rf"{prefix}{mark}(?P<{group}>(?:{escaped}{tag}|{doubled}(?!{mark}).)*+)(?:{mark}|\Z)"

    escapes = _has_backslash_escapes(dialect)
    inner = r"/\*(?:(?!\*/|/\*).)*+\*/|" if tokenizer.NESTED_COMMENTS else ""
    patterns = [
        rf"(?P<comment>\{{#.*?(?:#\}}|\Z)|/\*(?:{inner}(?!\*/).)*+(?:\*/|\Z)|(?:{line_comments})[^\r\n]*)",
        r"(?P<jinja>\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z))",
        r"(?<![\w$])(?P<tag>\$(?:[A-Za-z_]\w*)?\$)(?P<dollar>.*?)(?:(?P=tag)|\Z)",
        string("escape", "'", True, r"\b[eE]"),
        *(string(f"long{i}", mark, escapes) for i, mark in enumerate(quotes) if len(mark) == 3),
        string("single", "'", escapes),
    ]
    # In SQLite, and without a dialect, double quotes may well hold a string.
    if dialect == "sqlite":
        patterns.append(_SQLITE_NAME)
    has_double = '"' in quotes or dialect in ("", "sqlite")
    patterns.append(string("double", '"', escapes) if has_double else r'(?P<name>"[^"\n]*")')
    return re.compile("|".join(patterns), re.S)

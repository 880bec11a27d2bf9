"""Turns SQL with Liquid or Jinja tags, which only the BI tool can run, into plain SQL."""

import re
from collections.abc import Iterator

UNKNOWN = "lineal_unknown"
"""Stands where a tag may write any SQL at all."""
TEMPLATE_GAP = "its template cannot be evaluated"
MOST_FORMS = 32

_TAG = re.compile(r"(\{%.*?(?:%\}|\Z)|\{\{.*?(?:\}\}|\Z)|\{#.*?(?:#\}|\Z))", re.S)
_KEYWORD = re.compile(r"\{%[-+]?\s*(\w*)")
_BEFORE_VALUE = re.compile(r"(?:[=<>]|\b(?:in|like|between|limit|interval))\s*\(?\s*\Z", re.I)
_NOT_CODE = re.compile(r"'[^']*'|--[^\n]*\n|/\*.*?\*/", re.S)
_OPENERS = ("if", "unless", "case")
_ALTERNATIVES = ("else", "elif", "elsif", "when")
_CLOSERS = ("endif", "endunless", "endcase")
_STAND_INS = {
    "condition": "((",
    "endcondition": ") is not null)",
    "incrementcondition": "((",
    "endincrementcondition": ") is not null)",
    "date_start": "null",
    "date_end": "null",
    "assign": "",
    "set": "",
}


def plain_forms(template: str) -> list[str]:
    """Texts among which every branch appears. Their lineage together is the template's."""
    if "{" not in template:
        return [template]
    forms = [_without_tags(form) for form in _forms(iter(_TAG.split(template)))[0]]
    forms = list(dict.fromkeys(form for form in forms if form.strip())) or [UNKNOWN]
    return forms if len(forms) <= MOST_FORMS else [*forms[:MOST_FORMS], UNKNOWN]


def _keyword(piece: str) -> str:
    found = _KEYWORD.match(piece)
    return found[1] if found else ""


def _forms(pieces: Iterator[str]) -> tuple[list[list[str]], str]:
    """The forms of the pieces up to the end of this branch, and the keyword that ended it."""
    choices: list[list[list[str]]] = []
    ending = ""
    for piece in pieces:
        keyword = _keyword(piece)
        if keyword in (*_ALTERNATIVES, *_CLOSERS):
            ending = keyword
            break
        choices.append(_branches(pieces, keyword) if keyword in _OPENERS else [[piece]])
    # The nth form takes the nth branch of every choice, so their number does not multiply.
    count = min(max(map(len, choices), default=1), MOST_FORMS + 1)
    forms = [[piece for each in choices for piece in each[min(n, len(each) - 1)]] for n in range(count)]
    return forms, ending


def _branches(pieces: Iterator[str], opener: str) -> list[list[str]]:
    branches, ending = _forms(pieces)
    if opener == "case" and ending in _ALTERNATIVES:
        branches = []
    while ending in _ALTERNATIVES:
        forms, ending = _forms(pieces)
        branches += forms
    return branches


def _without_tags(pieces: list[str]) -> str:
    text: list[str] = []
    # The latest code, and any string or comment that is still open: they tell where a tag stands.
    tail = ""
    for piece in pieces:
        if piece.startswith("{#"):
            continue
        if _TAG.match(piece):
            piece = _stand_in(_keyword(piece), tail)
        text.append(piece)
        tail = _NOT_CODE.sub(" ", tail + piece)
        tail = tail if "'" in tail or "--" in tail or "/*" in tail else tail[-40:]
    return "".join(text)


def _stand_in(keyword: str, before: str) -> str:
    if keyword in _STAND_INS:
        return _STAND_INS[keyword]
    if "'" in before or "--" in before:
        return "x"
    is_value = keyword in ("", "parameter") and _BEFORE_VALUE.search(before[-40:])
    return "(null)" if is_value else UNKNOWN

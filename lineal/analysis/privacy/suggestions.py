"""Columns whose names look personal, although no tag reaches them."""

import re
from collections.abc import Collection

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.analysis.notes import KnownColumn, known_columns, still_there
from lineal.store.tables import column_edges, columns

_KINDS = {
    "an email address": ("pii", "e_?mail(?:_?addr(?:ess)?)?"),
    "a phone number": ("pii", "(?:tele|cell_?|mobile_?)?phone(?:_?(?:number|no|num))?|mobile_?number|msisdn"),
    "a person's name": (
        "pii",
        "(?:first|last|full|middle|given|family|maiden|sur|user|customer|employee|patient|contact)_?name",
    ),
    "a birth date": ("pii", "dob|birth_?(?:date|day)|date_?of_?birth"),
    "a network address": ("pii", "ip(?:_?addr(?:ess)?)?|mac_?address"),
    "a postal address": ("pii", "address(?:_?line)?|street|zip_?code|post(?:al)?_?code"),
    "an official number": (
        "pii",
        "ssn|social_?security(?:_?number)?|passport(?:_?(?:number|no))?|(?:national|tax)_?id"
        "|drivers?_?licen[cs]e(?:_?number)?",
    ),
    "a person's pay": ("pii", "salary"),
    "a card or account number": ("pci", "iban|cvv|credit_?card|(?:card|account)_?(?:number|no)"),
    "health data": ("phi", "diagnosis(?:_?code)?|mrn|medical_?record(?:_?number)?|blood_?type|medication"),
}
_GROUPS = "|".join(f"({pattern})" for _, pattern in _KINDS.values())
# The last words say what a column is: `billing_email` holds an address, `email_sent_at` does not.
_PERSONAL_NAME = re.compile(rf"(?:^|[\W_])(?:{_GROUPS})(?:_?(?:\d|hash|raw))?$")
_ABOUT_ONE = re.compile(r"(?:is|has|n|num|count|total|avg)_")


def looks_like(name: str) -> tuple[str, str] | None:
    """The tag that the name suggests, and what it looks like."""
    match = _PERSONAL_NAME.search(name := name.lower().replace(" ", "_"))
    if not match or _ABOUT_ONE.match(name):
        return None
    kind = list(_KINDS)[(match.lastindex or 1) - 1]
    return _KINDS[kind][0], kind


def suggest(lens: Lens, settled: Collection[int], dataset_id: int | None) -> list[KnownColumn]:
    """Only the furthest upstream of each chain of copies, since a tag there reaches the rest."""
    if dataset_id is None:
        names = filter(looks_like, lens.connection.scalars(select(columns.c.folded).distinct()))
        named = known_columns(lens, columns.c.folded, list(names))
    else:
        own = known_columns(lens, columns.c.dataset_id, [dataset_id])
        named = [column for column in own if looks_like(column.name)]
    named = [column for column in named if column.id not in settled]
    visible = lens.present({column.dataset_id for column in named})
    found = {column.id: column for column in named if column.dataset_id in visible}
    edges = column_edges.c
    query = lens.held(select(edges.target_id, edges.source_id), edges.claim_id)
    rows = lens.fetch(query.where(edges.relation == "direct"), edges.target_id, found)
    fed = {target for target, source in rows if source != target and (source in found or source in settled)}
    return still_there(lens, [column for key, column in found.items() if key not in fed])

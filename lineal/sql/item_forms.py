"""What a select item does with its columns, whatever they are called.

`sum(a) AS b` and `sum(c) AS d` have one form. One item is parsed and walked as usual, which shows the role
of each name in it. The others then need no tree. Analytical SQL is mostly such items, in few forms.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.catalog import Catalog
from lineal.sql.expressions import value_of
from lineal.sql.limits import Unresolvable
from lineal.sql.reading import Reading
from lineal.sql.result import Session
from lineal.sql.scope import Scope
from lineal.sql.source import Source
from lineal.sql.table_functions import GENERATORS
from lineal.sql.trees import MALFORMED, parse
from lineal.sql.values import ROW_COUNT, Role, Use, Value, derive

_QUOTED = TokenType.IDENTIFIER
_MAX_TOKENS = 200
_MAX_FORMS = 5_000
_SIGHTINGS = 3
"""Learning a form costs as much as parsing two items, and most forms never return."""
_SPELLED = re.compile(r".(?=\()|[(j]")
"""Functions, and the brackets and arrows that share a kind."""


@dataclass(slots=True)
class Form:
    length: int
    columns: Sequence[tuple[int | None, int, Role]]
    """For each column, the places of its table's name and of its own, and its role."""
    row_counts: Sequence[Use]
    is_copy: bool
    example: exp.Expr

    def value(self, tokens: list[Token], start: int, scope: Scope) -> Value | None:
        """The value of the item at `start`. None if that takes its tree, as structs and maps do."""
        name_of, uses = scope.reading.token_name, [*self.row_counts]
        for table, column, role in self.columns:
            name = name_of(tokens[start + column])
            value = scope.named(None if table is None else name_of(tokens[start + table]), name)
            if value is None or value.fields or value.entries:
                return None
            if len(value.operands) == 1 and not value.definitions:
                return None
            if self.is_copy:
                return value
            uses.append((value, role))
        value, before_alias = derive(uses), tokens[start + self.length - 3]
        value.definitions = ((scope.reading.source, (tokens[start].start, before_alias.end + 1)),)
        return value


class Forms:
    """The forms that have been met in one dialect."""

    def __init__(self) -> None:
        self.known: dict[str, Form | None] = {}
        """By an item's kinds, followed by its spelled tokens if it has any."""
        self._spelled: dict[str, list[int]] = {}
        """By an item's kinds, the places of the tokens whose text is part of the form."""
        self._sightings: Counter[str] = Counter()

    def at(self, tokens: list[Token], start: int, kinds: str, source: Source) -> Form | None:
        """None for an item in which more than its columns' roles bears on the lineage."""
        spelled = self._spelled.get(kinds)
        if spelled is None:
            if len(kinds) > _MAX_TOKENS or len(self._sightings) >= _MAX_FORMS:
                return None
            self._sightings[kinds] += 1
            if self._sightings[kinds] < _SIGHTINGS:
                return None
            spelled = self._spelled[kinds] = [found.start() for found in _SPELLED.finditer(kinds)]
        key = _key(tokens, start, kinds, spelled)
        if key in self.known or len(self.known) >= _MAX_FORMS:
            return self.known.get(key)
        # A string for an alias must be exempted from masking, which takes its tree.
        form = None if kinds.endswith("'") else _learn(tokens[start : start + len(kinds)], source)
        if form:
            # A word that is no column, such as a unit, could mean something else if it were another.
            names = {len(kinds) - 1, *spelled, *(place for column in form.columns for place in column[:2])}
            if words := [place for place, kind in enumerate(kinds) if kind == "v" and place not in names]:
                spelled = self._spelled[kinds] = spelled + words
        self.known[_key(tokens, start, kinds, spelled)] = form
        return form


@cache
def forms_of(dialect: str) -> Forms:
    return Forms()


def _key(tokens: list[Token], start: int, key: str, spelled: list[int]) -> str:
    for place in spelled:
        token = tokens[start + place]
        # In quotes, `sum` is no built-in function.
        key += f"\0{place}{'q' if token.token_type is _QUOTED else ' '}{token.text}"
    return key


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise Unresolvable


class _Probe(Scope):
    """Notes where each column is named, and refuses any other question about the tables in scope."""

    known = table = window = _refuse

    def __init__(self, tokens: list[Token], source: Source) -> None:
        rules = source.rules
        catalog = Catalog(Session(rules.name, _refuse), rules, frozenset())
        super().__init__(Reading(Source("", [], rules, None), catalog, _refuse))
        self._starts = [token.start for token in tokens]
        self.columns: dict[Value, tuple[int | None, int]] = {}

    def place(self, name: exp.Expr) -> int:
        return self._starts.index(name.meta_get("start")) if type(name) is exp.Identifier else _refuse()

    def column(self, node: exp.Expr) -> Value:
        value, table = Value({}), node.args.get("table")
        if node.args.get("db"):
            _refuse()
        self.columns[value] = (table and self.place(table), self.place(node.this))
        return value


def _learn(tokens: list[Token], source: Source) -> Form | None:
    probe = _Probe(tokens, source)
    try:
        item = parse(tokens, source, exp.Expr)
        value = value_of(item.unalias(), probe)
        uses: Sequence[Use] = [(value, "identity")] if value in probe.columns else value.operands
        columns = [(*probe.columns[operand], role) for operand, role in uses if operand is not ROW_COUNT]
        name = probe.place(item.this if type(item) is exp.Column else item.args["alias"])
    except (Unresolvable, *MALFORMED):
        return None
    reading = probe.reading
    has_effects = reading.has_client_values or reading.source.kept or reading.source.hidden
    if has_effects or name != len(tokens) - 1 or item.find(exp.Lambda, *GENERATORS):
        return None
    row_counts = [use for use in uses if use[0] is ROW_COUNT]
    return Form(len(tokens), columns, row_counts, value in probe.columns, item)

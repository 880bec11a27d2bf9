"""Keeps from the parser what costs more to parse than to resolve: items of known form, and imports."""

import re
from collections.abc import Iterator

from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.item_forms import Form, Forms, forms_of
from lineal.sql.source import Import, Run, Source

_STAND_IN = "\0"
_BRACKETED = r"\((?:[^()S]++|" * 5 + r"\([^()S]*+\)" + r")*+\)" * 5
_LANDMARK = re.compile(rf"(?:[^()S]++|{_BRACKETED})*+(?:(SD?)|(\))|((?<=[AFJ])(?<!DF))?\()")
# Only an alias or a lone name shows that the list goes on, and that no other clause has begun.
_ITEMS = re.compile(rf"(?s)((?:.\.)?[^(),FSUT]|(?:[^(),FSU]++|{_BRACKETED})++(?<=A.))(?:,|(?=F))|.+")
_IMPORT = re.compile(r"(?<=[W,][^()']A\(S)\*F(v(?:\.v){0,2})\),(?=[^()']A\()")

Cut = tuple[int, int, list[Token]]
"""Where tokens start and end, and those that take their place."""


def shortened(tokens: list[Token], kinds: str, source: Source) -> list[Token]:
    """What is left out is filed in `source.runs` and `source.imports`."""
    family = source.rules.family
    # Other dialects have more words with a meaning of their own, and SQLite's quoted names may be strings.
    if family in ("", "oracle", "sqlite") or "|" in kinds:
        return tokens
    if source.has_generic_types or _STAND_IN in source.text:
        return tokens
    kept: list[Token] = []
    done, forms = 0, forms_of(source.rules.name)
    for select in _list_starts(kinds):
        # T-SQL can write through a common table expression, and then needs its tree.
        if family != "tsql" and (found := _IMPORT.match(kinds, select)):
            cuts = [_cut_import(tokens, found, source)]
        else:
            cuts = _cut_runs(tokens, select, _ITEMS.findall(kinds, select), forms, source)
        for start, end, stand_in in cuts:
            kept += tokens[done:start] + stand_in
            done = end
    return kept + tokens[done:] if done else tokens


def _list_starts(kinds: str) -> Iterator[int]:
    """Leaves out the selects within expressions, whose trees may have to be printed."""
    position = depth = 0
    while found := _LANDMARK.match(kinds, position):
        position, (is_select, is_closing, opens_table) = found.end(), found.groups()
        if is_select:
            if not depth:
                yield position
        elif is_closing:
            depth = max(depth - 1, 0)
        elif depth or opens_table is None:
            depth += 1


def _cut_import(tokens: list[Token], found: re.Match[str], source: Source) -> Cut:
    start = found.start() - len("vA(S")
    name, following = tokens[start], tokens[found.end()]
    imports = source.imports[following.start] = source.imports.pop(name.start, [])
    imports.append(Import(name, tokens[found.start(1) : found.end(1)]))
    return start, found.end(), []


def _cut_runs(tokens: list[Token], start: int, items: list[str], forms: Forms, source: Source) -> list[Cut]:
    cuts: list[Cut] = []
    run: list[Form] = []
    first, known = start, forms.known
    # The last item is always empty, and ends the last run.
    for item in [*items, ""]:
        if form := known.get(item) or (item and forms.at(tokens, start, item, source)):
            run.append(form)
        else:
            if run:
                name = f"{_STAND_IN}{len(source.runs)}"
                source.runs[name], run = Run(tokens, first, run), []
                cuts.append((first, start - 1, [Token(TokenType.VAR, name, tokens[first].line)]))
            first = start + len(item) + 1
        start += len(item) + 1
    return cuts

"""Tells what differs between two shapes, in the words of the SQL."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lineal.model.diff import EditKind
from lineal.sql.fingerprints.formulas import CAST
from lineal.sql.fingerprints.queries import FILTERED, filtered
from lineal.sql.fingerprints.terms import Shape, Term, term

_MOST_STEPS = 5


class Difference(NamedTuple):
    column: str | None
    kind: EditKind
    before: str | None = None
    after: str | None = None
    digest: bytes = b""


def differences(before: Shape, after: Shape) -> list[Difference]:
    same_rows = before.rows.exact == after.rows.exact
    old, new = _columns(before, after), _columns(after, before)
    found = list(_added_and_removed(old, new))
    for name in (name for name in new if name in old):
        found += _of_column(name, old[name], new[name], same_rows)
    found += of_whole(before.rest, after.rest, "*")
    if not same_rows:
        texts = _novel(before.rows, after.rows), _novel(after.rows, before.rows)
        found.append(Difference(None, "rows", *texts, before.rows.exact + after.rows.exact))
    return found


def of_whole(before: Term | None, after: Term | None, prefix: str = "") -> list[Difference]:
    """A difference that may bear on any column."""
    digests = [each.digest if each else b"" for each in (before, after)]
    if digests[0] == digests[1]:
        return []
    texts = [
        f"{prefix} {_novel(one, other or term('')) or ''}".strip() if one else None
        for one, other in ((before, after), (after, before))
    ]
    return [Difference(None, "logic", texts[0], texts[1], b"".join(digests))]


def without_filters_on(shape: Shape, table: Term) -> Shape:
    """The shape as if no WHERE looked at the table: an incremental model's as its full refresh."""
    rebuilt: dict[Term, Term] = {}

    def reads_table(value: Term) -> bool:
        return any(part.digest == table.digest for part in value.walk())

    def rebuild(value: Term) -> Term:
        if value not in rebuilt:
            if not reads_table(value):
                rebuilt[value] = value
            elif value.label == FILTERED:
                tests = [test for test in value.parts[1].parts if not reads_table(test)]
                rebuilt[value] = filtered(rebuild(value.parts[0]), tests)
            else:
                rebuilt[value] = replace(term(value.label, *map(rebuild, value.parts)), text=value.text)
        return rebuilt[value]

    return replace(shape, rows=rebuild(shape.rows))


def _columns(shape: Shape, other: Shape) -> dict[str, Term]:
    """Behind a star that could not be expanded may be the columns that the other side merely copies."""
    columns = dict(reversed(shape.columns))
    names = [name for name, _ in shape.columns]
    if shape.rest:
        names += [name for name, value in other.columns if value.digest == shape.unlisted(name).digest]
    return {name: columns.get(name) or shape.unlisted(name) for name in names}


def _added_and_removed(old: dict[str, Term], new: dict[str, Term]) -> Iterator[Difference]:
    gone = {name: value for name, value in old.items() if name not in new}
    for name, value in new.items():
        if name not in old:
            if was := next((known for known, other in gone.items() if other.digest == value.digest), None):
                del gone[was]
                yield Difference(name, "renamed", was, name)
            else:
                yield Difference(name, "added", None, _wording(value), value.digest)
    yield from (Difference(name, "removed", _wording(value)) for name, value in gone.items())


def _of_column(name: str, old: Term, new: Term, same_rows: bool) -> Iterator[Difference]:
    if old.exact == new.exact or (old.digest == new.digest and not same_rows):
        return
    (old_type, old_value), (new_type, new_value) = _uncast(old), _uncast(new)
    if old_type != new_type and (old_value.digest == new_value.digest or (old_type and new_type)):
        yield Difference(name, "retyped", old_type, new_type)
        if old_value.digest == new_value.digest:
            return
    texts = _novel(old, new) or _wording(old), _novel(new, old) or _wording(new)
    yield Difference(name, "logic", *texts, old.digest + new.digest)


def _uncast(value: Term) -> tuple[str | None, Term]:
    return (value.label.removeprefix(CAST), value.parts[0]) if value.label.startswith(CAST) else (None, value)


def _novel(one: Term, other: Term) -> str | None:
    """The steps of one computation that the other lacks, however deep in CTEs they are written."""
    steps, others = _steps(one, other), _steps(other, one)
    novel = [step for step in steps if step not in others] or ([] if steps == others else steps)
    more = [f"and {len(novel) - _MOST_STEPS} more"] if len(novel) > _MOST_STEPS else []
    return "; ".join(novel[:_MOST_STEPS] + more) or None


def _steps(one: Term, other: Term) -> list[str]:
    shared = {part.exact for part in other.walk()}
    formulas = {part.digest for part in other.walk()}
    unshared = [part for part in one.walk(stop=lambda part: part.exact in shared) if part.text]
    # A step that only runs on other rows is mentioned if nothing else differs.
    changed = [part for part in unshared if part.digest not in formulas] or unshared
    return list(dict.fromkeys(part.text() for part in changed if part.text))


def _wording(value: Term) -> str | None:
    """The nearest expressions that compute it, or else the columns that it copies."""
    texts: dict[str, None] = {}
    waiting, seen = [value], set()
    while waiting and len(texts) < _MOST_STEPS:
        each = waiting.pop()
        if each.text:
            texts[each.text()] = None
        elif each.label.startswith("column "):
            tables = [part.label.removeprefix("table ").rpartition(".")[2] for part in each.parts]
            texts[".".join([*tables, each.label.removeprefix("column ")])] = None
        elif each not in seen:
            seen.add(each)
            waiting += reversed(each.parts)
    return ", ".join(texts) or None

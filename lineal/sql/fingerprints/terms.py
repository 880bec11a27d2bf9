"""Computations with the names of CTEs and aliases taken out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import blake2b


@dataclass(eq=False, slots=True)
class Term:
    label: str
    parts: tuple["Term", ...]
    digest: bytes
    """Of the formula alone, so that a column stays the same when only a filter or a join changes."""
    exact: bytes
    """Also of where it is applied: over which rows a sum runs, or which side of a self-join is read."""
    text: Callable[[], str] | None = None
    """How it was written, if it is a whole select item or clause."""

    def walk(self, stop: Callable[["Term"], bool] = lambda _: False) -> Iterator["Term"]:
        seen, waiting = set(), [self]
        while waiting:
            each = waiting.pop()
            if each not in seen and not stop(each):
                seen.add(each)
                yield each
                waiting += reversed(each.parts)


def term(label: str, *parts: Term) -> Term:
    head = label.encode(errors="replace") + b"\0"
    digest = _hash(head, *(part.digest for part in parts))
    return Term(label, parts, digest, _hash(head, *(part.exact for part in parts)))


def unordered(label: str, parts: Iterable[Term]) -> Term:
    distinct = {part.exact: part for part in parts}
    return term(label, *sorted(distinct.values(), key=lambda part: (part.digest, part.exact)))


def written(value: Term, text: Callable[[], str]) -> Term:
    return replace(value, text=text)


def placed(value: Term, place: bytes) -> Term:
    return replace(value, exact=_hash(value.exact, place))


def _hash(*pieces: bytes) -> bytes:
    return blake2b(b"".join(pieces), digest_size=16).digest()


@dataclass
class Shape:
    """A table or the result of a query."""

    columns: list[tuple[str, Term]]
    rows: Term
    unlisted: Callable[[str], Term]
    """What a name means that is not among `columns`."""
    rest: Term | None = None
    """Stands for the columns behind a star that could not be expanded."""
    tables: frozenset[bytes] = field(default_factory=frozenset)

    def find(self, name: str) -> Term | None:
        return next((value for known, value in self.columns if known == name), None)

    def column(self, name: str) -> Term:
        return self.find(name) or self.unlisted(name)

    def values(self) -> list[Term]:
        return [value for _, value in self.columns] + ([self.rest] if self.rest else [])

    def named(self, names: list[str]) -> "Shape":
        """With its first columns under other names."""
        if not names:
            return self
        values = [value for _, value in self.columns]
        if self.rest:
            # Nothing says where the columns behind the star stand.
            values = [term(f"position {at}", *self.values()) for at in range(len(names))]
        return replace(self, columns=[*zip(names, values, strict=False), *self.columns[len(names) :]])

    def mapped(self, change: Callable[[Term], Term]) -> "Shape":
        columns = [(name, change(value)) for name, value in self.columns]
        return replace(self, columns=columns, unlisted=lambda name: change(self.unlisted(name)))


def opaque(whole: Term) -> Shape:
    """Something whose columns and rows all depend on all of it."""
    return Shape([], whole, lambda name: term(f"field {name}", whole), whole, frozenset([whole.digest]))


def unknown_column(name: str) -> Term:
    return term(f"column {name}")

"""Compares two environments, dates or databases."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import select

from lineal.analysis.lens import Lens, moment
from lineal.analysis.patterns import names_match
from lineal.analysis.schemas.ddl import script
from lineal.analysis.schemas.pairs import Pair, paired
from lineal.analysis.schemas.stored import renames, stored_tables
from lineal.errors import InputError
from lineal.model.schemas import Difference, SchemaComparison, SchemaDifference, SchemaRequest, SchemaSide
from lineal.model.times import parse_time
from lineal.store.tables import scopes


def compare_schemas(lens: Lens, request: SchemaRequest) -> SchemaComparison:
    sides = request.before, request.after
    first, second = (_lens_of(lens, side) for side in sides)
    before, after = (
        stored_tables(own) if own else side.tables or []
        for own, side in zip((first, second), sides, strict=True)
    )
    instance, database = request.before.instance, request.before.database
    home = (instance, (database,) if database else ()) if instance else None
    pairs = paired(before, after, request.schemas, home)
    if request.only:
        pairs = [pair for pair in pairs if _is_wanted(pair, request.only)]
        if not pairs:
            raise InputError(
                f"No table on either side matches {', '.join(request.only)}. Write it like marts.*"
            )
    for pair in pairs:
        if first and second and _may_have_renames(pair):
            pair.renames = renames(first, second, pair.table)
    labels = _label(first, request.before), _label(second, request.after)
    return SchemaComparison(
        before=labels[0],
        after=labels[1],
        compared=len(pairs),
        differences=[each for pair in pairs for each in _differences(pair)],
        ddl=script(pairs, *labels),
    )


def _lens_of(lens: Lens, side: SchemaSide) -> Lens | None:
    if side.tables is not None:
        return None
    rows = lens.connection.execute(select(scopes.c.id, scopes.c.environment))
    known = {name for key, name in rows if key not in lens.rights.hidden_scopes}
    environment = side.environment or lens.environment
    if environment not in known:
        raise InputError(
            f"The store has no environment {environment!r}; it has {', '.join(sorted(known)) or 'none'}. "
            "A side is an environment, a time, ENVIRONMENT@TIME or a database URL."
        )
    return replace(lens, environment=environment, as_of=parse_time(side.as_of) if side.as_of else lens.as_of)


def _label(lens: Lens | None, side: SchemaSide) -> str:
    if lens is None:
        return " ".join(filter(None, (side.instance, side.database))) or "the given tables"
    return (
        lens.environment
        if lens.as_of is None
        else f"{lens.environment} at {moment(lens.as_of):%Y-%m-%d %H:%M} UTC"
    )


def _is_wanted(pair: Pair, patterns: list[str]) -> bool:
    names = [table.name for table in (pair.table, pair.new) if table]
    return any(names_match(pattern, name) for pattern in patterns for name in names)


def _may_have_renames(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    if not (old and new and (old.instance, old.parts) == (new.instance, new.parts)):
        return False
    return bool(old.columns.keys() - new.columns.keys() and new.columns.keys() - old.columns.keys())


def _differences(pair: Pair) -> Iterator[SchemaDifference]:
    name, kinds = pair.table.name, [table.kind if table else None for table in (pair.old, pair.new)]
    if None in kinds or pair.is_redefined:
        change: Difference = "added" if not pair.old else "removed" if not pair.new else "redefined"
        yield SchemaDifference(dataset=name, column=None, change=change, before=kinds[0], after=kinds[1])
    yield from (SchemaDifference(dataset=name, **each._asdict()) for each in pair.changes)

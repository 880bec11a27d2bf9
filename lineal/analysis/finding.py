"""Finds the dataset or column that a typed NAME means."""

import difflib
import json
from collections.abc import Collection
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Integer, cast, exists, func, select

from lineal.analysis.lens import Lens, moment
from lineal.analysis.patterns import names_match
from lineal.analysis.walk import Place
from lineal.errors import AmbiguousNameError, NotFoundError
from lineal.ingest.scopes import REPLACED
from lineal.model import identity
from lineal.store import bulk, naming
from lineal.store.schema_history import load_histories
from lineal.store.tables import claim_columns, column_edges, columns, datasets, descriptions, scopes, spans

_MOST_LISTED = 10
_MOST_COMPARED = 5000
_MOST_LIKE = 200
_PIECES = 4
_unindexed_name = columns.c.folded.concat("")
"""Within a table, so that SQLite does not start from every column called `id`."""


class Match(NamedTuple):
    name: str
    instance: str
    place: Place

    @property
    def qualified_name(self) -> str:
        return f"{self.instance}/{self.name}"


def find(lens: Lens, name: str, *, datasets_only: bool = False) -> Place:
    """The one thing whose name ends in `name`. Namesakes on two servers are told apart by `INSTANCE/NAME`."""
    require_history(lens)
    typed = name.strip()
    matches: list[Match] = []
    for spelling in naming.spellings(typed):
        matches = matches or _matches(lens, spelling, datasets_only)
    if not matches and "://" in typed:
        bare = typed.rpartition("/")[2]
        found = _matches(lens, bare, datasets_only)
        matches = [match for match in found if match.qualified_name.lower() == typed.lower()]
    matches = matches or _by_title(lens, typed, datasets_only)
    if not matches:
        if datasets_only and _matches(lens, typed, datasets_only=False):
            raise NotFoundError(f"{typed!r} is a column. Give the name of its dataset.")
        raise NotFoundError(_unknown(lens, typed))
    best = list(naming.closest_spelled(typed, matches))
    if len(best) > 1:
        raise AmbiguousNameError(_ambiguous(typed, best))
    return best[0].place


def require_history(lens: Lens) -> None:
    """Before any lineage was known, "nothing is affected" would pass for an answer."""
    here = spans.c.environment == lens.environment
    if lens.as_of is None or lens.connection.scalar(
        select(exists().where(here, spans.c.valid_from <= lens.as_of))
    ):
        return
    if start := lens.connection.scalar(select(func.min(spans.c.valid_from)).where(here)):
        raise NotFoundError(
            f"Lineal's history starts at {moment(start):%Y-%m-%d %H:%M} UTC. Ask about a later time."
        )


def find_by_id(lens: Lens, public_id: str) -> Place:
    try:
        row_id = int(public_id, 16) & (1 << 63) - 1
    except ValueError:
        row_id = 0
    column = bulk.fetch_by_id(lens.connection, columns, [row_id]).get(row_id)
    place = Place(row_id, column.dataset_id if column else row_id)
    if not lens.present([place.dataset_id]):
        raise NotFoundError("There is no such dataset or column, or you may not read the DAGs that use it.")
    return place


def search(lens: Lens, text: str, limit: int = 20) -> list[Place]:
    """Datasets whose name contains the text, then columns whose name starts with it."""
    folded = text.strip().lower()
    if not folded:
        return []
    backwards = folded[::-1]
    query = (
        select(datasets.c.id)
        .where(datasets.c.ending.contains(backwards, autoescape=True))
        .order_by(
            ~naming.starts_with(datasets.c.ending, backwards), func.length(datasets.c.name), datasets.c.name
        )
    )
    places = [Place.of_dataset(row.id) for row in _first_present(lens, query, limit)]
    if len(places) < limit:
        table, _, start = folded.rpartition(".")
        candidates = _columns(lens, table, naming.starts_with(columns.c.folded, start), limit * 3)
        places += [match.place for match in sorted(candidates)]
    return places[:limit]


def _first_present(lens: Lens, query: bulk.Query, count: int) -> list[Any]:
    """The first rows of an ordered query of datasets. Only if some are absent does SQL test them all."""
    rows = lens.connection.execute(query.limit(count)).all()
    present = lens.present([row.id for row in rows])
    if len(present) < len(rows) == count:
        rows = lens.connection.execute(query.where(lens.may_be_present).limit(count * 3)).all()
        present = lens.present([row.id for row in rows])
    return [row for row in rows if row.id in present][:count]


def _matches(lens: Lens, name: str, datasets_only: bool) -> list[Match]:
    folded = name.lower()
    matches = _datasets(lens, folded)
    # A bare word that is a dataset's name means the dataset, even if some column shares it.
    if datasets_only or (matches and "." not in folded):
        return matches
    for table, column in naming.column_splits(folded):
        matches += _columns(lens, table, _unindexed_name == column)
    return matches or _columns(lens, "", columns.c.folded == folded, _MOST_COMPARED)


def _by_title(lens: Lens, typed: str, datasets_only: bool = False) -> list[Match]:
    """A metric or BI asset, or its field, typed without `PROJECT.KIND:`, or by a metric's label."""
    folded = typed.lower()
    rows = lens.connection.execute(datasets.select().where(datasets.c.instance == identity.ASSETS))
    prefixed = [row for row in rows if ":" in row.name]
    titles = {(row.id, row.name.lower().partition(":")[2]) for row in prefixed}
    query = lens.described(select(descriptions.c.dataset_id, descriptions.c.content))
    metrics = [row.id for row in prefixed if ".metric:" in row.name]
    for dataset_id, content in lens.fetch(query, descriptions.c.dataset_id, metrics):
        titles.add((dataset_id, json.loads(content)["properties"].get("label", "").lower()))
    names = {row.id: row.name for row in prefixed}
    full_names = {
        names[dataset_id] + typed[len(title) :]
        for dataset_id, title in titles
        if title and f"{folded}.".startswith(f"{title}.")
    }
    return sorted({match for name in full_names for match in _matches(lens, name, datasets_only)})


def _datasets(lens: Lens, ending: str) -> list[Match]:
    rows = naming.datasets_ending_in(lens.connection, ending)
    present = lens.present([row.id for row in rows])
    return [Match(row.name, row.instance, Place.of_dataset(row.id)) for row in rows if row.id in present]


def _columns(lens: Lens, table: str, condition: ColumnElement[bool], limit: int | None = None) -> list[Match]:
    query = select(columns.c.id, columns.c.dataset_id, columns.c.name, datasets.c.name, datasets.c.instance)
    query = query.join(datasets, datasets.c.id == columns.c.dataset_id).where(condition).limit(limit)
    if table:
        rows = lens.fetch(query, columns.c.dataset_id, [match.place.id for match in _datasets(lens, table)])
    else:
        rows = list(lens.connection.execute(query.where(lens.may_be_present)))
    present = lens.present({row[1] for row in rows})
    histories = load_histories(lens.connection, present, lens.environment)
    now = {dataset_id: history.columns_at(lens.as_of) or {} for dataset_id, history in histories.items()}
    rows = [row for row in rows if row[1] in present]
    used = _in_use(lens, {row[0] for row in rows if row[2] not in now[row[1]]})
    return [
        Match(f"{dataset}.{name}", instance, Place(column_id, dataset_id))
        for column_id, dataset_id, name, dataset, instance in rows
        if name in now[dataset_id] or column_id in used
    ]


def _in_use(lens: Lens, column_ids: set[int]) -> set[int]:
    """Columns that a job still reads or writes, although no schema has them."""
    return {
        row[0]
        for key, table in (
            (column_edges.c.source_id, column_edges),
            (claim_columns.c.column_id, claim_columns),
        )
        for row in lens.fetch(lens.held(select(key), table.c.claim_id), key, column_ids)
    }


def suggestions(lens: Lens, name: str) -> list[str]:
    """The several things that a NAME could mean, or else names like it."""
    matches = _matches(lens, naming.spellings(name)[-1], datasets_only=False)
    if len(matches) > 1:
        return _told_apart(matches)
    if not matches and (titled := _by_title(lens, name)):
        return _told_apart(titled)
    return [near for near in _near_matches(lens, name.lower()) if not names_match(name, near)]


def _told_apart(matches: list[Match]) -> list[str]:
    names = [match.name for match in matches]
    spelled = (each.qualified_name if names.count(each.name) > 1 else each.name for each in matches[:200])
    return sorted(spelled)[:_MOST_LISTED]


def _ambiguous(typed: str, matches: list[Match]) -> str:
    lines = _told_apart(matches)
    if len(matches) > _MOST_LISTED:
        lines.append(f"and {len(matches) - _MOST_LISTED} more")
    return "\n  ".join([f"{typed!r} could mean several things. Give more of the name:", *lines])


def _unknown(lens: Lens, typed: str) -> str:
    message = f"Nothing is named {typed!r} in the environment {lens.environment}."
    if near := _near_matches(lens, typed.lower()):
        return "\n  ".join([f"{message} Did you mean:", *near])
    used = lens.connection.execute(select(scopes.c.id, scopes.c.environment)).all()
    if not used:
        return f"{message} The store is empty: run a DAG, dbt with the hook, or `lineal ingest dbt`."
    others = {name for scope, name in used if scope not in lens.rights.hidden_scopes}
    others -= {lens.environment, REPLACED}
    return f"{message} Set LINEAL_ENV to look in: {', '.join(sorted(others))}." if others else message


def _near_matches(lens: Lens, typed: str) -> list[str]:
    table, _, _ = typed.rpartition(".")
    tables = _like(lens, table)
    close = {tables[name]: name for name in _closest(tables, table)}
    their_columns = [
        f"{close[dataset_id]}.{column}"
        for dataset_id, history in load_histories(lens.connection, close, lens.environment).items()
        for column in history.columns_at(lens.as_of) or ()
    ]
    return _closest({*_like(lens, typed), *their_columns}, typed)[:5]


def _like(lens: Lens, typed: str) -> dict[str, int]:
    """The present datasets whose names hold the most pieces of this one, as a slip spoils few pieces."""
    if not typed:
        return {}
    backwards = typed[::-1]
    size = max(2, -(-len(backwards) // _PIECES))
    pieces = [backwards[start : start + size] for start in range(0, len(backwards), size)]
    shared = reduce(
        add, (cast(datasets.c.ending.contains(each, autoescape=True), Integer) for each in pieces)
    )
    query = select(datasets.c.id, datasets.c.name)
    query = query.order_by(shared.desc(), func.length(datasets.c.name), datasets.c.name)
    return {row.name: row.id for row in _first_present(lens, query, _MOST_LIKE)}


def _closest(names: Collection[str], typed: str) -> list[str]:
    words = typed.count(".") + 1
    endings = {name: ".".join(name.lower().rpartition("/")[2].split(".")[-words:]) for name in names}
    close = difflib.get_close_matches(typed, set(endings.values()), 5, cutoff=0.7)
    return [name for each in close for name in sorted(names) if endings[name] == each]

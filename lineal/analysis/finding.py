"""Finds the dataset or column that a typed NAME means."""

import difflib
import json
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Text, bindparam, exists, func, select, union

from lineal.analysis.column_lineage import current_columns
from lineal.analysis.lens import MAY_BE_PRESENT, Lens, held, moment
from lineal.analysis.name_index import first_present, name_index, named
from lineal.analysis.patterns import names_match
from lineal.analysis.walk import Place
from lineal.errors import AmbiguousNameError, NotFoundError
from lineal.ingest.scopes import REPLACED
from lineal.model import identity
from lineal.store import naming
from lineal.store.keys import one_of
from lineal.store.schema_history import load_histories
from lineal.store.tables import claim_columns, column_edges, columns, datasets, descriptions, scopes, spans

_MOST_LISTED = 10
_MOST_COMPARED = 5000
_MOST_LIKE = 200

_DATASET_OF = select(columns.c.dataset_id).where(columns.c.id == bindparam("column"))
_COLUMNS = (
    select(columns.c.id, columns.c.dataset_id, columns.c.name, datasets.c.name, datasets.c.instance)
    .join(datasets, datasets.c.id == columns.c.dataset_id)
    .limit(bindparam("most"))
)
_LOW, _HIGH = bindparam("low", type_=Text), bindparam("high", type_=Text)
_COLUMNS_ANYWHERE = _COLUMNS.where(
    columns.c.folded >= _LOW, columns.c.folded <= _HIGH, MAY_BE_PRESENT
).order_by(columns.c.folded)
_unindexed = columns.c.folded.concat("")
"""Within a table, so that the database does not start from every column called `id`."""
_COLUMNS_WITHIN = _COLUMNS.where(one_of(columns.c.dataset_id), _unindexed >= _LOW, _unindexed <= _HIGH)
_IN_USE = union(
    *(
        held(select(key), key.table.c.claim_id).where(one_of(key))
        for key in (column_edges.c.source_id, claim_columns.c.column_id)
    )
)
"""Columns that a job still reads or writes, although no schema may have them."""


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
    matches = matches or _by_instance(lens, typed, datasets_only) or _by_title(lens, typed, datasets_only)
    if not matches:
        if datasets_only and _matches(lens, typed, datasets_only=False):
            raise NotFoundError(f"{typed!r} is a column. Give the name of its dataset.")
        raise NotFoundError(_unknown(lens, typed))
    best = _best(typed, matches)
    if len(best) > 1:
        raise AmbiguousNameError(_ambiguous(typed, best))
    return best[0].place


def _best(typed: str, matches: list[Match]) -> list[Match]:
    """An asset or a topic is often named after a table, so its whole name is no better than that ending."""
    closest = naming.closest_spelled(typed, matches)
    instance = closest[0].instance
    is_loose = instance == identity.ASSETS or naming.last_word(typed) == typed.lower()
    return sorted({*closest, *(match for match in matches if is_loose and match.instance != instance)})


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
    place = Place(row_id, lens.run(_DATASET_OF, column=row_id).scalar() or row_id)
    if not lens.present([place.dataset_id]):
        raise NotFoundError("There is no such dataset or column, or you may not read the DAGs that use it.")
    return place


def search(lens: Lens, text: str, limit: int = 20) -> list[Place]:
    """Datasets whose name contains the text, then columns whose name starts with it."""
    folded = text.strip().lower()
    if not folded:
        return []
    rows = first_present(lens, name_index(lens).matching(folded), limit)
    places = [Place.of_dataset(row.id) for row in rows]
    if len(places) < limit:
        table, _, start = folded.rpartition(".")
        candidates = _columns(lens, table, start, start + naming.LAST_LETTER, limit * 3)
        places += [match.place for match in sorted(candidates)]
    return places[:limit]


def _matches(lens: Lens, name: str, datasets_only: bool) -> list[Match]:
    folded = name.lower()
    matches = _datasets(lens, folded)
    # A bare word that is a dataset's name means the dataset, even if some column shares it.
    if datasets_only or (matches and "." not in folded):
        return matches
    for table, column in naming.column_splits(folded):
        matches += _columns(lens, table, column, column)
    return matches or _columns(lens, "", folded, folded)


def _by_instance(lens: Lens, typed: str, datasets_only: bool) -> list[Match]:
    found = _matches(lens, typed.rpartition("/")[2], datasets_only) if "/" in typed else []
    return [match for match in found if match.qualified_name.lower() == typed.lower()]


def _by_title(lens: Lens, typed: str, datasets_only: bool = False) -> list[Match]:
    """A metric or BI asset, or its field, typed without `PROJECT.KIND:`, or by a metric's label."""
    folded = typed.lower()
    prefixed = [
        row for row in named(lens, name_index(lens).containing(":")) if row.instance == identity.ASSETS
    ]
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


def _columns(lens: Lens, table: str, low: str, high: str, most: int = _MOST_COMPARED) -> list[Match]:
    """Those whose name in lower case lies between `low` and `high`, of any dataset if no table is named."""
    within = [match.place.id for match in _datasets(lens, table)] if table else lens.few_datasets
    if within is None:
        rows = list(lens.run(_COLUMNS_ANYWHERE, low=low, high=high, most=most))
    else:
        rows = lens.rows(_COLUMNS_WITHIN, within, low=low, high=high, most=most)
    if not rows:
        return []
    present = lens.present({row[1] for row in rows})
    histories = load_histories(lens.connection, present, lens.environment)
    now = {dataset_id: history.columns_at(lens.as_of) or {} for dataset_id, history in histories.items()}
    rows = [row for row in rows if row[1] in present]
    used = {key for (key,) in lens.rows(_IN_USE, [row[0] for row in rows if row[2] not in now[row[1]]])}
    return [
        Match(f"{dataset}.{name}", instance, Place(column_id, dataset_id))
        for column_id, dataset_id, name, dataset, instance in rows
        if name in now[dataset_id] or column_id in used
    ]


def suggestions(lens: Lens, name: str) -> list[str]:
    """The several things that a NAME could mean, or else names like it."""
    matches = _matches(lens, naming.spellings(name)[-1], datasets_only=False)
    if len(matches) > 1:
        return _told_apart(matches)
    if not matches and (titled := _by_title(lens, name)):
        return _told_apart(titled)
    return [near for near in _near_matches(lens, name.lower()) if not names_match(name, near)]


def _told_apart(matches: list[Match]) -> list[str]:
    some = matches[:200]

    def spelled(match: Match) -> str:
        elsewhere = (other.name for other in some if other.instance != match.instance)
        return (
            match.qualified_name if any(names_match(match.name, each) for each in elsewhere) else match.name
        )

    return sorted(map(spelled, some))[:_MOST_LISTED]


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
    their_columns = (
        f"{close[key]}.{column}" for key, names in current_columns(lens, close).items() for column in names
    )
    return _closest({*_like(lens, typed), *their_columns}, typed)[:5]


def _like(lens: Lens, typed: str) -> dict[str, int]:
    rows = first_present(lens, name_index(lens).like(typed), _MOST_LIKE) if typed else []
    return {row.name: row.id for row in rows}


def _closest(names: Collection[str], typed: str) -> list[str]:
    words = typed.count(".") + 1
    endings = {name: ".".join(name.lower().rpartition("/")[2].split(".")[-words:]) for name in names}
    close = difflib.get_close_matches(typed, set(endings.values()), 5, cutoff=0.7)
    return [name for each in close for name in sorted(names) if endings[name] == each]

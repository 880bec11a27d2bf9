"""What a scan of a warehouse needs to know from the store."""

import json
from collections.abc import Callable

from sqlalchemy import select

from lineal.analysis.declarations import declared
from lineal.analysis.lens import Lens
from lineal.analysis.patterns import AnnotationIndex, names_match
from lineal.analysis.walk import Place, walk
from lineal.ingest.names import dataset_of
from lineal.ingest.scopes import scope_id_of
from lineal.model.observation import DatasetRef
from lineal.model.onlookers import WAREHOUSE
from lineal.store.ids import column_id
from lineal.store.tables import columns, datasets, descriptions, scopes


def scanned_schemas(lens: Lens, key_of: Callable[[str], str]) -> set[str]:
    """The schemas that were scanned before, of the database whose scopes have these keys."""
    found = set()
    for scope_id, name in lens.connection.execute(
        select(scopes.c.id, scopes.c.name).where(scopes.c.source == WAREHOUSE)
    ):
        # The name is `database.schema`, and either may hold a dot.
        endings = [name.split(".", dots)[-1] for dots in range(name.count(".") + 1)]
        found |= {each for each in endings if scope_id_of(key_of(each), lens.environment) == scope_id}
    return found


def untagged(lens: Lens) -> Callable[[DatasetRef, str], bool]:
    """Tells the columns that have no tag, and to which no tagged value may flow."""
    reach = walk(lens, _described_tags(lens) | _declared_tags(lens), "downstream")
    reached = {place.id for place in reach.hops}

    def is_untagged(ref: DatasetRef, column: str) -> bool:
        dataset = dataset_of(ref)
        own = {dataset.id, column_id(dataset.id, dataset.column_name(column))}
        return not reach.truncated and reached.isdisjoint(own)

    return is_untagged


def _described_tags(lens: Lens) -> set[Place]:
    places, tagged = set(), set()
    query = lens.described(select(descriptions.c.dataset_id, descriptions.c.content))
    for dataset_id, content in lens.connection.execute(
        query.where(descriptions.c.content.like('%"tags":["%'))
    ):
        description = json.loads(content)
        if description["tags"]:
            places.add(Place.of_dataset(dataset_id))
        tagged |= {(dataset_id, note["name"].lower()) for note in description["columns"] if note["tags"]}
    rows = lens.fetch(columns.select(), columns.c.dataset_id, {dataset_id for dataset_id, _ in tagged})
    return places | {Place(row.id, row.dataset_id) for row in rows if (row.dataset_id, row.folded) in tagged}


def _declared_tags(lens: Lens) -> set[Place]:
    annotations = [each for each in declared(lens).annotations if each.tags]
    index = AnnotationIndex(annotations)
    places, patterns = set(), {}
    for dataset_id, name in (
        lens.connection.execute(select(datasets.c.id, datasets.c.name)) if annotations else ()
    ):
        matching = [each.column or "" for each in (*index.by_name(name), *index.by_pattern(name))]
        if "" in matching:
            places.add(Place.of_dataset(dataset_id))
        elif matching:
            patterns[dataset_id] = matching
    return places | {
        Place(row.id, row.dataset_id)
        for row in lens.fetch(columns.select(), columns.c.dataset_id, patterns)
        if any(names_match(pattern, row.name) for pattern in patterns[row.dataset_id])
    }

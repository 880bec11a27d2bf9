"""What lies downstream of a schema change."""

import math
from collections import defaultdict

from lineal.analysis.facts import describe
from lineal.analysis.lens import Lens
from lineal.analysis.schema_changes import ColumnChange
from lineal.analysis.walk import Place, step, walk
from lineal.model.results import Consumer
from lineal.store import bulk
from lineal.store.ids import column_id, public_id
from lineal.store.schema_history import Version
from lineal.store.tables import columns

_MOST_DOWNSTREAM = 500


def downstream_of(
    lens: Lens, dataset_id: int, change: ColumnChange, previous: Version, version: Version
) -> tuple[list[Consumer], bool]:
    """What used the column before the change or uses it now, and whether the list was cut short."""
    looks: dict[tuple[float | None, str], Lens] = {(lens.as_of, change.column): lens}
    if change.change != "added":
        old_name = change.before if change.change == "renamed" and change.before else change.column
        # The run that shows a change may already have replaced the lineage that used the column.
        moments = previous.last_seen, math.nextafter(version.since, 0)
        looks |= {(view.as_of, old_name): view for view in (*map(lens.at, moments), lens)}
    reached: dict[Place, int] = {}
    certain: set[int] = set()
    truncated = False
    for (_, name), view in looks.items():
        start = Place(column_id(dataset_id, name), dataset_id)
        walked = walk(view, [start], "downstream", relations=("direct", "indirect"), limit=_MOST_DOWNSTREAM)
        naming = [link for link in step(view, [start], "downstream", ("reference",)) if link.kind != "table"]
        truncated |= walked.truncated
        certain |= {link.target.dataset_id for link in (*walked.links, *naming) if link.kind != "table"}
        for place, hops in (*walked.hops.items(), *((link.target, 1) for link in naming)):
            # What depends on a whole table does not yet depend on a column that is new.
            if place.dataset_id != dataset_id and (change.change != "added" or place.dataset_id in certain):
                reached[place] = min(hops, reached.get(place, hops))
    return _consumers(lens, reached, certain), truncated


def _consumers(lens: Lens, reached: dict[Place, int], certain: set[int]) -> list[Consumer]:
    by_dataset = defaultdict(list)
    for place in reached:
        by_dataset[place.dataset_id].append(place)
    facts = describe(lens, by_dataset.keys() - lens.hidden(by_dataset))
    named = bulk.fetch_by_id(lens.connection, columns, [place.id for place in reached if place.is_column])
    consumers = [
        Consumer(
            id=public_id(fact.id),
            name=fact.name,
            type=fact.type,
            hops=min(reached[place] for place in by_dataset[fact.id]),
            columns=sorted(named[place.id].name for place in by_dataset[fact.id] if place.is_column),
            certain=fact.id in certain,
        )
        for fact in facts.values()
    ]
    return sorted(consumers, key=lambda consumer: (consumer.hops, consumer.name))

"""From the tags that people gave to all the places that they reach."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select

from lineal.analysis.closures import ancestry
from lineal.analysis.declarations import declared
from lineal.analysis.lens import Lens
from lineal.analysis.privacy.flow import Flow, Steps
from lineal.analysis.privacy.stops import Mark, Stops
from lineal.analysis.privacy.tags import Tagged, Wanted, find_tagged, is_personal
from lineal.model.subtypes import COUNT, MASKING
from lineal.store.tables import column_edges


@dataclass
class Tracked:
    tagged: Tagged
    steps: Steps
    stops: Stops
    flow: Flow

    def by_place(self) -> dict[int, list[Mark]]:
        marks = defaultdict(list)
        for mark in self.flow.came_from:
            marks[mark.id].append(mark)
        return marks


def tagged_columns(lens: Lens) -> set[int]:
    """The columns that hold personal data, or that may because a gap in lineage leads to them."""
    tracked = track(lens)
    inner = tracked.steps.columns_of
    return {key for mark in tracked.flow.came_from for key in inner.get(mark.id, [mark.id])}


def tags_reaching(lens: Lens, dataset_ids: Collection[int]) -> dict[int, set[str]]:
    """The personal tags that these datasets' columns certainly have, by column."""
    tags = defaultdict(set)
    for mark in track(lens, towards=dataset_ids).flow.came_from:
        if not mark.possible:
            tags[mark.id].add(mark.tag)
    return tags


def track(lens: Lens, wanted: Wanted = is_personal, towards: Collection[int] | None = None) -> Tracked:
    """Follow tags everywhere, or only as far as it takes to know all about the datasets `towards`."""
    within = None if towards is None else ancestry(lens, towards)
    tagged = find_tagged(lens, wanted, within)
    steps, stops = Steps(lens, within), Stops(lens, declared(lens).annotations)
    starts = {Mark(*place, tag) for place, tags in tagged.places.items() for tag in tags}
    flow = Flow(steps, stops).run(starts)
    # A tag that is repeated downstream is no new entry, and does not undo a hash.
    if repeated := {each for each in starts if {each, each._replace(masked=True)} & flow.arrivals.keys()}:
        flow = Flow(steps, stops).run(starts - repeated)
        flow.run(_unexplained(lens, flow, [each for each in repeated if each not in flow.came_from]))
    return Tracked(tagged, steps, stops, flow)


def _unexplained(lens: Lens, flow: Flow, marks: list[Mark]) -> set[Mark]:
    """Those that are not simply made of hashes: they lie on a cycle, or have another source."""
    edges = column_edges.c
    query = lens.held(select(edges.target_id, edges.source_id), edges.claim_id)
    query = query.where(edges.relation == "direct", edges.subtype.not_in((*MASKING, COUNT)))
    hashed = {(mark.id, mark.tag) for mark in flow.came_from if mark.masked and not mark.possible}
    sources = defaultdict(list)
    for target, source in lens.fetch(query, edges.target_id, {mark.id for mark in marks}):
        sources[target].append(source)
    return {
        mark for mark in marks if any((key, mark.tag) not in hashed for key in [mark.id, *sources[mark.id]])
    }

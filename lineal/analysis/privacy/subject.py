"""Where to look for one person's data."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.analysis.privacy.flow import Flow, Steps
from lineal.analysis.privacy.report import Report
from lineal.analysis.privacy.stops import Mark, Stops
from lineal.analysis.privacy.tags import Tagged
from lineal.analysis.privacy.tracking import Tracked, track
from lineal.analysis.relationships import referring_columns
from lineal.analysis.walk import Place
from lineal.model.privacy import Exposure, IdentifierColumn, SubjectDataset, SubjectSearch
from lineal.store.ids import public_id
from lineal.store.tables import column_edges, columns

_IDENTIFIER = "identifier"


def subject_search(lens: Lens, identifier: Place) -> SubjectSearch:
    """The identifier is followed up to where it was copied from, across foreign keys, and down."""
    steps, stops = Steps(lens), Stops(lens, ())
    starts = _same_values(lens, {identifier})
    origins = _same_values(lens, starts | _made_from(lens, starts))
    flow = Flow(steps, stops).run(Mark(*place, _IDENTIFIER) for place in origins)
    carried = Tracked(Tagged(), steps, stops, flow)
    report = Report(lens, carried)
    copies = {public_id(key) for key in _copies(steps, starts)}
    carriers = _by_dataset(report.exposures(carried.by_place().values()))
    tracked = track(lens)
    personal = _by_dataset(Report(lens, tracked).exposures(tracked.by_place().values()))
    return SubjectSearch(
        identifier=report.names[identifier.id],
        datasets=[_dataset(each, personal.get(key, []), copies) for key, each in carriers.items()],
        others=[_dataset([], each, copies) for key, each in personal.items() if key not in carriers],
    )


def _same_values(lens: Lens, places: set[Place]) -> set[Place]:
    referring = referring_columns(lens)
    edges = column_edges.c
    query = select(columns.c.id, columns.c.dataset_id).join(column_edges, edges.source_id == columns.c.id)
    query = lens.held(query, edges.claim_id).where(edges.relation == "direct", edges.subtype == "identity")
    copied_to = select(columns.c.id, columns.c.dataset_id).join(column_edges, edges.target_id == columns.c.id)
    copied_to = lens.held(copied_to, edges.claim_id).where(edges.subtype == "identity")
    level = places.copy()
    while level := {Place(*row) for row in lens.fetch(query, edges.target_id, _ids(level))} - places:
        places |= level
    # A key may refer to a copy, such as a dimension's id.
    level, seen = places.copy(), places.copy()
    while level and referring:
        keyed = {place for key in _ids(level) for place in referring.get(key, ())} - seen
        places |= keyed
        level = keyed | {Place(*row) for row in lens.fetch(copied_to, edges.source_id, _ids(level))} - seen
        seen |= level
    return places


def _made_from(lens: Lens, places: set[Place]) -> set[Place]:
    """The columns from which alone these are made, as `lower(email)` is, however far up."""
    edges = column_edges.c
    query = select(edges.target_id, columns.c.id, columns.c.dataset_id, edges.subtype)
    query = lens.held(query.join(columns, columns.c.id == edges.source_id), edges.claim_id)
    found, level = places.copy(), places
    while level:
        rows = lens.fetch(query.where(edges.relation == "direct"), edges.target_id, _ids(level))
        sources = Counter(target for target, _ in {row[:2] for row in rows if row[0] != row[1]})
        alone = (row for row in rows if row.subtype == "transformation" and sources[row.target_id] == 1)
        copied = (row for row in rows if row.subtype == "identity")
        level = {Place(row.id, row.dataset_id) for row in (*alone, *copied)} - found
        found |= level
    return found


def _ids(places: Iterable[Place]) -> list[int]:
    return [place.id for place in places]


def _copies(steps: Steps, starts: set[Place]) -> set[int]:
    """The columns that the identifier reaches unchanged."""
    copies, level = set(_ids(starts)), set(_ids(starts))
    while level:
        moves = (step for key in level for step in steps.of_column(key))
        level = {
            step.id for step in moves if step.subtype == "identity" and step.id != step.dataset_id
        } - copies
        copies |= level
    return copies


def _by_dataset(exposures: list[Exposure]) -> dict[str, list[Exposure]]:
    grouped = defaultdict(list)
    for each in exposures:
        grouped[each.dataset_id].append(each)
    return grouped


def _dataset(carriers: list[Exposure], personal: list[Exposure], copies: set[str]) -> SubjectDataset:
    def identifier(column: Exposure) -> IdentifierColumn:
        name = column.column_name or ""
        if column.possible or column.masked:
            return IdentifierColumn(name=name, match="possible" if column.possible else "masked")
        return IdentifierColumn(name=name, match="exact" if column.id in copies else "derived")

    first = (carriers or personal)[0]
    return SubjectDataset(
        dataset=first.dataset_name,
        dataset_id=first.dataset_id,
        type=first.dataset_type,
        owners=first.owners,
        identifiers=[identifier(each) for each in carriers if each.column_name],
        personal_columns=[each.column_name for each in personal if each.column_name],
        possible=all(each.possible for each in carriers or personal),
    )

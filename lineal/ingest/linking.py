"""Links declared flows when they arrive, and again when a dataset that they may name has changed.

A flow has one sighting, at the time of its file, and linking replaces it. So the graph depends on what the
store holds, never on the order in which it came.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, select

from lineal.ingest.directory import ANY_CHANGE, Directory
from lineal.ingest.flow_claims import LinkedFlow
from lineal.ingest.late_schemas import outputs_of, reread_borrowers
from lineal.ingest.reading import Reading
from lineal.ingest.reading_rows import ReadingWriter
from lineal.ingest.scopes import StoredScope
from lineal.ingest.spans import SpanKeeper
from lineal.ingest.timeline import Sighting
from lineal.model.flows import Flow
from lineal.model.observation import Lineage
from lineal.store import bulk, naming
from lineal.store.ids import id_of, to_json
from lineal.store.link_tables import declared_files, declared_flows, loose_ends, watched_words
from lineal.store.tables import claims, dataset_edges, datasets, scopes, sightings

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_MOST_ROUNDS = 20
"""A round follows a change through one more connector."""


def has_flows(connection: Connection) -> bool:
    return connection.execute(select(declared_flows.c.id).limit(1)).first() is not None


def link(connection: Connection, job_ids: set[int], changed: set[int], moved_claims: set[int]) -> None:
    """Link these jobs' flows, and those that watch the changed datasets or the ends of the moved claims."""
    for _ in range(_MOST_ROUNDS):
        job_ids |= _watchers(connection, changed | _ends_of(connection, moved_claims))
        if not job_ids:
            return
        moved_claims = _link_flows(connection, job_ids)
        reread_borrowers(connection, outputs_of(connection, moved_claims))
        # Of what a flow claims, only a replication's targets bear on the meaning of a NAME.
        made = select(claims.c.output_id).where(claims.c.output_type.is_not(None))
        changed = {row.output_id for row in bulk.fetch(connection, made, claims.c.id, moved_claims)}
        job_ids, moved_claims = set(), set()


def _ends_of(connection: Connection, claim_ids: set[int]) -> set[int]:
    edges = dataset_edges.c
    return {
        row[0]
        for query, key in (
            (select(claims.c.output_id), claims.c.id),
            (select(edges.source_id), edges.claim_id),
        )
        for row in bulk.fetch(connection, query, key, claim_ids)
    }


def _watchers(connection: Connection, dataset_ids: set[int]) -> set[int]:
    rows = bulk.fetch_by_id(connection, datasets, dataset_ids).values()
    words = {word for row in rows for word in (naming.last_word(row.name), row.instance, ANY_CHANGE)}
    query = select(watched_words.c.job_id)
    return {row.job_id for row in bulk.fetch(connection, query, watched_words.c.word, words)}


def _link_flows(connection: Connection, job_ids: set[int]) -> set[int]:
    """Return the claims that began, ended or moved."""
    query = (
        select(declared_flows, declared_files.c.at, declared_files.c.path, scopes.c.environment)
        .join(declared_files, declared_files.c.id == declared_flows.c.scope_id)
        .join(scopes, scopes.c.id == declared_flows.c.scope_id)
    )
    by_environment = defaultdict(list)
    for row in bulk.fetch(connection, query, declared_flows.c.id, job_ids):
        by_environment[row.environment].append((row, _flows().validate_json(row.content)))
    moved: set[int] = set()
    for environment, flows in by_environment.items():
        ends = [end for _, flow in flows for each in flow.links for end in (each.source, each.target)]
        directory = Directory(connection, environment, ends)
        linked = [(row, flow, LinkedFlow(flow, directory)) for row, flow in flows]
        _record_watches(connection, {row.id: outcome for row, _, outcome in linked})
        moved |= _record_readings(connection, [(each[0], _reading(*each)) for each in linked])
    return moved


def forget_watches(connection: Connection, job_ids: Collection[int]) -> None:
    bulk.delete(connection, watched_words.c.job_id, job_ids)
    bulk.delete(connection, loose_ends.c.job_id, job_ids)


def _record_watches(connection: Connection, linked: dict[int, LinkedFlow]) -> None:
    forget_watches(connection, linked)
    words = [(word, job_id) for job_id, each in linked.items() for word in each.words]
    bulk.insert_new(connection, watched_words, words)
    loose = [(job_id, name, *why) for job_id, each in linked.items() for name, why in each.loose_ends.items()]
    bulk.insert_new(connection, loose_ends, loose)


def _reading(row: Any, flow: Flow, linked: LinkedFlow) -> Reading:
    # With one version of the code and one slot per output, only outputs that have left would linger.
    code_id = id_of("code", row.id, sorted(linked.claims))
    reading = Reading(0, code_id, {}, {}, defaultdict(list))
    for output_id, claim in linked.claims.items():
        reading.slots[output_id] = claim.write_rows(row.id, code_id, reading.rows)
    slots = sorted(reading.slots.items())
    reading.id = id_of("reading", row.id, code_id, slots)
    reading.rows["readings"].append(
        (reading.id, row.id, code_id, to_json(slots), "[]", to_json(Lineage("complete")))
    )
    reading.rows["codes"].append((code_id, "declaration", None, row.path, flow.line, flow.line))
    return reading


def _record_readings(connection: Connection, readings: list[tuple[Any, Reading]]) -> set[int]:
    times = {row.id: row.at for row, _ in readings}
    query = sightings.select().where(sightings.c.at.in_(set(times.values())))
    before = {
        seen.job_id: seen.reading_id
        for seen in bulk.fetch(connection, query, sightings.c.job_id, times)
        if seen.at == times[seen.job_id]
    }
    writer, keeper = ReadingWriter(connection), SpanKeeper(connection)
    replaced = defaultdict(list)
    for row, reading in readings:
        if before.get(row.id) == reading.id:
            continue
        if row.id in before:
            replaced[row.at].append(row.id)
        sighting = Sighting(row.at, reading.id, "complete", False, reading.code_id, reading.slots)
        keeper.add_sighting(StoredScope(row.scope_id, row.environment), row.id, sighting)
        writer.add(reading, ())
    writer.flush()
    for at, job_ids in replaced.items():
        bulk.delete(connection, sightings.c.job_id, job_ids, sightings.c.at == at)
    return keeper.save()


@cache
def _flows() -> "TypeAdapter[Flow]":
    from pydantic import TypeAdapter

    return TypeAdapter(Flow)

"""Adds up what OpenLineage events say about datasets. A facet stands until a later one replaces it."""

from collections.abc import Iterator

from sqlalchemy import Connection

from lineal.ingest.event_records import load_records
from lineal.model.observation import DatasetRef, DatasetReport, Description
from lineal.sources.openlineage.events import Event
from lineal.sources.openlineage.jobs import datasets_of
from lineal.sources.openlineage_datasets import Json, dataset_ref, description_of, facet, is_dropped
from lineal.store import bulk
from lineal.store.ids import id_of, to_json
from lineal.store.tables import event_records

_DESCRIBING = ("documentation", "ownership", "tags", "datasetType")


def describe(connection: Connection, scope_id: int, events: list[Event]) -> list[DatasetReport]:
    """The whole description of each dataset that the events say something about."""
    said: dict[DatasetRef, list[tuple[float, Json]]] = {}
    for event in events:
        for dataset, facets in _mentions(event):
            said.setdefault(dataset_ref(dataset), []).append((event["eventTime"], facets))
    ids = {ref: id_of("dataset", scope_id, ref) for ref in said}
    stored = load_records(connection, ids.values())
    declared = {dataset_ref(event["dataset"]) for event in events if event.get("dataset")}
    rows, reports = [], []
    for ref, mentions in said.items():
        record = dict(stored.get(ids[ref], {}))
        for at, facets in mentions:
            record |= {name: [at, given] for name, given in facets.items() if at >= record.get(name, [at])[0]}
        description = description_of({"facets": {name: given for name, (_, given) in record.items()}})
        if description or ids[ref] in stored or ref in declared:
            rows.append((ids[ref], None, None, to_json(record)))
            reports.append(DatasetReport(ref, description=description or Description()))
    bulk.upsert(connection, event_records, rows)
    return reports


def _mentions(event: Event) -> Iterator[tuple[Json, Json]]:
    written = datasets_of(event, "outputs") if event.get("job") else [event["dataset"]]
    for is_written, datasets in ((False, datasets_of(event, "inputs")), (True, written)):
        for dataset in datasets:
            given = dataset.get("facets") or {}
            facets = {name: given[name] for name in _DESCRIBING if given.get(name) is not None}
            if any(field.get("description") for field in facet(dataset, "schema").get("fields") or ()):
                facets["schema"] = given["schema"]
            if is_written and event.get("eventType") in ("COMPLETE", None):
                # A later write undoes a drop.
                facets["lifecycleStateChange"] = (
                    given["lifecycleStateChange"] if is_dropped(dataset) else None
                )
            yield dataset, facets

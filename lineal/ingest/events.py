"""Stores OpenLineage events: adds them up by run, then ingests one observation for each scope."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from sqlalchemy import Connection, func, select

from lineal.ingest import twins
from lineal.ingest.event_descriptions import describe
from lineal.ingest.event_records import RunRecords
from lineal.ingest.ids import job_id_of, scope_id_of
from lineal.ingest.literals import Mask
from lineal.ingest.writer import ingest
from lineal.model.observation import Observation
from lineal.settings import DEFAULT_ENVIRONMENT
from lineal.sources.openlineage import jobs
from lineal.sources.openlineage.events import Event
from lineal.sources.openlineage.merging import as_piece, run_key
from lineal.sources.openlineage_datasets import facet, read_datasets
from lineal.store.database import Store
from lineal.store.lookup import known_instances
from lineal.store.tables import descriptions, sightings

_PARTS = ("inputs", "outputs", "steps", "startedAt")
EVENTS_AT_ONCE = 5000
"""Enough to spread the cost of a transaction, and few enough not to keep other writers waiting."""


def ingest_events(
    store: Store, events: list[Event], environment: str | None, on_event: Callable[[], None] = lambda: None
) -> None:
    """If this is cut short, giving the same events again completes it."""
    mask = Mask(store.mask_key)
    # In time order, no job's history has to be folded again.
    ordered = sorted(_with_known_files(store, events), key=lambda event: event["eventTime"])
    for start in range(0, len(ordered), EVENTS_AT_ONCE):
        part = ordered[start : start + EVENTS_AT_ONCE]
        with store.write() as connection:
            observations = list(_Batch(connection, environment, mask).observations(part))
        for observation in observations:
            ingest(store, observation)
        with store.write() as connection:
            for observation in observations:
                twins.settle_relayed(connection, observation)
        for _ in part:
            on_event()


def _with_known_files(store: Store, events: list[Event]) -> list[Event]:
    """dbt-ol copies a DuckDB file's relative path from the profile. It means the known file that ends so."""
    named = {
        each["namespace"]
        for event in events
        for side in ("inputs", "outputs")
        for each in event.get(side) or ()
    }
    for namespace in named:
        if relative := re.fullmatch(r"duckdb://(?:\.\.?/)*([^/].*)", namespace):
            known = [
                each for each in known_instances(store, "duckdb", None) if each.endswith(f"/{relative[1]}")
            ]
            if len(known) == 1:
                events = json.loads(json.dumps(events).replace(json.dumps(namespace), json.dumps(known[0])))
    return events


class _Batch:
    def __init__(self, connection: Connection, environment: str | None, mask: Mask) -> None:
        self._connection = connection
        self._environment = environment
        self._records = RunRecords(connection, environment or DEFAULT_ENVIRONMENT, mask)

    def observations(self, events: list[Event]) -> Iterator[Observation]:
        groups: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for event in self._added_up(events):
            groups[jobs.scope_of(event).key, jobs.source_of(event)].append(event)
        for (_, source), group in groups.items():
            if group := self._without_own_invocations(group):
                yield self._observation(source, sorted(group, key=lambda event: event["eventTime"]))

    def _added_up(self, events: list[Event]) -> Iterator[Event]:
        yield from (event for event in events if not run_key(event))
        pieces = (piece for event in events if run_key(event) and (piece := as_piece(event)))
        for before, run in self._records.add(pieces):
            if not jobs.is_mere_parent(run):
                if before and not jobs.is_mere_parent(before):
                    self._withdraw(before, run)
                yield run

    def _withdraw(self, before: Event, run: Event) -> None:
        """Take back what was made of a part of the run, where it would outrank the whole."""
        at = jobs.lineage_time(before)
        if at >= jobs.lineage_time(run) and any(before.get(part) != run.get(part) for part in _PARTS):
            scope_id = scope_id_of(jobs.scope_of(before).key, self._environment)
            job_id = job_id_of(scope_id, jobs.job_of(before).key)
            twins.forget_told(self._connection, sightings.c.job_id == job_id, sightings.c.at == at)

    def _without_own_invocations(self, group: list[Event]) -> list[Event]:
        if not (dbt := jobs.dbt_run(group[0])):
            return group
        invocations = {jobs.dbt_run(event).get("invocation_id", "") for event in group}
        own = twins.own_invocations(self._connection, dbt["project_name"], invocations)
        return [event for event in group if jobs.dbt_run(event).get("invocation_id") not in own]

    def _observation(self, source: str, events: list[Event]) -> Observation:
        scope = jobs.scope_of(events[0])
        scope_id = scope_id_of(scope.key, self._environment)
        described = describe(self._connection, scope_id, events)
        # A description sums up all events so far, so it must replace the stored one even if these came late.
        latest = select(func.max(descriptions.c.at)).where(descriptions.c.scope_id == scope_id)
        at = max(events[-1]["eventTime"], (described and self._connection.scalar(latest)) or 0)
        observation = Observation(source, at, scope, datasets=described, environment=self._environment)
        covered = twins.tasks_running_dbt(self._connection, scope.dag_id) if scope.dag_id else ()
        for event in _with_jobs(events):
            if event.get("job"):
                job, measured = jobs.report(event, self._records.launcher(event))
                observation.jobs.append(job)
                if job.key in covered:
                    job.lineage, measured = None, []
            else:
                measured = read_datasets([event["dataset"]], []).reports
                for each in measured:
                    each.at, each.description = event["eventTime"], None
            observation.datasets += measured
        return observation


def _with_jobs(events: Iterable[Event]) -> Iterator[Event]:
    """A dataset that states its own lineage, as a view does, stands for the job that makes it."""
    for event in events:
        dataset = event.get("dataset") or {}
        if not event.get("job") and (facet(dataset, "lineage") or facet(dataset, "columnLineage")):
            event = event | {
                "job": {"name": f"{dataset['namespace']}/{dataset['name']}"},
                "outputs": [dataset],
            }
        yield event

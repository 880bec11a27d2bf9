"""Gives commands a store that is up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from lineal.cli.output import console, counted, printable
from lineal.emit import deliver, encode
from lineal.errors import StoreError
from lineal.ingest.queues import TableQueue
from lineal.model.observation import Observation
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.location import is_elsewhere, is_in_task, located

if TYPE_CHECKING:
    from lineal.ingest.intake import IngestSummary
    from lineal.ingest.workers import Workers

_GAPS_LISTED = 5
_UPLOAD_SECONDS = 300


def reachable_store() -> Store:
    settings = located(Settings.load())
    if is_elsewhere(settings):
        raise StoreError(
            "The store is not on this host, or this task may not open it. Run this with the settings of "
            "Airflow's API server, or set LINEAL_URL and LINEAL_TOKEN. For tasks, run `lineal workers setup`."
        )
    return Store(settings)


@contextmanager
def open_store() -> Iterator[Store]:
    """The store, after ingesting what waits for it."""
    with reachable_store() as store:
        if any(store.settings.inbox.glob("*.json")) or (not store.is_sqlite and TableQueue(store).waiting()):
            from lineal.ingest.inbox import drain

            try:
                # A busy installation's servers always have something in hand.
                drain(store, wait=store.is_sqlite)
            except StoreError as error:
                console(errors=True).print(f"The latest runs are left out. {error}", style="yellow")
        yield store


def submit(observation: Observation) -> None:
    """Store an observation here, or through the API if `LINEAL_URL` is set."""
    settings = Settings.load()
    if settings.url:
        _upload(observation, settings)
    elif is_in_task() and is_elsewhere(settings):
        deliver(observation, replace(settings, deadline=_UPLOAD_SECONDS))
        print(f"Left {printable(observation.scope.name)} for Airflow's API server to store.")
    else:
        from lineal.ingest.workers import Workers

        with open_store() as store, Workers() as workers:
            ingest_with_progress(store, observation, workers)


def _upload(observation: Observation, settings: Settings) -> None:
    from pydantic import TypeAdapter

    from lineal.ingest.intake import IngestSummary
    from lineal.remote import call

    observation.environment = observation.environment or settings.env
    answer = call(settings, "/observations/now", encode(observation), timeout=_UPLOAD_SECONDS)
    _print_summary(observation, TypeAdapter(IngestSummary).validate_json(answer), settings)


def ingest_with_progress(store: Store, observation: Observation, workers: "Workers") -> None:
    from lineal.cli.progress import progress_bar
    from lineal.ingest.writer import ingest

    observation.environment = observation.environment or store.settings.env
    with progress_bar(
        "Resolving lineage", sum(job.lineage is not None for job in observation.jobs)
    ) as advance:
        summary = ingest(store, observation, workers=workers, on_job=advance)
    _print_summary(observation, summary, store.settings)


def _print_summary(observation: Observation, summary: "IngestSummary", settings: Settings) -> None:
    jobs = ", ".join(
        counted(number, kind) for kind, number in summary.jobs.most_common() if kind != "invocation"
    )
    lines = [
        f"Stored {observation.scope.name} in the environment {summary.environment}: {jobs or 'no jobs'}.",
    ]
    if summary.runs or any(job.lineage and job.lineage.statements for job in observation.jobs):
        lines.append(f"{counted(summary.runs, 'run')}; SQL resolved for {counted(summary.resolved, 'job')}.")
    if summary.environment != settings.environment:
        lines.append(
            f"The project has several targets. Set LINEAL_ENV={summary.environment} to read this one."
        )
    if summary.gaps:
        lines.append(f"Column lineage is incomplete for {counted(len(summary.gaps), 'job')}:")
        lines += [f"  {name}: {reason}" for name, reason in list(summary.gaps.items())[:_GAPS_LISTED]]
        if len(summary.gaps) > _GAPS_LISTED:
            lines.append("  `lineal export json` gives the reason for every column.")
    print(printable("\n".join(lines)))

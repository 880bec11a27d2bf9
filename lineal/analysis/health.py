"""Checks the home, the inbox and the store."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import func, select

from lineal.analysis.lens import Lens
from lineal.analysis.loose_ends import find_loose_ends
from lineal.analysis.tasks import UNDELIVERED_REMEDY
from lineal.analysis.vitals import undelivered_tasks
from lineal.errors import LinealError
from lineal.ingest import inbox
from lineal.ingest.queues import FolderQueue, Queue
from lineal.ingest.scopes import REPLACED
from lineal.model import identity
from lineal.model.checkup import Finding
from lineal.model.health import Health
from lineal.remote import WrongTokenKindError, call
from lineal.settings import Settings
from lineal.spool import spooled
from lineal.store.database import Store
from lineal.store.location import is_elsewhere, located
from lineal.store.tables import datasets, jobs, scopes

_API_SECONDS = 10
_LOW_SPACE = 200 << 20
_LOOSE_ENDS_LISTED = 5


def checks(_project_dir: Path) -> Iterator[Finding]:
    settings = located(Settings.load())
    yield (home := _home(settings))
    if settings.api_url:
        yield _api(settings)
    if is_elsewhere(settings):
        yield from _without_store(settings)
        return
    if home.level == "problem" and not settings.db:
        return
    with Store(settings) as store:
        with store.write():
            yield Finding("ok", "Store", store.address + " (Airflow's database)" * bool(settings.schema))
        if not store.is_sqlite and (unused := settings.default_store).exists():
            remedy = f"`lineal restore {unused}` moves its lineage over. Then delete it."
            yield Finding("warning", "Store", f"{unused} is no longer in use.", remedy)
        yield from _inbox(store)
        yield from _quarantine(inbox.queues_of(store))
        yield from _contents(store)
        yield from _undelivered(store)
        yield from _declarations(store)


def _api(settings: Settings) -> Finding:
    try:
        health = Health.model_validate_json(call(settings, "/health", timeout=_API_SECONDS))
    except WrongTokenKindError:
        return Finding("ok", "API", f"{settings.api_url} takes reports with this token.")
    except LinealError as error:
        return Finding("problem", "API", str(error))
    detail = f"{settings.api_url} answers questions with this token. Its store: {health.store}."
    return Finding("warning" if health.remedies else "ok", "API", detail, " ".join(health.remedies) or None)


def _without_store(settings: Settings) -> Iterator[Finding]:
    if not settings.api_url:
        remedy = f"Use the API server's settings. If the store has moved, delete {settings.inbox_owner}."
        yield Finding("problem", "Store", "It cannot be opened with the settings here.", remedy)
    elif waiting := spooled(settings):
        detail = f"{len(waiting):,} wait in {settings.inbox} to be sent."
        yield Finding("warning", "Inbox", detail, "Run `lineal workers send`.")
    yield from _quarantine([FolderQueue(settings)])


def _home(settings: Settings) -> Finding:
    try:
        for folder in (settings.home, settings.inbox):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=settings.inbox) as probe:
            os.write(probe.fileno(), b"\n")
    except OSError as error:
        remedy = "Set LINEAL_HOME to a folder with free space that Airflow's and dbt's user can write."
        return Finding("problem", "Home", f"Cannot write to {settings.inbox}: {error.strerror}.", remedy)
    if (free := shutil.disk_usage(settings.home).free) < _LOW_SPACE:
        return Finding(
            "warning", "Home", f"{settings.home} has only {free >> 20} MB free.", "Free some space."
        )
    return Finding("ok", "Home", str(settings.home))


def _inbox(store: Store) -> Iterator[Finding]:
    settings = store.settings
    if owner := inbox.other_owner(store):
        detail = f"It belongs to another store ({owner}), so its observations do not come here."
        record = settings.inbox_owner
        remedy = f"Use the same LINEAL_DB everywhere. If the store has moved, delete {record}."
        yield Finding("problem", "Inbox", detail, remedy)
    else:
        stored = inbox.drain(store).stored
        yield Finding("ok", "Inbox", f"Stored the {stored} that waited." if stored else "Nothing is waiting.")


def _quarantine(queues: list[Queue]) -> Iterator[Finding]:
    if set_aside := [item for queue in queues for item in queue.quarantined()]:
        latest = max(set_aside, key=lambda item: item.name)
        detail = f"{len(set_aside):,} set aside. The latest, {latest.name}: {latest.reason}"
        yield Finding("warning", "Quarantine", detail, "Mend the cause, and run `lineal quarantine retry`.")


def _undelivered(store: Store) -> Iterator[Finding]:
    with store.read() as connection:
        tasks = undelivered_tasks(Lens(connection, store.settings.environment))
    if tasks:
        detail = f"Tasks whose last try sent no lineage: {len(tasks):,}, such as {tasks[0]}."
        yield Finding("warning", "Delivery", detail, UNDELIVERED_REMEDY)


def _declarations(store: Store) -> Iterator[Finding]:
    with store.read() as connection:
        loose_ends = find_loose_ends(Lens(connection, store.settings.environment))
    remedy = f"Mend the name, or wait for its dataset. `lineal unlinked` lists all {len(loose_ends):,}."
    for loose_end in loose_ends[:_LOOSE_ENDS_LISTED]:
        yield Finding("warning", "Declared", str(loose_end), remedy)


def _contents(store: Store) -> Iterator[Finding]:
    with store.read() as connection:
        query = select(scopes.c.environment, scopes.c.source, func.count()).join(
            jobs, jobs.c.scope_id == scopes.c.id
        )
        query = query.where(scopes.c.environment != REPLACED)
        counts = sorted(connection.execute(query.group_by(scopes.c.environment, scopes.c.source)).all())
        unnamed = select(datasets.c.id, datasets.c.instance).where(datasets.c.instance.endswith("?"))
        by_id = dict(connection.execute(unnamed).all())
        instances = sorted(
            {by_id[each] for each in Lens(connection, store.settings.environment).present(by_id)}
        )
    detail = "; ".join(f"{count:,} {source} jobs in {environment}" for environment, source, count in counts)
    wanted = store.settings.environment
    if not counts:
        yield Finding(
            "warning", "Lineage", "None yet.", "Run a DAG, dbt with the hook, or `lineal ingest dbt`."
        )
    elif all(environment != wanted for environment, _, _ in counts):
        remedy = f"Set LINEAL_ENV={wanted} for the real runs, or name one of these here to read it."
        yield Finding("warning", "Lineage", f"None in {wanted}, but {detail}.", remedy)
    else:
        yield Finding("ok", "Lineage", detail)
    for instance in filter(identity.is_provisional, instances):
        platform = identity.platform_of(instance)
        detail = f"Some {platform} tables are on a provisional instance, so they do not join Airflow's."
        yield Finding("warning", "Instance", detail, "Run `lineal ingest dbt` again with --instance URL.")

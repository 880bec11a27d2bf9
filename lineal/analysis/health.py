"""Checks the home, the inbox and the store."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import func, select

from lineal.analysis.lens import Lens
from lineal.analysis.loose_ends import find_loose_ends
from lineal.ingest import inbox
from lineal.model import identity
from lineal.model.checkup import Finding
from lineal.settings import Settings
from lineal.store.database import Store
from lineal.store.tables import datasets, jobs, scopes

_LOW_SPACE = 200 << 20
_LOOSE_ENDS_LISTED = 5


def checks(_project_dir: Path) -> Iterator[Finding]:
    settings = Settings.load()
    yield (home := _home(settings))
    if home.level == "problem" and not settings.db:
        return
    with Store(settings) as store:
        with store.write():
            yield Finding("ok", "Store", store.address)
        yield from _inbox(store)
        yield from _contents(store)
        yield from _declarations(store)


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
        record = inbox.owner_record(settings)
        remedy = f"Use the same LINEAL_DB everywhere. If the store has moved, delete {record}."
        yield Finding("problem", "Inbox", detail, remedy)
    else:
        stored = inbox.drain(store).stored
        yield Finding("ok", "Inbox", f"Stored the {stored} that waited." if stored else "Nothing is waiting.")
    if set_aside := inbox.quarantined(settings):
        reason = set_aside[-1].with_suffix(".reason")
        why = reason.read_text(encoding="utf-8") if reason.exists() else "no reason was kept"
        detail = (
            f"{len(set_aside)} set aside in {settings.quarantine}. The latest, {set_aside[-1].name}: {why}"
        )
        yield Finding(
            "warning", "Quarantine", detail, f"Move them to {settings.inbox} to try again, or delete them."
        )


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

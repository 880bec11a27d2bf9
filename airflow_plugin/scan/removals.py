"""Retires the DAGs that Airflow no longer finds. Runs in the API server, and imports no DAG file."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from airflow.configuration import conf
from airflow.models.dag import DagModel
from airflow.models.errors import ParseImportError
from airflow.utils.session import create_session
from sqlalchemy import exists, select

from airflow_plugin.reports import observation
from airflow_plugin.scan.processor import receipt_of
from lineal.emit import deliver_locally
from lineal.errors import loggable
from lineal.store import bulk
from lineal.store.database import Store
from lineal.store.tables import jobs, scopes, timelines

log = logging.getLogger(__name__)

MISSED_PARSES = 10
"""A DAG that is gone only while a deploy copies its files keeps what its runs have shown."""


def retire_in_background(open_store: Callable[[], Store]) -> None:
    threading.Thread(target=_work, args=(open_store,), name="lineal-removals", daemon=True).start()


def _work(open_store: Callable[[], Store]) -> None:
    interval = max(1, conf.getint("dag_processor", "min_file_process_interval"))
    while True:
        time.sleep(interval)
        try:
            _retire(open_store(), _removed_dags(timedelta(seconds=MISSED_PARSES * interval)))
        except Exception as error:
            log.debug("Lineal could not look for removed DAGs: %s", loggable(error))


def _removed_dags(grace: timedelta) -> list[str]:
    # Airflow also calls a DAG stale when its file fails to import.
    is_broken = exists().where(
        ParseImportError.bundle_name == DagModel.bundle_name,
        ParseImportError.filename == DagModel.relative_fileloc,
    )
    query = select(DagModel.dag_id).where(
        DagModel.is_stale, DagModel.last_parsed_time < datetime.now(UTC) - grace, ~is_broken
    )
    with create_session() as session:
        return list(session.scalars(query))


def _retire(store: Store, dag_ids: list[str]) -> None:
    with_live_tasks = (
        select(scopes.c.dag_id)
        .join(jobs, jobs.c.scope_id == scopes.c.id)
        .outerjoin(timelines, timelines.c.id == jobs.c.id)
        .where(scopes.c.environment == store.settings.environment, timelines.c.retired.is_not(True))
        .distinct()
    )
    with store.read() as connection:
        rows = bulk.fetch(connection, with_live_tasks, scopes.c.dag_id, dag_ids)
    for (dag_id,) in rows:
        deliver_locally(observation(dag_id, [], members=[]), store.settings)
        receipt_of(dag_id, store.settings).unlink(missing_ok=True)

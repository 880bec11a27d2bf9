"""Reports each DAG that the DAG processor parses, whenever it has changed."""

import hashlib
import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from airflow.sdk.configuration import conf

from airflow_plugin.capture.code import code_of
from airflow_plugin.capture.declared import asset_refs
from airflow_plugin.configuration import capture_settings
from airflow_plugin.scan.rendering import default_params
from lineal.emit import deliver, write_private
from lineal.errors import LinealError
from lineal.settings import Settings

log = logging.getLogger(__name__)

READING_SECONDS = conf.getint("dag_processor", "dag_file_processor_timeout", fallback=50) / 5
"""For the DAGs of one file. Past the processor's own limit, Airflow would lose them."""
RETRY_SECONDS = 3600
"""A gap may close without an edit, as when a connection is added."""
_HAD_GAPS = " gaps"
_spent = 0.0


def report_parsed(dag: Any) -> None:
    """Never raises, since a policy that does would reject the DAG."""
    global _spent
    if _spent > READING_SECONDS:
        return
    start = time.monotonic()
    try:
        _report_if_changed(dag, capture_settings())
    except Exception as error:
        cause = error if isinstance(error, LinealError) else f"unexpected {type(error).__name__}"
        log.warning("Lineal did not record the code of %s: %s", dag.dag_id, cause)
    _spent += time.monotonic() - start


def receipt_of(dag_id: str, settings: Settings) -> Path:
    """The file that holds the fingerprint of what was last sent."""
    name = hashlib.sha256(repr((dag_id, settings.env, settings.api_url)).encode()).hexdigest()[:32]
    return settings.home / "parsed" / name


def _report_if_changed(dag: Any, settings: Settings) -> None:
    receipt, fingerprint = receipt_of(dag.dag_id, settings), _fingerprint(dag)
    with suppress(FileNotFoundError):
        sent = receipt.read_text()
        is_recent = time.time() - receipt.stat().st_mtime < RETRY_SECONDS
        if sent == fingerprint or (sent == fingerprint + _HAD_GAPS and is_recent):
            return
    from airflow_plugin.scan.tasks import observe_dag

    observation = observe_dag(dag, READING_SECONDS)
    deliver(observation, settings)
    had_gaps = any(job.lineage and job.lineage.gap for job in observation.jobs)
    write_private(receipt, (fingerprint + _HAD_GAPS * had_gaps).encode())


def _fingerprint(dag: Any) -> str:
    """Far cheaper than the report, which renders templates and fetches connections."""
    tasks = [
        (task.task_id, code_of(task).digest, task.owner, asset_refs(task.inlets), asset_refs(task.outlets))
        for task in dag.tasks
    ]
    params = [_texts(default_params(task)) for task in dag.tasks]
    # The file's own time covers what the rest does not, and a file that was taken away and put back.
    changed_at = os.stat(dag.fileloc).st_ctime if os.path.isfile(dag.fileloc) else None
    return hashlib.sha256(repr((tasks, params, changed_at)).encode(errors="replace")).hexdigest()


def _texts(params: dict[str, Any]) -> dict[str, Any]:
    """Only words can name a table. A default that is the time of day must not count as an edit."""
    return {
        name: value for name, value in params.items() if isinstance(value, str) and not value[:1].isdigit()
    }

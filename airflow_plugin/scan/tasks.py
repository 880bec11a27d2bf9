"""Reports a DAG's tasks as their runs would, from the code alone."""

import inspect
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, NoReturn

from airflow.sdk import BaseHook
from jinja2 import TemplateNotFound, TemplateSyntaxError, UndefinedError

from airflow_plugin.capture.code import class_of, code_of
from airflow_plugin.capture.declared import asset_refs
from airflow_plugin.capture.masking import mask_secrets
from airflow_plugin.capture.recording import Execution, Recording
from airflow_plugin.capture.sessions import Session
from airflow_plugin.capture.statements import is_plain_transfer, scripts, texts_of, transfer_of
from airflow_plugin.reports import observation, task_job
from airflow_plugin.scan.rendering import NeedsRunError, expansions, rendered
from lineal.model.observation import JobReport, Lineage, Observation, Statement
from lineal.sources.catalog import names_in

_MISSING = re.compile(r"conn_id `(.+?)` isn't defined|Variable (\S+) not found")


def observe_dag(dag: Any, seconds: float = float("inf")) -> Observation:
    """Tasks that are not reached within `seconds` get a gap."""
    end = time.monotonic() + seconds
    with _connections_from(cache(BaseHook.get_connection)):
        jobs = [_job(task, is_late=time.monotonic() > end) for task in _in_dependency_order(dag)]
    # Only now does the masker know the secrets of all the connections.
    for job in jobs:
        _mask(job)
    return observation(dag.dag_id, jobs, members=sorted(dag.task_dict))


def _in_dependency_order(dag: Any) -> list[Any]:
    tasks = dag.task_dict
    return [
        tasks[key]
        for key in TopologicalSorter(
            {key: sorted(tasks[key].upstream_task_ids) for key in tasks}
        ).static_order()
    ]


def _job(task: Any, is_late: bool) -> JobReport:
    job = task_job(task.dag_id, task.task_id, task)
    inputs, outputs = (list(dict.fromkeys(asset_refs(each))) for each in (task.inlets, task.outlets))
    # What Python code does is for its runs to show, and what they showed must stay.
    lineage = job.lineage = Lineage("intended", inputs=inputs, outputs=outputs)
    operator_class = class_of(task)
    if hasattr(operator_class, "get_db_hook") or hasattr(operator_class, "destination_hook"):
        try:
            if is_late:
                raise NeedsRunError("the DAG took too long to read; `lineal scan` has no such limit")
            lineage.statements = [each for operator in expansions(task) for each in _statements(operator)]
        except Exception as error:
            lineage.gap = lineage.reason = _reason(error)
        if lineage.statements and operator_class.execute.__module__.startswith("airflow.providers."):
            lineage.evidence = "complete"
        elif lineage.gap and not (inputs or outputs):
            lineage.evidence = "partial"
    job.code = code_of(task)
    return job


def _statements(written: Any) -> list[Statement]:
    if getattr(written, "sql", None) is None:
        return []
    with _connections_from(_refuse):
        task = rendered(written)
    recording = Recording()
    if hasattr(task, "get_db_hook"):
        session = recording.session(task.get_db_hook())
        statements = list(scripts(_executions(session, task.sql, getattr(task, "split_statements", None))))
    elif is_plain_transfer(task) and (transfer := transfer_of(task, recording)):
        statements = [*scripts(_executions(transfer.destination, task.preoperator)), *transfer.statements([])]
    else:
        statements = []
    # Only a run shows which folder the task works in.
    return [replace(each, rows=None, working_dir=None) for each in statements]


def _executions(session: Session | None, sql: object, splits: bool | None = None) -> list[Execution]:
    """The SQL in the pieces in which the hook would run it, since each piece makes claims of its own."""
    if session is None:
        raise NeedsRunError("its hook is not a database's")
    texts = texts_of(sql)
    if splits is None:
        splits = getattr(
            inspect.signature(session.hook.run).parameters.get("split_statements"), "default", None
        )
    if splits is True and isinstance(sql, str):
        texts = session.hook.split_sql_string(sql)
    return [Execution(session, text, None, texts) for text in texts]


def _mask(job: JobReport) -> None:
    if job.code and job.code.text:
        job.code.text = _masked(job.code.text)
    for statement in job.lineage.statements if job.lineage else ():
        statement.sql = _masked(statement.sql)


def _masked(sql: str) -> str:
    # Without a catalog, any bare word may be a name. Literals are masked whatever they hold.
    return mask_secrets(sql, {name.lower() for name in names_in(sql)})


def _reason(error: Exception) -> str:
    """Other errors' messages may quote a secret."""
    if isinstance(error, NeedsRunError):
        return str(error)
    if isinstance(error, TemplateNotFound):
        return f"its template {error.name} was not found"
    if isinstance(error, TemplateSyntaxError):
        return f"its template has a syntax error in line {error.lineno}"
    if isinstance(error, UndefinedError):
        return f"its template cannot be rendered: {error}"
    if missing := _MISSING.search(str(error)):
        return (
            f"the {'connection' if missing[1] else 'variable'} {missing[1] or missing[2]} is not defined here"
        )
    return f"its SQL could not be read ({type(error).__name__})"


def _refuse(conn_id: str) -> NoReturn:
    raise NeedsRunError(f"its template uses a hook on the connection {conn_id}")


@contextmanager
def _connections_from(source: Callable[[str], Any]) -> Iterator[None]:
    """Every hook finds its connection through this one method."""
    original = vars(BaseHook)["get_connection"]
    BaseHook.get_connection = staticmethod(source)  # type: ignore[method-assign,assignment]
    try:
        yield
    finally:
        BaseHook.get_connection = original  # type: ignore[method-assign]

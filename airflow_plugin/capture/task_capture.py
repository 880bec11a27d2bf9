"""Follows one task try in its own process, and says at the end what it read and wrote."""

import inspect
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from airflow_plugin.capture import declared, taps
from airflow_plugin.capture.code import code_of, names_used, python_functions
from airflow_plugin.capture.launching import is_cosmos, launches_dbt
from airflow_plugin.capture.masking import catalog_names, mask_secrets
from airflow_plugin.capture.recording import Execution, Recording
from airflow_plugin.capture.sessions import Session
from airflow_plugin.capture.statements import (
    Transfer,
    all_ran,
    holds_sql,
    is_plain_transfer,
    planned_executions,
    scripts,
    transfer_of,
)
from airflow_plugin.configuration import own_storage
from airflow_plugin.reports import observation
from lineal import recorder
from lineal.emit import within_deadline
from lineal.model.observation import Code, DatasetRef, DatasetReport, Lineage, RunState
from lineal.model.reasons import LAUNCHED_DBT
from lineal.sources.catalog import Catalog, names_in
from lineal.sources.openlineage_datasets import DatasetFacts

log = logging.getLogger(__name__)
Result = TypeVar("Result")

_RAW_ACCESS = {"get_conn", "get_cursor", "get_sqlalchemy_engine"}
RAW_ACCESS_GAP = "the task uses a hook's raw connection, which reports nothing; declare inlets and outlets"


class TaskCapture:
    def __init__(self, task_instance: Any, deadline: float) -> None:
        self.recording = Recording()
        self._task_instance = task_instance
        self._deadline = deadline
        self._is_started = False
        self._reads_before_success = False
        self._read_at: dict[Session, float] = {}
        # dbt's own hook reports what Cosmos runs, model by model.
        self._runs_dbt = is_cosmos(self._task)
        self._names_used = {name for each in python_functions(self._task) for name in names_used(each)}

    @property
    def _task(self) -> Any:
        return self._task_instance.task

    def start(self) -> None:
        self._is_started = True
        if "ObjectStoragePath" in self._names_used:
            import_module(taps.PATH_MODULE)
        taps.listen(None if self._runs_dbt else self)
        scope = observation(self._task_instance.dag_id, []).scope
        recorder.running_task = recorder.RunningTask(
            scope, str(self._task_instance.id), self.recording.add_told
        )

    def sql_recorded(self) -> None:
        """Arrange to read DuckDB files before Airflow learns of success and starts the next writer."""
        executions = self.recording.executions
        if self._reads_before_success or not (executions and executions[-1].session.locks_out_writers):
            return
        self._reads_before_success = True
        post_execute = self._task.post_execute
        if not inspect.isgeneratorfunction(post_execute):
            self._task.post_execute = partial(self._after_execute, post_execute)

    def finish(self, state: RunState) -> tuple[Code, Lineage, list[DatasetReport]]:
        taps.listen(None)
        recorder.running_task = None
        lineage = Lineage("complete" if state == "success" else "partial")
        # Without a start the templates did not render, so the operator's SQL is not SQL yet.
        is_followed = self._is_started and not self._runs_dbt
        speaks = is_followed and state in ("success", "failed")
        transfer = self._transfer() if is_followed and state != "skipped" else None
        executions = self._executions(lineage, transfer) if speaks else self.recording.executions
        facts = self._facets(state) if speaks else DatasetFacts()
        self._add_datasets(lineage, facts, state, has_sql=bool(executions or transfer))

        sessions = self._read_catalogs(executions, transfer, duckdb_files=False)
        lineage.statements = list(
            scripts([each for each in executions if not (transfer and transfer.is_part(each))])
        )
        lineage.statements += transfer.statements(executions) if transfer else []
        lineage.gap = self.recording.gap or self._raw_access_gap()
        if not lineage.gap and state == "success" and launches_dbt(self._task):
            lineage.gap = LAUNCHED_DBT

        public_names = catalog_names(sessions)
        for statement in lineage.statements:
            statement.sql = mask_secrets(statement.sql, public_names)
            if state == "failed":
                statement.rows = None  # They may have been rolled back.
        code = code_of(self._task)
        code = replace(code, text=code.text and mask_secrets(code.text, public_names))
        return code, lineage, [*facts.reports, *self._schemas(sessions)]

    def _executions(self, lineage: Lineage, transfer: Transfer | None) -> list[Execution]:
        """What ran; or the operator's SQL, if that failed or ran unreported, as in a trigger."""
        ran = self.recording.executions
        succeeded = lineage.evidence == "complete"
        planned = None
        if holds_sql(self._task) and not (succeeded and ran):
            planned = self._attempt("the operator's SQL", planned_executions, self._task, self.recording)
        if planned and all_ran(planned, ran):
            return ran
        if not succeeded and (planned or transfer):
            lineage.evidence = "intended"
        return planned or ran

    def _facets(self, state: RunState) -> DatasetFacts:
        if not declared.describes_itself(self._task):
            return DatasetFacts()
        what = "the operator's OpenLineage facets"
        facts = self._attempt(what, declared.facet_facts, self._task_instance, state == "success")
        return facts or DatasetFacts()

    def _transfer(self) -> Transfer | None:
        if not is_plain_transfer(self._task):
            return None
        return self._attempt("the transfer", transfer_of, self._task, self.recording)

    def _add_datasets(self, lineage: Lineage, facts: DatasetFacts, state: RunState, has_sql: bool) -> None:
        inputs, outputs = map(_without_airflows_files, (self.recording.inputs, self.recording.outputs))
        said_inputs = [*facts.inputs, *declared.asset_refs(self._task.inlets)]
        said_outputs = [*facts.outputs, *declared.asset_refs(self._task.outlets)]
        if state == "failed" and (said_inputs or said_outputs) and not (inputs or outputs or has_sql):
            lineage.evidence = "intended"
        if lineage.evidence != "partial":
            inputs += said_inputs
            outputs += said_outputs
            lineage.mappings, lineage.notes = facts.mappings, facts.notes
        for told in self.recording.told:
            lineage.mappings += told.mappings
            lineage.notes += told.notes
        if state == "success" and not self._runs_dbt:
            outputs += declared.aliased_outlets(self._task_instance)
        lineage.inputs, lineage.outputs = list(dict.fromkeys(inputs)), list(dict.fromkeys(outputs))

    def _raw_access_gap(self) -> str | None:
        is_declared = self._task.inlets or self._task.outlets or self.recording.told
        return RAW_ACCESS_GAP if self._names_used & _RAW_ACCESS and not is_declared else None

    def _attempt(self, what: str, step: Callable[..., Result], *arguments: Any) -> Result | None:
        """Run a step that calls an operator's or a hook's own code. If it fails, the lineage has a gap."""
        try:
            return within_deadline(self._deadline, partial(step, *arguments))
        except (Exception, SystemExit) as error:
            self.recording.gap = f"{what} could not be read ({type(error).__name__})"
            log.warning("Lineal recorded this task with a gap: %s.", self.recording.gap)
            return None

    def _after_execute(self, post_execute: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        result = post_execute(*arguments, **options)
        try:
            self._read_catalogs(self.recording.executions, self._transfer(), duckdb_files=True)
        except Exception as error:
            log.warning("Lineal recorded this task without schemas (%s).", type(error).__name__)
        return result

    def _read_catalogs(
        self, executions: list[Execution], transfer: Transfer | None, duckdb_files: bool
    ) -> list[Session]:
        """Read either the DuckDB files or the other databases, all within one deadline."""
        texts: dict[Session, list[str]] = defaultdict(list)
        for execution in executions:
            texts[execution.session].append(execution.sql)
        if transfer:
            texts[transfer.source] += transfer.queries
            texts[transfer.destination].append(transfer.table)
        assets = declared.asset_refs([*self._task.inlets, *self._task.outlets])
        end = time.monotonic() + self._deadline
        for session, sql in texts.items():
            if session.locks_out_writers == duckdb_files and (seconds := end - time.monotonic()) > 0:
                names = [part for ref in assets if ref.instance == session.instance for part in ref.parts]
                self._read_catalog(session, sql, names, seconds)
        return list(texts)

    def _read_catalog(self, session: Session, sql: list[str], names: list[str], seconds: float) -> None:
        def fetch() -> Catalog | None:
            wanted = dict.fromkeys([*names, *(name for text in sql for name in names_in(text))])
            return session.fetch_catalog(wanted) if session.has_catalog else None

        try:
            if catalog := within_deadline(seconds, fetch):
                session.learn(catalog)
                self._read_at[session] = time.time()
        except Exception as error:
            # The driver's message may quote the connection's details.
            log.warning(
                "Lineal could not read the schemas in %s (%s).", session.instance, type(error).__name__
            )

    def _schemas(self, sessions: list[Session]) -> list[DatasetReport]:
        run = str(self._task_instance.id)
        reports = {
            ref: DatasetReport(ref, columns, at=self._read_at[session], run=run, candidate=True)
            for session in sessions
            for ref, columns in session.catalog.tables.items()
        }
        return list(reports.values())


def _without_airflows_files(refs: Iterable[DatasetRef]) -> list[DatasetRef]:
    """XComs may be kept in object storage, as a new file for each value."""
    kept = list(refs)
    for folder in own_storage() if kept else ():
        prefix = folder.parts[0].rstrip("/") + "/" if folder.parts[0] else ""
        kept = [ref for ref in kept if ref.instance != folder.instance or not ref.parts[0].startswith(prefix)]
    return kept

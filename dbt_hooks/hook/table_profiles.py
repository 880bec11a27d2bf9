"""Profiles the tables that a run built or read, if `LINEAL_PROFILE_SECONDS` allows it some time."""

import os
import time
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from dbt_hooks.hook.columns import on_own_connection
from lineal.emit import deliver
from lineal.errors import InputError
from lineal.model.observation import DatasetReport, Description, Observation
from lineal.settings import Settings

OPTION = "LINEAL_PROFILE_SECONDS"


def profile(adapter: Any, instance: str, run: Observation, settings: Settings) -> str | None:
    """Sent apart from the run, which is safe whatever happens here. Returns a line to log on a shortfall."""
    if not (allowed := os.environ.get(OPTION)):
        return None
    if not allowed.isdecimal():
        return f"Lineal took no profiles: {OPTION} is {allowed!r}. Set it to a whole number of seconds."
    reports: list[DatasetReport] = []
    failures: list[str] = []
    try:
        if int(allowed):
            on_own_connection(
                adapter, int(allowed), lambda: _measure(adapter, instance, run, reports, failures)
            )
    except TimeoutError:
        failures.append(f"time ran out. Raise {OPTION} to wait longer.")
    except Exception as error:
        failures.append(str(error) if isinstance(error, InputError) else f"{type(error).__name__}.")
    if done := reports.copy():
        deliver(
            Observation(run.source, time.time(), replace(run.scope, members=None), datasets=done), settings
        )
    return f"Lineal did not profile every table: {failures[-1]}" if failures else None


def _measure(
    adapter: Any, instance: str, run: Observation, reports: list[DatasetReport], failures: list[str]
) -> None:
    from lineal.sources.warehouse.database import Database
    from lineal.sources.warehouse.inventory import Table
    from lineal.sources.warehouse.profiles import check_profiled, profile_tables

    handle = adapter.connections.get_thread_connection().handle
    # The connection stays dbt's to close.
    lent = SimpleNamespace(cursor=handle.cursor, rollback=handle.rollback, close=lambda: None)
    database = Database(instance, lambda: lent)
    check_profiled(database)
    seen = {each.ref: each for each in run.datasets if each.columns and each.ref.instance == instance}
    tables = [Table(ref, each.columns, each.description or Description(), None) for ref, each in seen.items()]
    # Only the store knows where tagged values flow, so no quantile is asked for here.
    for report in profile_tables(database, tables, lambda *_: False, failures):
        reports.append(replace(report, run=seen[report.ref].run))
